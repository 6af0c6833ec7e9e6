import type { NewSpan, Span } from "@agl/types";
import type { Checked } from "./arguments.js";
import { noSuchRollout, type Transaction } from "./transactions.js";

async function lastSequence({ tables }: Transaction, rolloutId: string): Promise<number> {
  const last = await tables.getSequence(rolloutId);
  if (last === undefined) throw noSuchRollout(rolloutId);
  return last;
}

export async function reserveSequence(tx: Transaction, rolloutId: string): Promise<number> {
  const next = (await lastSequence(tx, rolloutId)) + 1;
  await tx.tables.setSequence(rolloutId, next);
  return next;
}

export async function appendSpans(tx: Transaction, spans: NewSpan[]): Promise<Span[]> {
  // Every rollout is looked up first, so that one unknown id stores nothing.
  const before = new Map<string, number>();
  for (const { rolloutId } of spans)
    if (!before.has(rolloutId)) before.set(rolloutId, await lastSequence(tx, rolloutId));

  const counters = new Map(before);
  const added: Span[] = [];
  for (const span of spans) {
    const last = counters.get(span.rolloutId) ?? 0;
    const numbered = { ...span, sequenceId: span.sequenceId ?? last + 1 };
    if (!(await tx.tables.addSpan(numbered))) continue;
    counters.set(span.rolloutId, Math.max(last, numbered.sequenceId));
    added.push(numbered);
  }
  for (const [id, last] of counters) if (last !== before.get(id)) await tx.tables.setSequence(id, last);
  return added;
}

export async function listSpans({ tables }: Transaction, rolloutId: string, query: Checked<"spanQuery">) {
  const { attemptId, names } = query;
  return (await tables.getSpans(rolloutId))
    .filter((span) => (attemptId === undefined || span.attemptId === attemptId) && (names?.includes(span.name) ?? true))
    .sort((a, b) => a.sequenceId - b.sequenceId);
}

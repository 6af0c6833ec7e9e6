import { createStore, type Entry, type Tables } from "@agl/store-core";
import type { RolloutQuery, Span, Store } from "@agl/types";
import { Journal } from "./journal.js";

/** A durable store for one process, in a text file. `createStore` adds the queue, leases, retries and long polls. */
export function journalStore(path: string): Store {
  return createStore(() => {
    const journal = new Journal(path);
    const tables = tablesIn(journal);
    return { transaction: (work) => journal.transaction(() => work(tables)) };
  });
}

/** Every query here is a scan. A backend for large runs gives each an index. */
function tablesIn(journal: Journal): Tables {
  const entries = () => journal.list<Entry>("entries");
  const spansOf = (rolloutId: string) => journal.list<Span>(`spans/${rolloutId}`);
  const keyOf = (span: Span) => `${span.attemptId}\n${span.spanId}`;
  const allows = <T>(wanted: T[] | undefined, value: T) => wanted?.includes(value) ?? true;

  function matchingIds({ ids, statuses, ...exact }: Omit<RolloutQuery, "limit" | "offset">): string[] {
    const fields = (["queue", "runId", "groupId"] as const).filter((field) => exact[field] !== undefined);
    return entries()
      .map(({ rollout }) => rollout)
      .filter((rollout) => allows(ids, rollout.id) && allows(statuses, rollout.status))
      .filter((rollout) => fields.every((field) => rollout[field] === exact[field]))
      .map(({ id }) => id);
  }

  return {
    getEntries: (ids) => ids.flatMap((id) => journal.get<Entry>("entries", id) ?? []),
    putEntry: (entry) => journal.set("entries", entry.rollout.id, entry),
    deleteEntry(id) {
      for (const span of spansOf(id)) journal.set(`spans/${id}`, keyOf(span));
      journal.set("sequences", id);
      journal.set("entries", id);
    },
    findIds: ({ offset = 0, limit = Infinity, ...filter }) => matchingIds(filter).slice(offset, offset + limit),
    count: (filter) => matchingIds(filter).length,
    firstQueued: (limit, queue) =>
      entries()
        .filter(({ ticket, rollout }) => ticket !== null && (queue === undefined || rollout.queue === queue))
        .sort((a, b) => b.rollout.priority - a.rollout.priority || Number(a.ticket) - Number(b.ticket))
        .slice(0, limit),
    firstDue: (limit) =>
      entries()
        .filter(({ deadline }) => deadline !== null)
        .sort((a, b) => Number(a.deadline) - Number(b.deadline))
        .slice(0, limit),
    claimedBy: (requestId) => entries().filter(({ claim }) => claim?.requestId === requestId),

    getSequence: (id) => (journal.get("entries", id) ? (journal.get<number>("sequences", id) ?? 0) : undefined),
    setSequence: (id, last) => journal.set("sequences", id, last),
    addSpan(span) {
      const isNew = !journal.get(`spans/${span.rolloutId}`, keyOf(span));
      if (isNew) journal.set(`spans/${span.rolloutId}`, keyOf(span), span);
      return isNew;
    },
    getSpans: spansOf,

    getRecord: (kind, id) => journal.get(kind, id),
    putRecord: (kind, id, record) => journal.set(kind, id, record),
    deleteRecord: (kind, id) => journal.set(kind, id),
    listRecords: (kind) => journal.list(kind),

    totals: () => ({
      attempts: entries().flatMap(({ attempts }) => attempts).length,
      spans: entries().flatMap(({ rollout }) => spansOf(rollout.id)).length,
    }),
  };
}

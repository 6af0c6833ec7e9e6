import type { Attempt, Attributes, NewSpan, Span, Store } from "@agl/types";

/**
 * Stores spans of one attempt for a runner that speaks Agent Lightning or OTLP. Such a runner never says that it is
 * running and never renews its attempt, so a new span does both.
 */
export async function ingest(store: Store, attempt: Attempt, spans: NewSpan[]): Promise<Span[]> {
  const added = await store.appendSpans(spans);
  if (added.length === 0) return added;
  if (attempt.status === "running") await store.heartbeat([attempt]);
  if (attempt.status === "preparing") {
    await store.updateAttempt(attempt, { status: "running", lastHeartbeatTime: Date.now() / 1000 });
  }
  return added;
}

const isPrimitive = (value: unknown) =>
  typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

function isFlat(value: unknown): value is Attributes[string] {
  if (!Array.isArray(value)) return isPrimitive(value);
  return value.every((item) => isPrimitive(item) && typeof item === typeof value[0]);
}

/** One null, nested or mixed value makes a whole page of spans unreadable to Python. Nulls go, and the rest become text. */
export function flatAttributes(attributes: Record<string, unknown>): Attributes {
  if (Object.values(attributes).every(isFlat)) return attributes as Attributes;
  const text = (value: unknown) => (typeof value === "number" ? String(value) : JSON.stringify(value));
  const present = Object.entries(attributes).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(present.map(([key, value]) => [key, isFlat(value) ? value : text(value)]));
}

import type { Attempt, Attributes, NewSpan, Span, Store } from "@agl/types";

/** A burst of spans renews its attempt once. */
const RENEW_SECONDS = 0.05;

/**
 * Stores spans of one attempt for a runner that speaks Agent Lightning or OTLP. Such a runner never says that it is
 * running and never renews its attempt, so a span does both.
 */
export async function ingest(store: Store, attempt: Attempt, spans: NewSpan[]): Promise<Span[]> {
  const now = Date.now() / 1000;
  const renews = attempt.status !== "preparing" && Math.abs(now - (attempt.lastHeartbeatTime ?? 0)) > RENEW_SECONDS;
  // Asked for together, the two share a commit. An attempt that has ended notes the time, and stays ended.
  const [added] = await Promise.all([
    store.appendSpans(spans),
    renews && spans.length > 0 && store.updateAttempt(attempt, { lastHeartbeatTime: now }),
  ]);
  if (attempt.status === "preparing" && added.length > 0) {
    await store.updateAttempt(attempt, { status: "running", lastHeartbeatTime: now });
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

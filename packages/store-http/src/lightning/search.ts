// Agent Lightning's filters, sorting and paging, over records in their wire form.
import { rolloutSchema } from "@agl/types/internal";
import { z } from "zod";
import { HttpError } from "../protocol.js";

const text = z.string().nullish();
const paging = z.object({
  limit: z.int().default(-1),
  offset: z.int().default(0),
  sort_by: text,
  sort_order: z.enum(["asc", "desc"]).default("asc"),
});
const filtered = paging.extend({ filter_logic: z.enum(["and", "or"]).default("and") });
const bySequence = { sort_by: z.string().nullable().default("sequence_id") };

/** A filter's name is its field, followed by `_in`, `_contains`, or nothing for an exact match. */
export const searches = {
  rollouts: filtered.extend({
    status_in: z.array(rolloutSchema.shape.status).nullish(),
    rollout_id_in: z.array(z.string()).nullish(),
    rollout_id_contains: text,
  }),
  attempts: paging.extend(bySequence),
  resources: paging.extend({ resources_id: text, resources_id_contains: text }),
  workers: filtered.extend({
    status_in: z.array(z.enum(["idle", "busy", "unknown"])).nullish(),
    worker_id_contains: text,
  }),
  spans: filtered.extend({
    ...bySequence,
    rollout_id: z.string(),
    attempt_id: text,
    trace_id: text,
    trace_id_contains: text,
    span_id: text,
    span_id_contains: text,
    parent_id: text,
    parent_id_contains: text,
    name: text,
    name_contains: text,
  }),
};

type Kind = keyof typeof searches;
type Search = z.output<typeof paging> & { filter_logic?: "and" | "or" };
type Item = Record<string, unknown>;

const SORTABLE: Record<Kind, string> = {
  rollouts: "rollout_id, input, start_time, end_time, mode, resources_id, status, config, metadata",
  attempts:
    "rollout_id, attempt_id, sequence_id, start_time, end_time, status, worker_id, last_heartbeat_time, metadata",
  resources: "resources_id, create_time, update_time, version, resources",
  workers:
    "worker_id, status, heartbeat_stats, last_heartbeat_time, last_dequeue_time, last_busy_time, last_idle_time, " +
    "current_rollout_id, current_attempt_id",
  spans:
    "rollout_id, attempt_id, sequence_id, trace_id, span_id, parent_id, name, status, attributes, events, links, " +
    "start_time, end_time, context, parent, resource",
};

export function checkPaging(kind: Kind, { limit, offset, sort_by }: Search): void {
  const refuse = (message: string) => new HttpError(400, "AGL_INVALID_INPUT", message);
  if (limit === 0 || limit < -1) throw refuse("limit must be above 0, or -1 for all.");
  if (offset < 0) throw refuse("offset must be 0 or more.");
  if (sort_by && !SORTABLE[kind].split(", ").includes(sort_by)) {
    throw refuse(`Invalid sort_by: ${sort_by}, allowed fields are: ${SORTABLE[kind]}`);
  }
}

/** A query string as the body of the same search. Lists repeat their key. */
export function searchOf(query: URLSearchParams): Item {
  const valueAt = (key: string) => {
    if (key.endsWith("_in")) return query.getAll(key);
    return key === "limit" || key === "offset" ? Number(query.get(key)) : query.get(key);
  };
  return Object.fromEntries([...new Set(query.keys())].map((key) => [key, valueAt(key)]));
}

export function page(items: Item[], { limit, offset, sort_by, sort_order, filter_logic, ...filters }: Search) {
  const tests = Object.entries(filters).flatMap(([name, wanted]) => (wanted === null ? [] : testOf(name, wanted)));
  const passes = (item: Item) =>
    filter_logic === "or" && tests.length > 0 ? tests.some((test) => test(item)) : tests.every((test) => test(item));
  const matches = items.filter(passes);
  if (sort_by) {
    const direction = sort_order === "asc" ? 1 : -1;
    matches.sort((a, b) => direction * compare(sortKey(a, sort_by), sortKey(b, sort_by)));
  }
  return { items: matches.slice(offset, limit < 0 ? undefined : offset + limit), limit, offset, total: matches.length };
}

function testOf(name: string, wanted: unknown): (item: Item) => boolean {
  const field = name.replace(/_(in|contains)$/, "");
  if (name === field) return (item) => item[field] === wanted;
  if (!Array.isArray(wanted)) return (item) => typeof item[field] === "string" && item[field].includes(String(wanted));
  const allowed = new Set(wanted);
  return (item) => allowed.has(item[field]);
}

/** A time that has not come sorts last, and any other null sorts first. */
function sortKey(item: Item, field: string): string | number {
  const value = item[field] ?? (field.endsWith("_time") ? Number.POSITIVE_INFINITY : "");
  return typeof value === "string" || typeof value === "number" ? value : JSON.stringify(value);
}

const compare = (a: string | number, b: string | number) => Number(a > b) - Number(a < b);

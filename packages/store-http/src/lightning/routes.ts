import { AglError, type Attempt, isObject, jsonObjectSchema, type Store } from "@agl/types";
import { type Exact, spellingAt, withImages } from "@agl/utils";
import { z } from "zod";
import { ingest } from "../ingest.js";
import { type Call, type Handler, HttpError, json, Malformed, type Protocol, parse } from "../protocol.js";
import {
  attemptedRolloutOut,
  attemptOut,
  attemptPatch,
  metadataFor,
  newRollout,
  resourcesIn,
  resourcesOut,
  rolloutOut,
  rolloutPatch,
  seconds,
  withSpelling,
  workerOut,
} from "./records.js";
import { checkPaging, page, searches, searchOf } from "./search.js";
import { spanIn, spanOut, spanToStore } from "./spans.js";

type Routes = Record<string, Handler>;
type SearchFor<Kind extends keyof typeof searches> = z.output<(typeof searches)[Kind]>;

const worker = z.object({ worker_id: z.string().nullish() });
const enqueueBody = z.object({ rollouts: z.array(newRollout) });
const dequeueBody = worker.extend({ limit: z.int().default(1) });
const waitBody = z.object({ rollout_ids: z.array(z.string()), timeout: seconds });
const sequenceBody = z.object({ rollout_id: z.string(), attempt_id: z.string() });
const workerBody = z.object({ heartbeat_stats: jsonObjectSchema.optional() });

/** The REST protocol of Agent Lightning 0.3's `LightningStoreClient`. */
export function lightning(store: Store): Protocol {
  const startedAt = Date.now();
  return {
    prefix: "/v1/agl",
    routes: {
      "GET /health": () => json({ status: "ok" }),
      "GET /statistics": async () => {
        const totals = await store.statistics?.();
        return json({
          name: "AGL",
          total_rollouts: (await store.listRollouts({ limit: 0 })).total,
          total_attempts: totals?.attempts,
          total_spans: totals?.spans,
          total_resources: (await store.listResources()).length,
          total_workers: (await store.listWorkers()).length,
          uptime: (Date.now() - startedAt) / 1000,
        });
      },
      ...rolloutRoutes(store),
      ...attemptRoutes(store),
      ...spanRoutes(store),
      ...resourceRoutes(store),
      ...workerRoutes(store),
    },
    refuse(error) {
      if (!(error instanceof Malformed)) return json({ detail: error.message }, error.status);
      // `input` would echo the body, which may be huge or hold a key.
      const detail = { type: "value_error", loc: ["body", ...error.path], msg: error.message, input: null };
      return json({ detail: [detail] }, 422);
    },
  };
}

function rolloutRoutes(store: Store): Routes {
  const search = searching("rollouts", async (query) => {
    const { limit, offset, sort_by, filter_logic, status_in, rollout_id_in, rollout_id_contains } = query;
    const indexed = filter_logic === "and" && { statuses: status_in ?? undefined, ids: rollout_id_in ?? undefined };
    if (!indexed || sort_by || rollout_id_contains) {
      return page((await store.listRollouts({ ...indexed })).items.map(attemptedRolloutOut), query);
    }
    const { items, total } = await store.listRollouts({ ...indexed, offset, limit: limit < 0 ? undefined : limit });
    return { items: items.map(attemptedRolloutOut), limit, offset, total };
  });
  return {
    "POST /queues/rollouts/enqueue": async (call) => {
      const { value, spelling } = await readExact(call, enqueueBody);
      const rollouts = value.rollouts.map((rollout, index) => ({
        ...rollout,
        metadata: metadataFor(rollout, spellingAt(spelling, "rollouts", index)),
      }));
      return json((await store.enqueue(rollouts)).map(rolloutOut), 201);
    },
    "POST /queues/rollouts/dequeue": async (call) => {
      const { limit, worker_id } = await read(call, dequeueBody);
      const claimed = await store.claim({ limit, workerId: worker_id ?? undefined });
      return json((await withImages(claimed, store)).map(attemptedRolloutOut));
    },
    "POST /rollouts": async (call) => {
      const { value, spelling } = await call.exactJson();
      const start = { workerId: parse(worker, value).worker_id ?? undefined };
      const rollout = parse(newRollout, value);
      const started = await store.enqueue([{ ...rollout, metadata: metadataFor(rollout, spelling), start }]);
      return json(started.map(attemptedRolloutOut)[0], 201);
    },
    "GET /rollouts": search,
    "POST /rollouts/search": search,
    "GET /rollouts/:id": async (call) => {
      const { items } = await store.listRollouts({ ids: [call.param("id")] });
      return json(items.map(attemptedRolloutOut)[0]);
    },
    "POST /rollouts/:id": async (call) => {
      const { value: patch, spelling } = await readExact(call, rolloutPatch, ["status", "config"]);
      if (patch.input !== undefined || patch.metadata) {
        const [stored] = (await store.listRollouts({ ids: [call.param("id")] })).items;
        patch.metadata = metadataFor(patch, spelling, stored?.metadata);
      }
      return json(rolloutOut(await store.updateRollout(call.param("id"), patch)));
    },
    "POST /waits/rollouts": async (call) => {
      const { rollout_ids, timeout } = await read(call, waitBody);
      const waitMs = (timeout ?? Number.POSITIVE_INFINITY) * 1000;
      return json((await store.wait(rollout_ids, { waitMs, signal: call.hangUp() })).map(rolloutOut));
    },
  };
}

function attemptRoutes(store: Store): Routes {
  const attempts = async (call: Call) => (await store.listAttempts(call.param("id"))).map(attemptOut);
  const search = searching("attempts", async (query, call) => page(await attempts(call), query));
  return {
    "POST /rollouts/:id/attempts": async (call) => {
      const workerId = (await read(call, worker)).worker_id ?? undefined;
      const claimed = await store.claim({ rolloutId: call.param("id"), workerId, force: true });
      return json((await withImages(claimed, store)).map(attemptedRolloutOut)[0], 201);
    },
    "GET /rollouts/:id/attempts": search,
    "POST /rollouts/:id/attempts/search": search,
    "GET /rollouts/:id/attempts/latest": async (call) => json((await attempts(call)).at(-1)),
    "POST /rollouts/:id/attempts/:attempt": async (call) => {
      const required = ["status", "worker_id", "last_heartbeat_time", "metadata"];
      const { value: patch, spelling } = await readExact(call, attemptPatch, required);
      // Empty metadata reads as null until it has been set, which a spelling with nothing in it records.
      const isEmpty = Object.keys(patch.metadata ?? {}).length === 0;
      patch.metadata &&= withSpelling(patch.metadata, isEmpty ? {} : spellingAt(spelling, "metadata"));
      const [rolloutId, attemptId] = [call.param("id"), call.param("attempt")];
      const ref = attemptId === "latest" ? await requireAttempt(store, rolloutId) : { rolloutId, attemptId };
      return json(attemptOut(await store.updateAttempt(ref, patch)));
    },
  };
}

function spanRoutes(store: Store): Routes {
  const search = searching("spans", async ({ rollout_id, attempt_id, ...query }) => {
    const latest = async () => (await store.listAttempts(rollout_id)).at(-1)?.attemptId ?? "latest";
    const attemptId = attempt_id === "latest" ? await latest() : (attempt_id ?? undefined);
    return page((await store.listSpans(rollout_id, { attemptId })).map(spanOut), query);
  });
  return {
    "POST /spans": async (call) => {
      // A null attribute would be dropped.
      const { value, spelling } = await call.exactJson("NaN");
      const span = spanToStore(parse(spanIn, value ?? {}), spelling);
      const added = await ingest(store, await requireAttempt(store, span.rolloutId, span.attemptId), [span]);
      return json(added.map(spanOut)[0], 201);
    },
    "POST /spans/next": async (call) => {
      const { rollout_id } = await read(call, sequenceBody);
      return json({ sequence_id: await store.reserveSequence(rollout_id) });
    },
    "GET /spans": search,
    "POST /spans/search": search,
  };
}

function resourceRoutes(store: Store): Routes {
  const list = async (query?: { id?: string; latest?: boolean }) =>
    (await store.listResources(query)).map(resourcesOut);
  async function put(call: Call, id?: string) {
    const { value, spelling } = await call.exactJson();
    const resources = Object.entries(parse(resourcesIn, value)).map(([name, resource]) => [
      name,
      withSpelling(resource, spellingAt(spelling, name, "sampling_parameters")),
    ]);
    return resourcesOut(await store.putResources(Object.fromEntries(resources), { id }));
  }
  return {
    "GET /resources": searching("resources", async (query) => page(await list(), query)),
    "POST /resources": async (call) => json(await put(call), 201),
    "GET /resources/latest": async () => json((await list({ latest: true }))[0]),
    "GET /resources/:id": async (call) => json((await list({ id: call.param("id") }))[0]),
    "POST /resources/:id": async (call) => json(await put(call, call.param("id"))),
  };
}

function workerRoutes(store: Store): Routes {
  const list = async () => (await store.listWorkers()).map(workerOut);
  const search = searching("workers", async (query) => page(await list(), query));
  return {
    "GET /workers": search,
    "POST /workers/search": search,
    "GET /workers/:id": async (call) => json((await list()).find(({ worker_id }) => worker_id === call.param("id"))),
    "POST /workers/:id": async (call) => {
      const { value, spelling } = await readExact(call, workerBody, ["heartbeat_stats"]);
      const stats =
        value.heartbeat_stats && withSpelling(value.heartbeat_stats, spellingAt(spelling, "heartbeat_stats"));
      return json(workerOut(await store.updateWorker(call.param("id"), stats)));
    },
  };
}

/** No body is an empty one. The protocol tells a null in a `required` field apart from other mistakes. */
async function readExact<Schema extends z.ZodType>(
  call: Call,
  schema: Schema,
  required: string[] = [],
): Promise<Exact<z.output<Schema>>> {
  const { value, spelling } = await call.exactJson();
  const body = value ?? {};
  const nulled = required.find((field) => isObject(body) && body[field] === null);
  if (nulled) throw new HttpError(400, "AGL_INVALID_INPUT", `${nulled} is invalid; it cannot be a null value.`);
  return { value: parse(schema, body), spelling };
}

async function read<Schema extends z.ZodType>(call: Call, schema: Schema): Promise<z.output<Schema>> {
  return (await readExact(call, schema)).value;
}

/** One handler for a search in a query string and for its twin in a body. */
function searching<Kind extends keyof typeof searches>(
  kind: Kind,
  find: (query: SearchFor<Kind>, call: Call) => Promise<unknown>,
): Handler {
  return async (call) => {
    const given = call.request.method === "GET" ? searchOf(call.query()) : ((await call.json()) ?? {});
    const query = parse<z.ZodType>(searches[kind], given) as SearchFor<Kind>;
    checkPaging(kind, query);
    return json(await find(query, call));
  };
}

/** The latest attempt, unless one is named. */
async function requireAttempt(store: Store, rolloutId: string, attemptId?: string): Promise<Attempt> {
  const attempts = await store.listAttempts(rolloutId);
  const attempt = attempts.findLast((attempt) => attemptId === undefined || attempt.attemptId === attemptId);
  if (attempt) return attempt;
  const missing = (message: string) => new AglError("AGL_NOT_FOUND", message);
  const { total } = await store.listRollouts({ ids: [rolloutId], limit: 0 });
  if (total === 0) throw missing(`Rollout ${rolloutId} not found`);
  if (attemptId === undefined) throw missing(`No attempts found for rollout ${rolloutId}`);
  throw missing(`Attempt ${attemptId} not found for rollout ${rolloutId}`);
}

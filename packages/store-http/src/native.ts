import { isObject, type Logger, type RolloutRequest, type Store } from "@agl/types";
import { withImages } from "@agl/utils";
import { z } from "zod";
import { MAX_BATCH_CALLS } from "./limits.js";
import { type Call, HttpError, json, Malformed, type Protocol, parse, refusalOf } from "./protocol.js";
import { type Answer, NATIVE_PATH } from "./wire.js";

export type Method = Exclude<keyof Store, "close">;

/** Every method that can be called. For a long poll, the position of the options that take its `signal`. */
const METHODS: Record<Method, number | null> = {
  enqueue: null,
  claim: 0,
  heartbeat: null,
  updateAttempt: null,
  updateRollout: null,
  wait: 1,
  listRollouts: null,
  listAttempts: null,
  deleteRollouts: null,
  appendSpans: null,
  reserveSequence: null,
  listSpans: null,
  listStoredSpans: null,
  putImages: null,
  getImages: null,
  putResources: null,
  listResources: null,
  updateWorker: null,
  listWorkers: null,
  statistics: null,
};

const names = Object.keys(METHODS) as Method[];
const batchSchema = z.array(z.tuple([z.enum(names), z.unknown()])).max(MAX_BATCH_CALLS);

/** A client cannot tell that a backend keeps no images, and takes them out of its tasks all the same. */
function inlineImages(requests: RolloutRequest[]) {
  const sent = requests.flatMap((request) => request?.images ?? []);
  if (sent.length === 0) return requests;
  return withImages(
    requests.map(({ images: _, ...request }) => request),
    { getImages: async () => sent },
  );
}

/** The `Store` interface, call for call. The store checks its own arguments. */
export function native(store: Store, log: Logger): Protocol {
  async function invoke(name: Method, args: unknown, call: Call) {
    // A backend that does not join calls lists its spans as they were appended.
    const method = name === "listStoredSpans" ? (store[name] ?? store.listSpans) : store[name];
    if (!method) throw new HttpError(404, "AGL_UNSUPPORTED", `This store's backend has no \`${name}\`.`);
    if (!Array.isArray(args) || args.length > 2) throw new Malformed("Send the method's arguments as a JSON array.");
    if (name === "enqueue" && !store.putImages && Array.isArray(args[0])) args[0] = await inlineImages(args[0]);
    const at = METHODS[name];
    if (at !== null && isObject(args[at] ?? {})) args[at] = { ...args[at], signal: call.hangUp() };
    return (await Reflect.apply(method, store, args)) ?? null;
  }

  const single = (name: Method) => async (call: Call) =>
    json({ result: await invoke(name, (await call.json()) ?? [], call) });

  /** Each call succeeds or fails by itself. */
  async function batch(call: Call) {
    const answers = parse(batchSchema, await call.json()).map(async ([name, args]): Promise<Answer> => {
      try {
        return { status: 200, result: await invoke(name, args, call) };
      } catch (error) {
        const { status, code, message } = refusalOf(error, name, call.request, log);
        return { status, error: { code, message } };
      }
    });
    return json({ result: await Promise.all(answers) });
  }

  return {
    prefix: NATIVE_PATH,
    routes: { ...Object.fromEntries(names.map((name) => [`POST /${name}`, single(name)])), "POST /batch": batch },
    refuse: ({ status, code, message }) => json({ error: { code, message } }, status),
  };
}

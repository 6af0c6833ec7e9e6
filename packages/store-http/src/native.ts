import { isObject, type Store } from "@agl/types";
import { type Call, HttpError, json, Malformed, type Protocol } from "./protocol.js";
import { NATIVE_PATH } from "./wire.js";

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
  putResources: null,
  listResources: null,
  updateWorker: null,
  listWorkers: null,
  statistics: null,
};

/** The `Store` interface, call for call. The store checks its own arguments. */
export function native(store: Store): Protocol {
  async function invoke(name: Method, call: Call) {
    const method = store[name];
    if (!method) throw new HttpError(404, "AGL_UNSUPPORTED", `This store's backend has no \`${name}\`.`);
    const args = (await call.json()) ?? [];
    if (!Array.isArray(args) || args.length > 2) throw new Malformed("Send the method's arguments as a JSON array.");
    const at = METHODS[name];
    if (at !== null && isObject(args[at] ?? {})) args[at] = { ...args[at], signal: call.hangUp() };
    return json({ result: (await Reflect.apply(method, store, args)) ?? null });
  }
  const names = Object.keys(METHODS) as Method[];
  return {
    prefix: NATIVE_PATH,
    routes: Object.fromEntries(names.map((name) => [`POST /${name}`, (call: Call) => invoke(name, call)])),
    refuse: ({ status, code, message }) => json({ error: { code, message } }, status),
  };
}

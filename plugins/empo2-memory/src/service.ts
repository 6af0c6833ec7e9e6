import { AglError, type Memory, parseOptions } from "@agl/types";
import { clientSchema, connect, launch, parseBody, serveRoutes } from "@agl/utils/service";
import { z } from "zod";
import { parseSnapshot, Slots } from "./memory.js";
import { COMMAND, FORMAT, keySchema, MAX_SLOTS, serverSchema, snapshotSchema, tipSchema } from "./schemas.js";

const MAX_SNAPSHOT_MIB = 256;

const count = z.int().min(1).max(MAX_SLOTS);
const searchSchema = z.object({ idx: z.int(), key: keySchema });
const addSchema = tipSchema.extend({ idx: z.int() });
const stateSchema = snapshotSchema.extend({ count: count.or(z.literal(0)) });

/** Serves a memory whose slots are numbered, to `httpMemory()` and to Agent Lightning's recipe. */
export async function serveMemory(
  options: z.input<typeof serverSchema> = {},
): Promise<{ url: string; close(): Promise<void> }> {
  const { host, port, token, ...rules } = parseOptions("serveMemory()", serverSchema, options);
  const slots = new Slots(rules);
  let slotCount = 0;

  function reset(wanted: number): void {
    slots.clear();
    slotCount = wanted;
  }

  function add(body: string) {
    const { idx, ...tip } = parseBody(addSchema, body);
    return slots.add(known(String(idx), slotCount), tip);
  }

  function search(body: string): string[] {
    const { idx, key } = parseBody(searchSchema, body);
    return slots.search(known(String(idx), slotCount), key);
  }

  const routes = {
    "GET /health": () => ({ status: "ok" }),
    "POST /mem/reset"(body: string) {
      reset(parseBody(z.object({ slots: count }), body).slots);
      return { status: "reset" };
    },
    "POST /mem/add"(body: string) {
      const { added, total } = add(body);
      return { status: added ? "added" : "duplicate", total };
    },
    "POST /mem/search"(body: string) {
      const data = search(body);
      return { count: data.length, data };
    },
    "GET /mem/snapshot": () => ({ ...slots.snapshot(), count: slotCount }),
    "PUT /mem/snapshot"(body: string) {
      const state = parseBody(stateSchema, body);
      for (const { name } of state.slots) known(name, state.count);
      slots.restore(state);
      slotCount = state.count;
      return { status: "restored" };
    },
    // Agent Lightning's one route, whose `content` says what to do.
    "POST /mem"(body: string) {
      const { content } = parseBody(z.object({ content: z.string().nullish() }), body);
      if (typeof content !== "string") {
        const data = search(body);
        return [data.length, data];
      }
      if (content === "Reset") reset(parseBody(z.object({ idx: count }), body).idx);
      else add(body);
      return null;
    },
  };
  return serveRoutes(routes, { host, port, token }, { "PUT /mem/snapshot": MAX_SNAPSHOT_MIB });
}

function known(name: string, slotCount: number): string {
  if (/^(0|[1-9]\d*)$/.test(name) && Number(name) < slotCount) return name;
  const remedy = slotCount > 0 ? `Give one from 0 to ${slotCount - 1}.` : "Make some first, with POST /mem/reset.";
  throw new AglError("AGL_INVALID_INPUT", `The memory has no slot ${name}. ${remedy}`);
}

const statusSchema = z.object({ status: z.string() });
const foundSchema = z.object({ data: z.array(z.string()) });

/** A memory on a server, which it takes for itself: one server serves one run. */
export function httpMemory(options: z.input<typeof clientSchema>): Memory {
  const ask = connect(COMMAND, parseOptions("httpMemory()", clientSchema, options));
  /** The server's slots are numbered, and each name gets the next as it first comes up. */
  let numbers = new Map<string, number>();
  const numberOf = (slot: string) => numbers.set(slot, numbers.get(slot) ?? numbers.size).get(slot);

  return {
    async reset() {
      await ask("POST /mem/reset", statusSchema, { slots: MAX_SLOTS });
      numbers.clear();
    },
    async add(slot, { key, content, score }) {
      const body = { idx: numberOf(slot), key: Array.from(key), content, score };
      return (await ask("POST /mem/add", statusSchema, body)).status === "added";
    },
    async search(slot, key) {
      return (await ask("POST /mem/search", foundSchema, { idx: numberOf(slot), key: Array.from(key) })).data;
    },
    // With names in place of numbers, a snapshot is the same as that of `tipMemory()`.
    async snapshot() {
      const { slots } = await ask("GET /mem/snapshot", snapshotSchema);
      const names = [...numbers.keys()];
      return { format: FORMAT, slots: slots.map((slot) => ({ ...slot, name: names[Number(slot.name)] ?? slot.name })) };
    },
    async restore(saved) {
      const { slots } = parseSnapshot(saved);
      const numbered = slots.map((slot, index) => ({ ...slot, name: String(index) }));
      await ask("PUT /mem/snapshot", statusSchema, { format: FORMAT, count: MAX_SLOTS, slots: numbered });
      numbers = new Map(slots.map(({ name }, index) => [name, index]));
    },
  };
}

/** Starts a server of its own, and gives its memory, empty. The server exits on `close`, or with this process. */
export async function launchMemory(
  options: z.input<typeof serverSchema> = {},
): Promise<Memory & { url: string; pid: number; close(): Promise<void> }> {
  const flags = parseOptions("launchMemory()", serverSchema, options);
  // This path leads to the built file from src/ and from dist/ alike.
  const server = await launch(COMMAND, new URL("../dist/bin.js", import.meta.url), flags);
  const memory = httpMemory({ url: server.url, token: flags.token });
  await memory.reset().catch((error) => server.close().then(() => Promise.reject(error)));
  return { ...memory, ...server };
}

import { type Memory, parseOptions } from "@agl/types";
import { clientSchema, connect, launch } from "@agl/utils/service";
import { z } from "zod";
import { COMMAND, FORMAT, MAX_SLOTS, serverSchema, snapshotSchema } from "./schemas.js";
import { parseSnapshot } from "./slots.js";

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

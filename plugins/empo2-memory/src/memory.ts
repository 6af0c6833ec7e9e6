import { type Memory, parseOptions } from "@agl/types";
import type { z } from "zod";
import { rulesSchema } from "./schemas.js";
import { parseSnapshot, Slots } from "./slots.js";

/** A memory of tips in this process. */
export function tipMemory(options: z.input<typeof rulesSchema> = {}): Memory {
  const slots = new Slots(parseOptions("tipMemory()", rulesSchema, options));
  return {
    reset: async () => slots.clear(),
    add: async (slot, tip) => slots.add(slot, tip).added,
    search: async (slot, key) => slots.search(slot, key),
    snapshot: async () => slots.snapshot(),
    restore: async (saved) => slots.restore(parseSnapshot(saved)),
  };
}

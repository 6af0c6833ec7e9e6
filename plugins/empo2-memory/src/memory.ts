import { AglError, type Memory, parseOptions, type Tip } from "@agl/types";
import { dot, packVector, parseOrRefuse, unit, unpackVector } from "@agl/utils";
import type { z } from "zod";
import {
  FORMAT,
  keySchema,
  type Rules,
  rulesSchema,
  type SavedSlot,
  type Snapshot,
  snapshotSchema,
  tipSchema,
} from "./schemas.js";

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

interface Slot {
  /** Tips ever accepted, evicted ones included. */
  total: number;
  /** By content, oldest first. Keys have length 1. */
  tips: Map<string, Tip & { key: Float32Array }>;
}

const invalid = (what: string) => (problem: string) => new AglError("AGL_INVALID_INPUT", `${what}: ${problem}.`);

export function parseSnapshot(saved: unknown): Snapshot {
  const { format } = Object(saved);
  if (format > FORMAT) {
    const problem = `The memory's snapshot has format ${format}, and this release reads only format ${FORMAT}.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
  }
  return parseOrRefuse(snapshotSchema, saved, invalid("Not a memory's snapshot"));
}

/** The memory itself. Every method is synchronous, and checks its input before it changes anything. */
export class Slots {
  #slots = new Map<string, Slot>();

  constructor(private readonly rules: Rules) {}

  clear(): void {
    this.#slots.clear();
  }

  add(name: string, tip: Tip): { added: boolean; total: number } {
    const { key, content, score } = parseOrRefuse(tipSchema, { ...tip, key: Array.from(tip.key) }, invalid("Bad tip"));
    const slot = this.#slotFor(name, key);
    if (slot.tips.has(content)) return { added: false, total: slot.total };
    this.#slots.set(name, slot);
    slot.tips.set(content, { key: unit(key), content, score });
    for (const oldest of slot.tips.keys()) {
      if (slot.tips.size <= this.rules.capacity) break;
      slot.tips.delete(oldest);
    }
    return { added: true, total: ++slot.total };
  }

  /** Likeness only admits a tip. Score ranks it, and the stable sort leaves ties oldest first. */
  search(name: string, key: ArrayLike<number>): string[] {
    const query = unit(parseOrRefuse(keySchema, Array.from(key), invalid("Bad key")));
    return [...this.#slotFor(name, key).tips.values()]
      .filter((tip) => dot(tip.key, query) > this.rules.threshold)
      .sort((a, b) => b.score - a.score)
      .slice(0, this.rules.limit)
      .map(({ content }) => content);
  }

  snapshot(): Snapshot {
    return { format: FORMAT, slots: [...this.#slots].map(([name, slot]) => ({ name, ...pack(slot) })) };
  }

  restore({ slots }: Snapshot): void {
    this.#slots = new Map(slots.map((saved) => [saved.name, unpack(saved)]));
  }

  #slotFor(name: string, { length }: ArrayLike<number>): Slot {
    const slot: Slot = this.#slots.get(name) ?? { total: 0, tips: new Map() };
    const [first] = slot.tips.values();
    if (!first || first.key.length === length) return slot;
    const problem = `The key has ${length} numbers, and those in this slot have ${first.key.length}.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Use one embedder throughout a run.`);
  }
}

function pack({ total, tips }: Slot): Omit<SavedSlot, "name"> {
  const places = new Map<string, number>();
  const packed = [...tips.values()].map((tip) => {
    const key = packVector(tip.key);
    places.set(key, places.get(key) ?? places.size);
    return { ...tip, key: places.get(key) as number };
  });
  return { total, keys: [...places.keys()], tips: packed };
}

function unpack({ name, total, tips, ...saved }: SavedSlot): Slot {
  const keys = saved.keys.map(unpackVector);
  const isSound = (key: Float32Array) => key.length > 0 && key.length === keys[0]?.length && key.every(Number.isFinite);
  if (!keys.every(isSound) || tips.some(({ key }) => key >= keys.length)) {
    throw invalid("Not a memory's snapshot")(`the keys of slot ${name} are damaged`);
  }
  return { total, tips: new Map(tips.map((tip) => [tip.content, { ...tip, key: keys[tip.key] as Float32Array }])) };
}

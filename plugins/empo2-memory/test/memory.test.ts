import { httpMemory, serveMemory, tipMemory } from "@agl/empo2-memory";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";

async function served(rules = {}) {
  const { url, close } = await serveMemory(rules);
  onTestFinished(close);
  const memory = httpMemory({ url });
  await memory.reset();
  return memory;
}

const tip = (content, key = [1, 0], score = 0) => ({ content, key, score });

describe.each([
  ["in process", tipMemory],
  ["through a server", served],
])("a memory %s", (_, create) => {
  test("gives the tips above the threshold, best first and then oldest first", async () => {
    const memory = await create();
    const added = [];
    for (const entry of [
      tip("A", [1, 0, 0, 0], 10),
      tip("B", [3, 4, 0, 0], 50),
      tip("C", [1, 1, 1, 1], 99),
      tip("A", [0, 1, 0, 0], 80),
      tip("D", [4, 3, 0, 0], 50),
      tip("E", [0, 0, 1, 0], 100),
    ]) {
      added.push(await memory.add("slot", entry));
    }
    expect(added).toEqual([true, true, true, false, true, true]);
    expect(await memory.search("slot", new Float32Array([1, 0, 0, 0]))).toEqual(["B", "D", "A"]);
    expect(await memory.search("slot", [0, 0, 0, 0])).toEqual([]);
    expect(await memory.search("other", [1, 0, 0, 0])).toEqual([]);
  });

  test("evicts the oldest, which may then come back, and gives no more than the limit", async () => {
    const memory = await create({ capacity: 3, limit: 2 });
    for (const content of "abacd") await memory.add("slot", tip(content));
    expect(await memory.search("slot", [1, 0])).toEqual(["b", "c"]);
    expect(await memory.add("slot", tip("a", [1, 0], 1))).toBe(true);
    expect(await memory.search("slot", [1, 0])).toEqual(["a", "c"]);
  });

  test('keeps a tip that reads "Reset" like any other', async () => {
    const memory = await create();
    for (const content of ["first", "Reset"]) await memory.add("slot", tip(content));
    expect(await memory.search("slot", [1, 0])).toEqual(["first", "Reset"]);
    await memory.reset();
    expect(await memory.search("slot", [1, 0])).toEqual([]);
  });

  test("refuses a bad tip, key or snapshot, and stays as it was", async () => {
    const memory = await create();
    await memory.add("slot", tip("first"));
    const before = await memory.snapshot();
    const [slot] = before.slots;
    await expect(memory.add("slot", tip("x", [1, 0, 0]))).rejects.toThrow("The key has 3 numbers, and those in this");
    await expect(memory.search("slot", [1])).rejects.toThrow("The key has 1 numbers");
    await expect(memory.add("slot", tip("x", [1, Number.NaN]))).rejects.toThrow("key.1");
    await expect(memory.add("slot", tip("x", [1, 0], Infinity))).rejects.toThrow("score");
    await expect(memory.restore({ ...before, format: 2 })).rejects.toThrow("reads only format 1");
    await expect(memory.restore({ ...before, slots: [{ ...slot, keys: [] }] })).rejects.toThrow("damaged");
    expect(await memory.snapshot()).toEqual(before);
  });

  test("goes on from a snapshot as if it had never stopped", async () => {
    const key = fc.array(fc.integer({ min: -3, max: 3 }), { minLength: 3, maxLength: 3 });
    const entry = fc.record({ content: fc.string({ unit: "binary", maxLength: 1 }), key, score: fc.nat(2) });
    const writes = fc.array(fc.tuple(fc.constantFrom("a", "__proto__", "0"), entry), { maxLength: 12 });
    const resumed = await create({ capacity: 4 });
    const property = fc.asyncProperty(writes, writes, key, async (before, after, query) => {
      const whole = tipMemory({ capacity: 4 });
      for (const write of before) await whole.add(...write);
      await resumed.restore(JSON.parse(JSON.stringify(await whole.snapshot())));
      for (const write of after) expect(await resumed.add(...write)).toBe(await whole.add(...write));
      expect(await resumed.search("a", query)).toEqual(await whole.search("a", query));
      expect(await resumed.snapshot()).toEqual(await whole.snapshot());
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });
});

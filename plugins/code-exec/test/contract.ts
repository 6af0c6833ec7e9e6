import { describe, expect, test } from "vitest";

const SNIPPETS = {
  JavaScript: {
    print: (expression) => `console.log(${expression})`,
    fail: `console.log("before"); throw new RangeError("too far")`,
    spin: `console.log("before"); for (;;);`,
    flood: `for (let i = 0; i < 5000; i++) console.log("x".repeat(99))`,
    remember: "globalThis.kept = 1; Object.prototype.kept = 1",
    recall: "console.log(kept)",
    busy: "const start = Date.now(); while (Date.now() < start + 100); console.log(start, Date.now())",
  },
  Python: {
    print: (expression) => `print(${expression})`,
    fail: `print("before")\nraise ValueError("too far")`,
    spin: `print("before")\nwhile True: pass`,
    flood: `for _ in range(5000): print("x" * 99)`,
    remember: "kept = 1",
    recall: "print(kept)",
    busy: "import time\nstart = time.time()\ntime.sleep(0.1)\nprint(start, time.time())",
  },
};

/** What every executor promises. `create` takes the limits, and `language` is that of the snippets to give it. */
export function executorContract(name, language, create) {
  const { print, fail, spin, flood, remember, recall, busy } = SNIPPETS[language];
  const execute = (codes, limits = {}, options = {}) =>
    create({ timeoutSeconds: 50, ...limits }).execute(codes, options);

  describe(`${name} executor`, () => {
    test("gives what each snippet printed, in the order given", async () => {
      const outputs = await execute([busy, print("6 * 7"), "", print(`"é😀", 2`)]);
      expect(outputs).toEqual([expect.stringMatching(/^[\d.]+ [\d.]+$/), "42", "", "é😀 2"]);
      expect(await execute([])).toEqual([]);
    });

    test("gives a snippet's error as text, after what it printed", async () => {
      const [thrown, malformed] = await execute([fail, "1 +* ("]);
      expect(thrown).toMatch(/^before\n.*Error: too far/s);
      expect(malformed).toContain("SyntaxError");
    });

    test("stops an endless snippet", async () => {
      const [output] = await execute([spin], { timeoutSeconds: 0.5 });
      expect(output).toMatch(/^(before\n)?TimeoutError: the code ran for more than 0.5 s$/);
    });

    test("keeps only the start of a flood", async () => {
      expect((await execute([flood]))[0]).toHaveLength(65_536);
    });

    test("shares nothing between snippets", async () => {
      expect((await execute([remember, recall], { maxConcurrent: 1 }))[1]).toMatch(/kept.* is not defined/);
    });

    test("runs no more than `maxConcurrent` at once, over all calls", async () => {
      const executor = create({ maxConcurrent: 1, timeoutSeconds: 50 });
      const outputs = await Promise.all([executor.execute([busy, busy]), executor.execute([busy])]);
      const times = outputs.flat().flatMap((output) => output.split(" ").map(Number));
      expect(times).toEqual(times.toSorted((a, b) => a - b));
      expect(times.filter(Number.isFinite)).toHaveLength(6);
    });

    test("runs a snippet beside an endless one, and stops that at its signal", async () => {
      const executor = create({ timeoutSeconds: 3000 });
      const stop = new AbortController();
      const endless = executor.execute([spin], { signal: stop.signal }).catch((reason) => reason);
      expect(await executor.execute([print("1")])).toEqual(["1"]);
      stop.abort("enough");
      expect(await endless).toBe("enough");
    });
  });
}

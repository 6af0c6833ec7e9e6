import { quickjsExecutor } from "@agl/code-exec";
import { expect, test } from "vitest";
import { executorContract } from "./contract.js";

executorContract("quickjs", "JavaScript", quickjsExecutor);

const executor = quickjsExecutor({ memoryMegabytes: 32, timeoutSeconds: 50 });

test.each([
  [`console.log([1, 2n], { a: new Set([3]) }, null, await 4)`, `[1,"2"] {"a":[3]} null 4`],
  [`require("node:fs")`, "'require' is not defined"],
  [`await import("node:fs")`, "could not load module"],
  [`await import("std")`, "could not load module"],
  [`fetch("http://localhost")`, "'fetch' is not defined"],
  [`console.log.constructor("return process")()`, "'process' is not defined"],
  ["const dive = () => dive() + 1; dive()", "stack"],
  [`JSON.parse("[".repeat(1e6))`, "stack"],
  ["const all = []; for (;;) all.push(new Uint8Array(1e6).fill(1))", "out of memory"],
  ["globalThis.list = null; for (;;) list = { list }", "out of memory"],
  ["let list; for (;;) list = [list, 'x' + Math.random()]", "out of memory"],
  ["new Uint8Array(40e6).fill(1)", "out of memory"],
  ["console.log(new Uint8Array(10e6).fill(1).length)", "10000000"],
])("%s gives text", async (code, text) => {
  expect(await executor.execute([code, "console.log(1)"])).toEqual([expect.stringContaining(text), "1"]);
});

test.each([
  ["a loop that catches its own end", "for (;;) try { for (;;); } catch {}"],
  ["endless promises", "for (;;) await 0"],
  ["a backtracking pattern", `/(a+)+b/.test("a".repeat(99))`],
  ["one long call of a built-in", "Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)"],
])("stops %s", async (_, code) => {
  const outputs = await quickjsExecutor({ timeoutSeconds: 0.2 }).execute([code]);
  expect(outputs).toEqual(["TimeoutError: the code ran for more than 0.2 s"]);
});

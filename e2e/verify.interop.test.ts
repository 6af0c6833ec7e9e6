import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agl, aglJson, toyProject } from "./support/agl.js";

const PROFILE = "verify: { minGain: 0.3 }, valTemperature: 1, valEvery: 3, val: questions(40, 'held out')";

test("passes a run that learns, fails one that does not, and tells their curves apart", async () => {
  const dir = toyProject(`{ ${PROFILE} }`);
  renameSync(join(dir, "agl.config.ts"), join(dir, "toy.config.ts"));
  expect(await aglJson(dir, ["verify", "toy", "--out", "first"])).toMatchObject({ passed: true, baseline: null });

  const [same, still] = await Promise.all([
    agl(dir, [
      "verify",
      "toy",
      "--out",
      "same",
      "--baseline",
      "first",
      "--set",
      "algorithm.schedule=async",
      "--json",
    ]).then(({ stdout }) => JSON.parse(stdout)),
    agl(dir, ["verify", "toy", "--out", "still", "--baseline", "first", "--set", "algorithm.learningRate=0"]),
  ]);
  expect(same.gates).toContainEqual({ name: "staleness", passed: true, detail: expect.stringMatching(/may be 2/) });
  expect(readFileSync(join(dir, same.picture), "utf8")).toMatch(/^<svg.*>same<.*>first \(baseline\)</s);
  expect(still.code).toBe(1);
  expect(still.stdout).toMatch(/FAIL +gain.*pass +finite.*differ by more than noise/s);

  const reordered = await aglJson(dir, ["verify", "toy", "--baseline", "first", "--set", "concurrency=3"]);
  expect(reordered.baseline.differs).toBe(false);
});

test.each([
  ["finite", '{ "my/metric": Number.NaN }', /FAIL +finite +not finite: my\/metric/],
  ["staleness", '{ "schedule/staleness": 3 }', /FAIL +staleness +it reached 3/],
])("fails the %s gate", async (_, metrics, line) => {
  const algorithm = `{ name: "own", steps: 1, run: (ctx) => ctx.endStep(${metrics}) }`;
  const { code, stdout } = await agl(toyProject(`{ ${PROFILE}, algorithm: ${algorithm} }`), ["verify"]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(line)]);
});

test.each([
  ["missing data", `{ ${PROFILE}, train: "games.jsonl" }`, [], /games\.jsonl/],
  ["a missing baseline", `{ ${PROFILE} }`, ["--baseline", "gone"], /gone is not a run folder/],
  ["a config that is no profile", "{}", [], /not a profile.*minGain/],
  ["an unknown profile", "{}", ["agentic"], /no file agentic/],
])("exits 2 on %s, before it trains", async (_, changes, flags, cause) => {
  const dir = toyProject(changes);
  const { code, stderr } = await agl(dir, ["verify", ...flags, "--out", "run"]);
  expect([code, stderr, existsSync(join(dir, "run"))]).toEqual([2, expect.stringMatching(cause), false]);
});

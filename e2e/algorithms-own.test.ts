import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Trainer } from "@agl/core";
import { checkLoss } from "@agl/testing";
import { expect, test } from "vitest";
import { policyGradient } from "../examples/custom-algorithm/turn-credit.js";
import { example, scriptedModel } from "./examples-support.js";
import { agl, inRepository, readMetrics, toyProject, withoutTimes } from "./support/agl.js";

test("bestOfFour, from a user's config, gets validation, progress, checkpoints and resume", async () => {
  const dir = toyProject(
    "{ valEvery: 2, algorithm: (await import('./best-of-four.js')).bestOfFour(Number(process.env.STEPS)) }",
    {
      "best-of-four.ts": readFileSync(inRepository("examples/custom-algorithm/best-of-four.ts"), "utf8"),
    },
  );
  const train = (steps, ...args) => agl(dir, ["train", ...args], { env: { STEPS: steps } });
  const [whole] = await Promise.all([train("4", "--out", "whole"), train("2", "--out", "halves")]);
  expect(whole.stderr).toMatch(/step 1\/4 +reward .* ETA/);
  expect(whole.stdout).toMatch(/before +0\.000.*\n +after +1\.000/);
  expect(readdirSync(join(dir, "whole/checkpoints"))).toContain("step-000004");

  const { stderr } = await train("4", "--out", "halves", "--resume");
  expect([stderr.includes("step 1/4"), stderr.includes("step 3/4")]).toEqual([false, true]);
  const [unbroken, resumed] = ["whole", "halves"].map((run) => withoutTimes(readMetrics(join(dir, run))));
  expect(resumed).toEqual(unbroken);
});

test("custom-algorithm learns by credit per turn, with a loss that passes checkLoss", async () => {
  checkLoss(policyGradient(3), { prompt: [1], response: [2, 3], advantage: -0.7 });
  const { root, algorithm, ...config } = await example("custom-algorithm");
  const { before, after } = await new Trainer({
    ...config,
    algorithm: algorithm.with({ steps: 3, tasksPerStep: 3 }),
  }).fit(config.agent, { root });
  expect([before.mean, after.mean]).toEqual([0, 1]);
});

test("prompt-optimisation finds the form of the answer", async () => {
  const { root, ...config } = await example("prompt-optimisation");
  const llm = await scriptedModel(([system, user]) => {
    if (!user.content.startsWith("{")) return system.content.includes("one word") ? "depot" : "The depot, I think.";
    const { prompt, critique } = JSON.parse(user.content);
    return critique ? `${prompt} ${critique}` : "Answer in one word.";
  });
  const logger = { ...console, info() {}, debug() {} };
  const algorithm = config.algorithm.with({ beamRounds: 1, branchFactor: 1 });
  const { before, after } = await new Trainer({ ...config, llm, logger, algorithm }).fit(config.agent, { root });
  expect([before.mean, after.mean > 0]).toEqual([0, true]);
});

import { bigramPolicy } from "@agl/testing";
import { deriveSeed, mean, randomStream } from "@agl/utils";
import { expect, test } from "vitest";
import { call, simulate } from "./simulation.js";

const SEEDS = [1, 2, 3, 4, 5];
const GROUP = 12;
/** Prompt 1 wants one of the first 32 bytes, and prompt 2 one of the next 32. Chance gets one in eight. */
const promptOf = (task) => [1 + (task % 2)];
const isRight = (task, token) => token >> 5 === task % 2;

/** The exact probability of a right answer after training. `control` swaps rewards between neighbouring tasks. */
async function train(options, seed, control = false) {
  const policy = await bigramPolicy({ learningRate: 1.5 }).open({ seed });
  const sample = (task, copy) =>
    policy.sample({ prompt: promptOf(task), maxTokens: 1, seed: deriveSeed(seed, task, copy) });
  const play = async (task, copy, { ask, wait }) => {
    const own = await sample(task, copy);
    await ask(() => call(promptOf(task), own.tokens, own));
    await wait(randomStream(seed, task, copy)() < 0.05 ? 30 : 10);
    const [judged, { tokens }] = control ? [task ^ 1, await sample(task ^ 1, copy)] : [task, own];
    return Number(isRight(judged, tokens[0]));
  };
  const { steps } = await simulate({ steps: 6, tasksPerStep: 4, groupSize: GROUP, maxTokens: 1, ...options }, play, {
    policy,
    seed,
  });

  const chances = [0, 1].map(async (task) => {
    const rows = [...Array(256).keys()]
      .filter((token) => isRight(task, token))
      .map((token) => ({ prompt: promptOf(task), response: [token] }));
    const scores = await policy.logprobs(rows, { weights: "published" });
    return scores.reduce((total, { logprobs }) => total + Math.exp(logprobs[0]), 0);
  });
  return { chance: mean(await Promise.all(chances)), steps };
}

const VARIANTS = [
  {},
  { preset: "dr-grpo" },
  { preset: "rloo" },
  { preset: "dapo" },
  { preset: "gspo", miniBatchRollouts: 24 },
  { klCoef: 0.02, entropyCoef: 0.01, updateEpochs: 2 },
  { schedule: "partial" },
  { schedule: "partial", tailPolicy: "drop" },
  { schedule: "async" },
  { schedule: "async", tailPolicy: "drop" },
];

test.each(VARIANTS)("%j learns on five seeds", async (options) => {
  for (const seed of SEEDS) {
    const { chance, steps } = await train(options, seed);
    expect(chance, `seed ${seed}`).toBeGreaterThan(0.5);
    expect(steps.flatMap(Object.values).every(Number.isFinite)).toBe(true);
  }
});

test.each(["sync", "partial", "async"])("with shuffled rewards, %s stays near chance", async (schedule) => {
  const chances = [];
  for (const seed of SEEDS) chances.push((await train({ schedule }, seed, true)).chance);
  expect(mean(chances)).toBeLessThan(0.25);
});

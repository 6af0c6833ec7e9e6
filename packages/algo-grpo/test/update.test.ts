import { grpo } from "@agl/algo-grpo";
import { describe, expect, test } from "vitest";
import { call, oneGroup, scriptedPolicy, simulate } from "./simulation.js";

/** Rollout n has reward n, and rows whose response is [n]. */
const ranked = (count, rows = 1) =>
  Array.from({ length: count }, (_, n) => [n, ...Array.from({ length: rows }, (_, row) => call([row], [n]))]);
const scoring =
  (rewardOf) =>
  (task, copy, { ask }) =>
    ask(() => call([task], [copy])).then(() => rewardOf(task, copy));

describe("updates", () => {
  test("by default a step makes one, with no extra pass, at the policy's learning rate", async () => {
    const { policy, options } = await oneGroup({}, ranked(4));
    expect(policy).toMatchObject({ updates: { length: 1 }, passes: [], version: 1 });
    expect(options).toEqual({ learningRate: 0.5, weightDecay: 0.01, maxGradNorm: 1 });
  });

  test("mini-batches deal out whole rollouts, afresh each epoch, against old log-probs computed once", async () => {
    const { policy, metrics } = await oneGroup({ miniBatchRollouts: 3, updateEpochs: 2 }, ranked(10, 2));
    const dealt = policy.updates.map(({ rows }) => rows.map(({ response }) => response[0]));
    expect(dealt.map((rows) => [rows.length, new Set(rows).size]).join(" ")).toBe("8,4 6,3 6,3 8,4 6,3 6,3");
    expect(new Set(dealt.slice(3).flat()).size).toBe(10);
    expect(dealt.slice(0, 3)).not.toEqual(dealt.slice(3));
    expect([policy.passes, metrics["train/updates"]]).toEqual([["learner"], 6]);
  });

  test("a tied group costs no compute, and still counts in the average", async () => {
    const options = { steps: 1, tasksPerStep: 2, groupSize: 2, normalizeByStd: false };
    const { policy, steps } = await simulate(
      options,
      scoring((task, copy) => task * copy),
    );
    expect(policy.updates[0].slopes).toEqual([[0.5 / 4], [-0.5 / 4]]);
    expect(steps[0]).toMatchObject({ "train/groups": 2, "train/tiedGroups": 1, "train/rows": 4 });
  });

  test("the KL term pulls even a tied group toward the initial weights", async () => {
    const policy = scriptedPolicy((_, weights) => (weights === "initial" ? -1.5 : -1));
    const tied = [
      [1, call([1], [2])],
      [1, call([1], [3])],
    ];
    const { slopes, metrics } = await oneGroup({ klCoef: 0.25, klType: "k2" }, tied, { policy });
    expect([slopes, metrics["train/kl"]]).toEqual([[[0.0625], [0.0625]], 0.125]);
  });

  test("a loss of one's own is averaged like the built-in one, and its metrics are logged", async () => {
    const loss = (_, { advantages }) => ({ value: 3, dLogprobs: advantages, metrics: { seen: 1 } });
    const { slopes, metrics } = await oneGroup({ loss, normalizeByStd: false }, ranked(2));
    expect(slopes).toEqual([[-0.25], [0.25]]);
    expect(metrics).toMatchObject({ "train/loss": 3, "loss/seen": 2 });
  });

  test("weights are published every syncInterval steps, and sampling settings reach each rollout", async () => {
    const sampling = { temperature: 0.7, topP: 0.9, topK: 5, maxTokens: 12 };
    const { steps, groups } = await simulate(
      { steps: 5, syncInterval: 2, ...sampling },
      scoring((_, copy) => copy),
    );
    expect(steps.map((step) => step["train/version"])).toEqual([0, 1, 1, 2, 2]);
    expect(groups[0].sampling).toEqual(sampling);
  });
});

describe("a run that cannot learn says why", () => {
  test("three steps in a row with no rows stop it", async () => {
    await expect(
      simulate(
        { tasksPerStep: 1, groupSize: 2 },
        scoring(() => null),
      ),
    ).rejects.toThrow("3 steps in a row had nothing to train on. Calls dropped, by cause: missingReward (2).");
  });

  test.each([
    ["scored the same", () => 1, scriptedPolicy()],
    ["gradient was not finite", (_, copy) => copy, scriptedPolicy(undefined, { applied: false })],
    ["disagree on log-probs", (_, copy) => copy, scriptedPolicy(() => -3)],
  ])("it warns once: %s", async (words, rewardOf, policy) => {
    const { warnings } = await simulate({ steps: 5 }, scoring(rewardOf), { policy });
    expect(warnings).toEqual([expect.stringContaining(words)]);
  });
});

describe("options", () => {
  test.each([
    [{}, 20],
    [{ epochs: 2 }, 25],
    [{ epochs: 2, steps: 3 }, 3],
  ])("%j on 99 tasks makes %d steps", async (options, steps) => {
    expect(await grpo(options).plan({ train: Array(99) })).toMatchObject({ steps });
  });

  test("a preset only changes defaults, and can itself be changed later", () => {
    const dapo = grpo({ preset: "dapo", clipHigh: 0.5, dualClip: undefined });
    expect(dapo.options).toMatchObject({ clipHigh: 0.5, dualClip: 10, lossAgg: "token-mean", dynamicSampling: true });
    expect(dapo.with({ preset: "rloo" }).options).toMatchObject({ clipHigh: 0.5, dualClip: 3, advantage: "rloo" });
  });

  test.each([
    [{ group_size: 4 }, "Did you mean `groupSize`?"],
    [{ groupSize: 1 }, "nothing to be compared with"],
    [{ preset: "dr-grpo" }, "divides by `maxTokens`"],
    [{ preset: "ppo" }, '"dr-grpo"|"rloo"|"dapo"|"gspo"'],
    [{ overlongBuffer: 8 }, "set `maxTokens`"],
    [{ poolSize: 4 }, "at least `tasksPerStep`"],
    [{ temperature: 0 }, "`temperature` is not valid"],
    [{ dualClip: 1 }, "`dualClip` is not valid"],
    [{ advantage: "gae" }, '"maxrl", "gigpo" or a function'],
  ])("%j is refused", (options, message) => {
    expect(() => grpo(options)).toThrow(message);
  });
});

import { clippedLoss } from "@agl/algo-grpo";
import { checkLoss } from "@agl/testing";
import { describe, expect, test } from "vitest";
import { call, oneGroup, scriptedPolicy } from "./simulation.js";

const near = (values) => values.map((value) => expect.closeTo(value, 5.69));
const rowOf = (advantages, rest) => ({
  ...{ prompt: [1], response: advantages.map(() => 2), mask: advantages.map(() => 1), advantages },
  ...{ samplerLogprobs: null, ...rest },
});

describe("the loss, worked by hand", () => {
  // Rollout a has A = 1 and two rows; rollout b has A = −1 and one. Each token is named for its ratio ρ.
  const RATIOS = [[1, 1.5], [0.5], [0.5, 1.1, 4, 1]];
  const ADVANTAGES = [1, 1, -1];
  const clip = { clipHigh: 0.3 };

  function step(options) {
    const [a1, a2, b] = RATIOS.map((tokens, row) => call([row], tokens, { logprobs: tokens.map(() => -2) }));
    const policy = scriptedPolicy((ratio) => Math.log(ratio) - 2);
    const given = { oldLogProbs: "sampler", advantage: () => [[1, -1]], ...options };
    return oneGroup(
      given,
      [
        [1, a1, a2],
        [0, b],
      ],
      { policy },
    );
  }

  test("each token's term and derivative", () => {
    const results = RATIOS.flatMap((ratios, row) =>
      ratios.map((ratio) =>
        clippedLoss(clip)({ logprobs: [Math.log(ratio)] }, rowOf([ADVANTAGES[row]], { oldLogprobs: [0] })),
      ),
    );
    expect(results.map(({ value }) => value)).toEqual(near([-1, -1.3, -0.5, 0.8, 1.1, 3, 1]));
    expect(results.map(({ dLogprobs }) => dLogprobs[0])).toEqual(near([-1, 0, -0.5, 0, 1.1, 0, 1]));
  });

  test.each([
    ["token-mean", 0.442857, [1 / 7, 1 / 7, 1 / 7]],
    ["seq-mean-token-mean", -0.058333, [1 / 6, 1 / 3, 1 / 12]],
    ["seq-mean-token-sum", 1.033333, [1 / 3, 1 / 3, 1 / 3]],
    ["seq-mean-token-sum-norm", 0.129167, [1 / 24, 1 / 24, 1 / 24]],
    ["per-rollout-mean", 0.270833, [1 / 6, 1 / 6, 1 / 8]],
  ])("averaged by %s", async (lossAgg, loss, weights) => {
    const { metrics, slopes } = await step({ ...clip, lossAgg, maxTokens: 8 });
    expect([metrics["train/loss"]]).toEqual(near([loss]));
    const unweighted = [[-1, 0], [-0.5], [0, 1.1, 0, 1]];
    expect(slopes).toEqual(unweighted.map((row, index) => near(row.map((slope) => slope * weights[index]))));
    expect(metrics).toMatchObject({ "train/clipFraction": 2 / 7, "train/dualClipFraction": 1 / 7 });
  });

  test("GSPO", async () => {
    const { metrics, slopes } = await step({ preset: "gspo" });
    expect([metrics["train/loss"]]).toEqual(near([-0.094172]));
    // The rows' ratios are 1.224745, which is clipped, 0.5 and 1.217883.
    expect(slopes).toEqual([[0, 0], near([-0.5 / 3]), near(Array(4).fill(1.217883 / 12))]);
  });

  test.each([
    ["k1", 0.5],
    ["k2", 0.125],
    ["k3", 0.106531],
  ])("the KL estimator %s", (klType, expected) => {
    const { value } = clippedLoss({ klCoef: 1, klType })({ logprobs: [-1] }, rowOf([0], { refLogprobs: [-1.5] }));
    expect([value]).toEqual(near([expected]));
  });

  test.each([
    [{}, [1.105171, 2, 0.606531], 1],
    [{ tis: "off" }, [1, 1, 1], 0],
  ])("truncated importance weights with %j", (options, weights, tisCapped) => {
    const row = rowOf([-1, -1, -1], { samplerLogprobs: [-1.1, -1.5, -1.5] });
    const { dLogprobs, metrics } = clippedLoss(options)({ logprobs: [-1, -0.5, -2] }, row);
    expect([...dLogprobs]).toEqual(near(weights));
    expect(metrics).toMatchObject({ tisCapped, samplerGap: expect.closeTo(1.6) });
  });
});

describe("derivatives match finite differences", () => {
  const oldLogprobs = [-2, 0, -0.5, -4, -3, -1];
  const base = { mask: [1, 0, 1, 1, 1, 1], oldLogprobs, refLogprobs: [-1, 0, -1, -1.5, -3, -4] };

  test.each([
    {},
    { preset: "dr-grpo", maxTokens: 8 },
    { preset: "rloo" },
    { preset: "dapo" },
    { dualClip: null, tis: "off" },
    { klCoef: 0.5, klType: "k1" },
    { klCoef: 0.5, klType: "k2" },
    { klCoef: 0.5, klType: "k3" },
    { entropyCoef: 0.1 },
  ])("%j", (options) => {
    const row = rowOf([1, 0, -2, -0.5, 0.3, 0], { ...base, samplerLogprobs: [-3, 0, -0.4, -4, -3.2, -1] });
    expect(() => checkLoss(clippedLoss(options), row, { logprobs: oldLogprobs })).not.toThrow();
  });

  // Where advantages or importance weights vary within a row, GSPO's gradient is by design not that of its value.
  test.each([1, -1])("GSPO at advantage %d", (advantage) => {
    const [loss, row] = [clippedLoss({ preset: "gspo", klCoef: 0.1 }), rowOf(Array(6).fill(advantage), base)];
    expect(() => checkLoss(loss, row, { logprobs: oldLogprobs })).not.toThrow();
  });
});

test("extreme ratios stay finite", () => {
  const row = rowOf([-1, 1], { oldLogprobs: [-900, 0], refLogprobs: [0, 0], samplerLogprobs: [0, -900] });
  for (const ratioLevel of ["token", "sequence"]) {
    const { value, dLogprobs } = clippedLoss({ ratioLevel, dualClip: null, klCoef: 1 })({ logprobs: [0, -800] }, row);
    expect([value, ...dLogprobs].every(Number.isFinite)).toBe(true);
  }
});

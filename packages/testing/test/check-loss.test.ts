import { checkLoss } from "@agl/testing";
import { expect, test } from "vitest";

const row = { prompt: [1], response: [2, 3, 4], mask: [1, 0, 1] };
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** The loss Σ f(lp), which claims the derivative `slope`. */
const summing =
  (f, slope) =>
  ({ logprobs }) => ({ value: total(logprobs.map(f)), dLogprobs: logprobs.map(slope) });

test.each([
  ["a linear loss", (lp) => -lp, () => -1],
  ["a curved one, summed from 32-bit terms", Math.exp, Math.exp],
  ["a tiny one", (lp) => 1e-9 * lp ** 2, (lp) => 2e-9 * lp],
  ["one with a kink at a point that is tried", (lp) => Math.max(lp, -2), (lp) => Number(lp > -2)],
])("accepts %s", (_, f, slope) => {
  expect(() => checkLoss(summing(f, slope), row)).not.toThrow();
});

test.each([
  ["the wrong sign", (lp) => -lp, () => 1, "`dLogprobs[0]` is 1, but `value` has slope -1 at `logprobs[0]` = -2."],
  ["an error of 1%", Math.exp, (lp) => 1.01 * Math.exp(lp), "dLogprobs"],
  ["a lost factor in a tiny loss", (lp) => 1e-9 * lp ** 2, (lp) => 1e-9 * lp, "dLogprobs"],
  ["a derivative that ignores the clip", (lp) => Math.max(lp, -2.5), () => 1, "has slope 0"],
  ["a derivative that is not a number", (lp) => lp, () => Number.NaN, "is NaN"],
  ["a value that is not a number", Math.log, () => 0, "`value` is NaN"],
  ["a loss that is not pure", (lp) => lp + Math.random(), () => 1, "different values"],
])("refuses %s", (_, f, slope, message) => {
  expect(() => checkLoss(summing(f, slope), row)).toThrow(message);
});

test("checks the entropy's derivative, and misses none that is left out", () => {
  const bonus = (dEntropy) => (scores) => ({ value: -total(scores.entropy), dLogprobs: [0, 0, 0], dEntropy });
  expect(() => checkLoss(bonus([-1, 0, -1]), row)).not.toThrow();
  expect(() => checkLoss(bonus(undefined), row)).toThrow("`dEntropy[0]` is 0, but `value` has slope -1");
});

test("looks around the given log-probs", () => {
  const wrongFarDown = summing(
    (lp) => lp,
    (lp) => (lp < -8 ? 0 : 1),
  );
  expect(() => checkLoss(wrongFarDown, row)).not.toThrow();
  expect(() => checkLoss(wrongFarDown, row, { logprobs: [-1, 0, -8] })).toThrow("dLogprobs[2]");
});

test("refuses a derivative of the wrong length, and a row that would check nothing", () => {
  const flat = () => ({ value: 0, dLogprobs: [0, 0] });
  expect(() => checkLoss(flat, row)).toThrow("2 entries for 3 tokens");
  expect(() => checkLoss(flat, { ...row, mask: [0, 0, 0] })).toThrow("no sampled token");
});

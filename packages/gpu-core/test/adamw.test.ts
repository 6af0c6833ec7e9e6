import { expect, test } from "vitest";
import { adamState, adamW } from "../src/index.js";

const options = { learningRate: 0.1, weightDecay: 0, maxGradNorm: Number.POSITIVE_INFINITY };
const near = (...values) => values.map((value) => expect.closeTo(value, 5));

test("takes the two steps worked by hand", () => {
  const [weights, state] = [Float32Array.of(1, 1), adamState(2)];
  expect(adamW(weights, Float32Array.of(3, -4), state, options)).toEqual({ gradNorm: 5, applied: true });
  expect([...weights]).toEqual(near(0.9, 1.1));
  // With no new gradient, m̂ = 0.09 g / 0.19 and v̂ = 0.000999 g² / 0.001999, so |m̂| / √v̂ = 0.670058.
  adamW(weights, Float32Array.of(0, 0), state, { ...options, weightDecay: 0.5 });
  expect([...weights]).toEqual(near(0.9 * 0.95 - 0.0670058, 1.1 * 0.95 + 0.0670058));
});

test("clips a long gradient, and reports its length before", () => {
  const state = adamState(2);
  expect(adamW(Float32Array.of(1, 1), Float32Array.of(3, -4), state, { ...options, maxGradNorm: 1 }).gradNorm).toBe(5);
  expect([...state.mean]).toEqual(near(0.06, -0.08));
});

test("changes nothing for a gradient that is not finite", () => {
  const [weights, state] = [Float32Array.of(1, 1), adamState(2)];
  expect(adamW(weights, Float32Array.of(1, Number.POSITIVE_INFINITY), state, options).applied).toBe(false);
  expect([weights, state]).toEqual([Float32Array.of(1, 1), adamState(2)]);
});

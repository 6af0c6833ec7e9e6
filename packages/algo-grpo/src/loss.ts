// The loss of one row, with its derivatives, and how the rows of a mini-batch are averaged.
import { type Loss, parseOptions } from "@agl/types";
import { sum } from "@agl/utils";
import { type GrpoConfig, type GrpoOptions, grpoSchema } from "./config.js";
import type { TrainingRow } from "./rows.js";

/** Keeps exp() finite. */
const MAX_LOG_RATIO = 20;
const MAX_SEQUENCE_LOG_RATIO = 10;
const MAX_K3 = 10;

/** The built-in loss for these options, summed over a row's tokens: a base for a `loss` of your own. */
export const clippedLoss = (options: GrpoOptions = {}) => lossOf(parseOptions("clippedLoss()", grpoSchema, options));

/** Σₜ mₜ·(wₜ·ℓₜ + klCoef·klₜ − entropyCoef·Hₜ), where ℓ is the clipped surrogate and w corrects for the sampler. */
export function lossOf(config: GrpoConfig): Loss<TrainingRow> {
  const { ratioLevel, klCoef, klType, entropyCoef, tisCap } = config;
  const corrects = config.tis === "token" && config.oldLogProbs === "recompute";

  return ({ logprobs, entropy }, row) => {
    const { mask, advantages, samplerLogprobs, refLogprobs, oldLogprobs = logprobs } = row;
    const sampled = [...mask.keys()].filter((t) => mask[t] === 1);
    const logRatio = (t: number) => at(logprobs, t) - at(oldLogprobs, t);
    const meanLogRatio = sum(sampled.map(logRatio)) / sampled.length;
    const dLogprobs = new Float64Array(mask.length);
    const metrics = { tokens: sampled.length, clipped: 0, dualClipped: 0, tisCapped: 0, samplerGap: 0, kl: 0 };
    let value = 0;

    for (const t of sampled) {
      // GSPO gives every token its row's geometric-mean ratio, and the gradient that a ratio of its own would have.
      const [exponent, bound] =
        ratioLevel === "token" ? [logRatio(t), MAX_LOG_RATIO] : [meanLogRatio, MAX_SEQUENCE_LOG_RATIO];
      const term = surrogate(Math.exp(Math.min(exponent, bound)), at(advantages, t), config);
      const gap = samplerLogprobs ? at(oldLogprobs, t) - at(samplerLogprobs, t) : 0;
      const weight = corrects ? Math.min(Math.exp(gap), tisCap) : 1;
      const kl = refLogprobs ? KL[klType](at(logprobs, t) - at(refLogprobs, t)) : { value: 0, derivative: 0 };

      value += weight * term.value + klCoef * kl.value - entropyCoef * (entropy?.[t] ?? 0);
      dLogprobs[t] = (term.limit || exponent > bound ? 0 : weight * term.value) + klCoef * kl.derivative;
      if (term.limit) metrics[term.limit]++;
      if (corrects && Math.exp(gap) > tisCap) metrics.tisCapped++;
      metrics.samplerGap += Math.abs(gap);
      metrics.kl += kl.value;
    }
    return { value, dLogprobs, metrics, ...(entropy && { dEntropy: mask.map((m) => -entropyCoef * m) }) };
  };
}

/** ℓ = −A·ρ, with ρ held at a limit where following it further would pay. Unlimited, ∂ℓ/∂lp = −A·ρ = ℓ. */
function surrogate(ratio: number, advantage: number, { clipLow, clipHigh, dualClip }: GrpoConfig) {
  const held = (at: number, limit: "clipped" | "dualClipped" | null) => ({ value: -advantage * at, limit });
  if (advantage > 0 && ratio > 1 + clipHigh) return held(1 + clipHigh, "clipped");
  if (advantage < 0 && ratio < 1 - clipLow) return held(1 - clipLow, "clipped");
  if (advantage < 0 && dualClip !== null && ratio > dualClip) return held(dualClip, "dualClipped");
  return held(ratio, null);
}

/** Estimators of KL(policy ‖ reference) from d = lp − lpRef, each with its derivative in lp. */
const KL = {
  k1: (d: number) => ({ value: d, derivative: 1 }),
  k2: (d: number) => ({ value: d ** 2 / 2, derivative: d }),
  k3(d: number) {
    const value = Math.expm1(-d) + d;
    return value > MAX_K3 ? { value: MAX_K3, derivative: 0 } : { value, derivative: -Math.expm1(-d) };
  },
};

/** Whether a row can move the weights. One that cannot still counts in the averages, but costs no compute. */
export function hasGradient({ advantages }: TrainingRow, { loss, klCoef, entropyCoef }: GrpoConfig): boolean {
  return typeof loss === "function" || klCoef > 0 || entropyCoef > 0 || advantages.some((value) => value !== 0);
}

/**
 * Every way of averaging a mini-batch is Σᵢ weightᵢ·Sᵢ, where Sᵢ sums row i's tokens. This gives `loss` with those
 * weights, so the gradient is the same however the policy splits the rows up, and whichever rows it is spared.
 */
export function averaged(
  loss: Loss<TrainingRow>,
  rollouts: TrainingRow[][],
  { lossAgg, maxTokens = 1 }: GrpoConfig,
): Loss<TrainingRow> {
  const tokens = (rows: TrainingRow[]) => sum(rows.map(({ mask }) => sum(mask)));
  const all = rollouts.flat();
  const allTokens = tokens(all);
  const denominator = {
    "token-mean": () => allTokens,
    "seq-mean-token-mean": (row: TrainingRow) => all.length * tokens([row]),
    "seq-mean-token-sum": () => all.length,
    "seq-mean-token-sum-norm": () => all.length * maxTokens,
    "per-rollout-mean": (_: TrainingRow, own: TrainingRow[]) => rollouts.length * tokens(own),
  }[lossAgg];
  const weights = new Map(rollouts.flatMap((rows) => rows.map((row) => [row, 1 / denominator(row, rows)])));
  return (scores, row) => {
    const { value, dLogprobs, dEntropy, metrics } = loss(scores, row);
    const weight = weights.get(row) as number;
    const scale = (values: ArrayLike<number>) => Float64Array.from(values, (x) => weight * x);
    return { value: weight * value, dLogprobs: scale(dLogprobs), dEntropy: dEntropy && scale(dEntropy), metrics };
  };
}

const at = (values: ArrayLike<number>, index: number) => values[index] as number;

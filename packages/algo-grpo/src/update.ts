import type { AlgorithmContext, Loss, Metrics, Policy } from "@agl/types";
import { mean, shuffled } from "@agl/utils";
import { rowWeights } from "./aggregate.js";
import { hasGradient } from "./batch.js";
import type { GrpoConfig } from "./config.js";
import type { TrainingRow } from "./rows.js";

/** Takes a step's optimizer updates. Mini-batches are counted in rollouts, so more rows never mean more updates. */
export async function update(
  rollouts: TrainingRow[][],
  loss: Loss<TrainingRow>,
  { policy, random, step }: Pick<AlgorithmContext, "policy" | "random" | "step">,
  config: GrpoConfig,
): Promise<Metrics> {
  const { miniBatchRollouts = Infinity, updateEpochs, weightDecay, maxGradNorm } = config;
  const { learningRate = policy.info.learningRate } = config;
  const miniBatches = Math.max(1, Math.floor(rollouts.length / miniBatchRollouts));
  const live = (rows: TrainingRow[][]) => rows.flat().filter((row) => hasGradient(row, config));
  await attachLogprobs(live(rollouts), policy, config, miniBatches * updateEpochs);

  const updates: { loss: number; gradNorm: number; applied: boolean }[] = [];
  const totals: Metrics = {};
  for (let epoch = 0; epoch < updateEpochs; epoch++) {
    const order = miniBatches > 1 ? shuffled(rollouts, random("mini-batches", step, epoch)) : rollouts;
    for (let index = 0; index < miniBatches; index++) {
      const dealt = order.filter((_, position) => position % miniBatches === index);
      const rows = live(dealt);
      if (rows.length === 0) continue;
      const weighted = scaled(loss, rowWeights(dealt, config));
      const result = await policy.forwardBackward(rows, weighted, { entropy: config.entropyCoef > 0 });
      updates.push({ loss: result.loss, ...(await policy.optimStep({ learningRate, weightDecay, maxGradNorm })) });
      for (const [name, value] of Object.entries(result.metrics)) totals[name] = (totals[name] ?? 0) + value;
    }
  }

  const applied = updates.filter((update) => update.applied);
  const average = (key: "loss" | "gradNorm") => (applied.length > 0 ? mean(applied.map((update) => update[key])) : 0);
  return {
    "train/loss": average("loss"),
    "train/gradNorm": average("gradNorm"),
    "train/updates": applied.length,
    "train/skippedUpdates": updates.length - applied.length,
    ...(typeof config.loss === "function" ? ownMetrics(totals) : perToken(totals, config)),
  };
}

async function attachLogprobs(rows: TrainingRow[], policy: Policy, config: GrpoConfig, updates: number): Promise<void> {
  if (rows.length === 0) return;
  // With one update, the old log-probs are those handed to the loss, and need no pass of their own.
  const recomputes = config.oldLogProbs === "recompute" && updates > 1;
  const old = recomputes ? await policy.logprobs(rows, { weights: "learner" }) : [];
  const reference = config.klCoef > 0 ? await policy.logprobs(rows, { weights: "initial" }) : [];
  for (const [index, row] of rows.entries()) {
    row.oldLogprobs = config.oldLogProbs === "sampler" ? (row.samplerLogprobs ?? undefined) : old[index]?.logprobs;
    row.refLogprobs = reference[index]?.logprobs;
  }
}

function scaled(loss: Loss<TrainingRow>, weights: Map<TrainingRow, number>): Loss<TrainingRow> {
  return (scores, row) => {
    const { value, dLogprobs, dEntropy, metrics } = loss(scores, row);
    const weight = weights.get(row) as number;
    const scale = (values: ArrayLike<number>) => Float64Array.from(values, (x) => weight * x);
    return { value: weight * value, dLogprobs: scale(dLogprobs), dEntropy: dEntropy && scale(dEntropy), metrics };
  };
}

const ownMetrics = (totals: Metrics): Metrics =>
  Object.fromEntries(Object.entries(totals).map(([name, total]) => [`loss/${name}`, total]));

function perToken(totals: Metrics, { klCoef }: GrpoConfig): Metrics {
  const share = (name: string) => (totals[name] ?? 0) / (totals.tokens || 1);
  return {
    "train/clipFraction": share("clipped"),
    "train/dualClipFraction": share("dualClipped"),
    "train/tisCappedFraction": share("tisCapped"),
    "train/samplerGap": share("samplerGap"),
    ...(klCoef > 0 && { "train/kl": share("kl") }),
  };
}

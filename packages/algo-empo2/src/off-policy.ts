import { type Batch, hasGradient, type TrainingRow } from "@agl/algo-grpo";
import type { Loss, Metrics, Policy } from "@agl/types";
import { sum } from "@agl/utils";
import { labelOf } from "./episode.js";
import type { Empo2Config } from "./options.js";

/**
 * Trains what was sampled with tips under the prompt that has none:
 * ρₜ = π(yₜ | no tips) / π_old(yₜ | tips), from two passes over the same response ids.
 */
export async function removeTips(
  batch: Batch,
  policy: Pick<Policy, "logprobs">,
  config: Empo2Config,
): Promise<{ loss: Loss<TrainingRow>; metrics(): Metrics }> {
  const { offPolicyOld, lowProbMask, lowProbThreshold } = config;
  const offPolicy = batch.rollouts.filter(({ result }) => result && labelOf(result.rollout).mode === "off-policy");
  const rows = offPolicy.flatMap((rollout) => rollout.rows).filter((row) => hasGradient(row, config));
  if (rows.length === 0) return { loss: batch.loss, metrics: () => ({}) };

  // A call that found no tips has one prompt, and needs no second pass.
  const tipped = rows.filter(({ turns }) => turns[0]?.call?.requestPrompt);
  const recomputes = config.oldLogProbs === "recompute" && tipped.length > 0;
  const scores = recomputes ? await policy.logprobs(tipped, { weights: "learner" }) : [];
  const withTips = new Map<TrainingRow, ArrayLike<number> | null>();
  for (const [index, row] of tipped.entries()) {
    withTips.set(row, scores[index]?.logprobs ?? row.samplerLogprobs);
    row.prompt = row.turns[0]?.call?.requestPrompt ?? row.prompt;
  }
  const masked = new Map<TrainingRow, number>(rows.map((row) => [row, 0]));

  const loss: Loss<TrainingRow> = (current, row) => {
    if (!masked.has(row)) return batch.loss(current, row);
    const isMasked = (t: number) => lowProbMask === "token" && (current.logprobs[t] as number) < lowProbThreshold;
    masked.set(row, row.mask.filter((_, t) => isMasked(t)).length);
    // With no advantage a token has no policy term, but it keeps its KL term and its place in the average.
    const advantages = row.advantages.map((advantage, t) => (isMasked(t) ? 0 : advantage));
    const behaviour = withTips.get(row);
    if (!behaviour) return batch.loss(current, { ...row, advantages });

    const oldLogprobs = offPolicyOld === "withTips" ? behaviour : (row.oldLogprobs ?? current.logprobs);
    // The loss corrects for old − sampler. That gap must stay the one between two passes that both saw the tips.
    const shift = (t: number) => (oldLogprobs[t] as number) - (behaviour[t] as number);
    const samplerLogprobs = row.samplerLogprobs?.map((logprob, t) => logprob + shift(t)) ?? null;
    return batch.loss(current, { ...row, advantages, oldLogprobs, samplerLogprobs });
  };
  const tokens = sum(rows.map(({ mask }) => sum(mask)));
  return { loss, metrics: (): Metrics => ({ "empo2/maskedFraction": sum(masked.values()) / tokens }) };
}

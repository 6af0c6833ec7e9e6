// Reasons why the reward does not rise. They are tried in order, and the first that holds is the explanation.
import { mean } from "@agl/utils";
import { counted, decimal, percent } from "../display/format.js";
import { describeChange, type Evidence, rewardOf, riseBetween, share, tiedShare, total, valuesOf } from "./evidence.js";

const ALL_TIED = 0.9;
/** A model whose log-probs changed by less than this share has in effect stood still. */
const STILL = 0.05;
/** With this share of rewards missing, those that are left no longer speak for the tasks. */
const MANY_MISSING = 0.2;

export const validationRose = ({ best }: Evidence) => best !== null && best.low > 0;
export const trainingRose = ({ early, late }: Evidence) => riseBetween(early, late) > 2;

export function collapsed(evidence: Evidence): string | null {
  const sign = signOfCollapse(evidence);
  return sign && `Learning broke down: ${sign}. Lower \`learningRate\` tenfold, and start again.`;
}

function signOfCollapse(evidence: Evidence): string | null {
  const { steps, early, late, last: validation, trainsWeights } = evidence;
  if (!trainsWeights) return null;
  const skipped = total(steps, "train/skippedUpdates");
  if (skipped > steps.length / 10) return `${counted(skipped, "update")} had a gradient that was not finite`;

  const first = steps.slice(0, 1);
  // A fall is from an earlier stretch to the final one. Within a rise, the end is always above the mean.
  const length = Math.min(late.length, 10);
  const final = steps.slice(-length);
  const stretches = steps.slice(0, -length).map((_, start) => steps.slice(start, start + length));
  const peak = stretches.reduce((best, next) => (rewardOf(next) > rewardOf(best) ? next : best), first);
  const fall = `the training reward fell from ${decimal(rewardOf(peak))} near step ${peak[0]?.step} to ${decimal(rewardOf(final))}`;
  // The best of many stretches is high by luck, so the bar is high too.
  if (riseBetween(peak, final) < -4) return fall;

  if (tiedShare(first) < 0.75 && tiedShare(late) >= ALL_TIED) {
    if (rewardOf(late) < rewardOf(first)) return `${fall}, where nearly every group ties`;
    const [start = 0, ...later] = valuesOf(steps, "train/entropy");
    const ceiling = Math.max(...valuesOf(steps, "train/rewardMax"));
    const isShort = ceiling - rewardOf(late) > 0.2 * (ceiling - rewardOf(first));
    if (isShort && later.slice(0, 2).some((entropy) => entropy < start / 4)) {
      return `within two updates the model stopped varying its replies, and it is stuck at a reward of ${decimal(rewardOf(late))} where ${decimal(ceiling)} is possible`;
    }
  }
  const gotWorse = validation !== null && validation.high < 0 && riseBetween(early, late) < 0;
  return gotWorse ? `validation fell from ${decimal(validation.before)} to ${decimal(validation.after)}` : null;
}

/** The share of groups whose rollouts all scored the same, from the store if the algorithm does not log it. */
function tiedThroughout({ steps, groups }: Evidence): number {
  if (total(steps, "train/groups") > 0) return tiedShare(steps);
  const siblings = groups.filter((group) => group.length > 1);
  return mean(siblings.map((group) => Number(new Set(group.map(({ reward }) => reward)).size === 1)));
}

export function allTied(evidence: Evidence, outcome: "fail" | "pass"): string | null {
  const [tied, reward] = [tiedThroughout(evidence), rewardOf(evidence.steps)];
  const passes = reward > 0.5;
  if (!(tied >= ALL_TIED) || passes !== (outcome === "pass") || validationRose(evidence)) return null;
  if (passes && share(evidence.steps, "train/missing", "train/rollouts") >= MANY_MISSING) return null;
  const remedy = passes
    ? "The tasks are too easy: use harder ones, or a stricter reward."
    : "The model never finds the reward: add easier tasks, an example in the prompt or partial credit, or warm-start it with sft().";
  return `In ${percent(tied)} of groups every rollout scored the same (the mean is ${decimal(reward)}), and a tie teaches nothing. ${remedy}`;
}

export function rateTooLow(evidence: Evidence): string | null {
  const { steps, early, late, last: validation } = evidence;
  const entropyOf = (lines: typeof steps) => mean(valuesOf(lines, "train/entropy"));
  const drift = validation?.drift ?? (steps.length > 2 ? Math.abs(entropyOf(late) / entropyOf(early) - 1) : Number.NaN);
  const updates = steps.filter((line) => (line["train/gradNorm"] ?? line["train/rewardStd"] ?? 0) > 0).length;
  if (!(drift < STILL) || updates === 0 || trainingRose(evidence)) return null;
  // A model that is unsure can change its likeliest reply, and so its score, on the least of updates.
  if (validationRose(evidence) && drift > STILL / 10) return null;
  const moved = `After ${counted(updates, "update")}, the model's log-probs have changed by only ${percent(drift)}.`;
  return `${moved} Raise \`learningRate\` tenfold or more, or leave it unset: LoRA needs far more than full fine-tuning.`;
}

export function wrongRole(evidence: Evidence): string | null {
  const roles = (kind: "trainedRoles" | "otherRoles") =>
    [...new Set(evidence.groups.flat().flatMap((digest) => digest[kind]))].join(", ");
  if (!roles("otherRoles") || validationRose(evidence) || trainingRose(evidence)) return null;
  return (
    `The reward has not risen while training ${roles("trainedRoles") || "no role"}, and \`agentMatch\` leaves out ${roles("otherRoles")}. ` +
    "If the reward depends on a role that is left out, make `agentMatch` include it."
  );
}

export function overfitted(evidence: Evidence): string | null {
  const { early, late, last: validation } = evidence;
  if (!validation || validationRose(evidence) || !trainingRose(evidence)) return null;
  const rise = rewardOf(late) - rewardOf(early);
  // A validation score that kept pace, or was high from the start, is only short of tasks to prove it.
  if (validation.gain > rise / 2 || rewardOf(late) - validation.after < rise / 2) return null;
  return (
    `The training reward rose from ${decimal(rewardOf(early))} to ${decimal(rewardOf(late))}, while validation went from ` +
    `${decimal(validation.before)} to ${decimal(validation.after)}. What the model learns does not carry over: ` +
    "use more varied training tasks, and check that the validation tasks are of the same kind."
  );
}

export function withinNoise(evidence: Evidence): string | null {
  const change = evidence.best ?? evidence.last;
  if (!change || validationRose(evidence)) return null;
  return (
    `The change on ${counted(change.tasks, "validation task")} at step ${change.step} is ${describeChange(change)}, which ` +
    "shows no gain. Train for longer or validate on more tasks, and check that the reward depends on the model's reply."
  );
}

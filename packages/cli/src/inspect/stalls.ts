// Reasons why the reward does not rise. They are tried in order, and the first that holds is the explanation.
import type { MetricsLine } from "@agl/runs";
import { mean, sum } from "@agl/utils";
import { counted, decimal, percent } from "../display/format.js";
import {
  describeChange,
  type Evidence,
  rewardOf,
  riseBetween,
  share,
  thirdsOf,
  tiedShare,
  total,
  valuesOf,
} from "./evidence.js";

const ALL_TIED = 0.9;
/** A model whose log-probs changed by less than this share has in effect stood still. */
const STILL = 0.05;
/** Over fewer updates than this, the entropy of a model that learns well may not change either. */
const FEW_UPDATES = 8;
/** With this share of rewards missing, those that are left no longer speak for the tasks. */
const MANY_MISSING = 0.2;
/** A healthy run can look flat for this many steps, so an unfinished one is not judged on fewer. */
const FEW_STEPS = 10;
/** Ties are plain to see sooner: in this many groups, over at least three steps. */
const FEW_GROUPS = 24;

export const isEarly = ({ progress, steps }: Evidence) =>
  steps.length < (progress.status === "finished" ? 1 : FEW_STEPS);
export const validationRose = ({ best }: Pick<Evidence, "best">) => best !== null && best.low > 0;
export const trainingRose = ({ early, late }: Pick<Evidence, "early" | "late">) => riseBetween(early, late) > 2;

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

const TIE_REMEDIES = {
  "all-fail":
    "The model never finds the reward: add easier tasks, an example in the prompt or partial credit, give a `demonstration`, or warm-start it with sft().",
  "all-pass": "The tasks are too easy: use harder ones, or a stricter reward.",
  "all-tied":
    'Each task is always solved or never: raise `temperature`, or find those in between with `adaptiveRounds` or `taskChoice: "difficulty"`.',
};

/** Whether the ties are of failures, of successes or of both. Where that is not logged, the mean reward decides. */
function kindOfTies(steps: MetricsLine[]): keyof typeof TIE_REMEDIES {
  const right = share(steps, "train/tiedRight", "train/tiedGroups");
  if (valuesOf(steps, "train/tiedRight").length === 0) return rewardOf(steps) > 0.5 ? "all-pass" : "all-fail";
  return right >= ALL_TIED ? "all-pass" : right > 1 - ALL_TIED ? "all-tied" : "all-fail";
}

/** By its code, the finding that nearly every group ties. */
export function allTied(evidence: Evidence): Record<string, string> {
  const { steps } = evidence;
  const reward = rewardOf(steps);
  const isPlain = steps.length >= 3 && total(steps, "train/groups") >= FEW_GROUPS;
  if (Number.isNaN(reward) || (isEarly(evidence) && !isPlain) || validationRose(evidence)) return {};
  // An algorithm that imitates its successes compares nothing, so it has no ties to count.
  const passes = valuesOf(steps, "train/passAt1");
  const tied = tiedThroughout(evidence);
  if (tied === 0 && passes.length > 0 && sum(passes) + total(steps, "train/updates") === 0) {
    return { "all-fail": `No rollout has passed, so there was nothing to train on. ${TIE_REMEDIES["all-fail"]}` };
  }
  const kind = kindOfTies(steps);
  if (!(tied >= ALL_TIED)) return {};
  if (kind === "all-pass" && share(steps, "train/missing", "train/rollouts") >= MANY_MISSING) return {};
  const problem = `In ${percent(tied)} of groups every rollout scored the same (the mean is ${decimal(reward)})`;
  return { [kind]: `${problem}, and a tie teaches nothing. ${TIE_REMEDIES[kind]}` };
}

export function rateTooLow(evidence: Evidence): string | null {
  const { progress, steps, early, late, last: validation } = evidence;
  const entropyOf = (lines: typeof steps) => mean(valuesOf(lines, "train/entropy"));
  const measured = validation?.drift === undefined ? steps : steps.filter(({ step }) => step <= validation.step);
  const updates = measured.filter((line) => (line["train/gradNorm"] ?? line["train/rewardStd"] ?? 0) > 0).length;
  // The entropy is a poor measure of how far the model has moved, so it serves only for a run that ended without one.
  const trustsEntropy = progress.status === "finished" && updates >= FEW_UPDATES;
  const drift = validation?.drift ?? (trustsEntropy ? Math.abs(entropyOf(late) / entropyOf(early) - 1) : Number.NaN);
  if (isEarly({ ...evidence, steps: measured })) return null;
  if (!(drift < STILL) || updates === 0 || trainingRose(evidence)) return null;
  const gapOf = (lines: MetricsLine[]) => mean(valuesOf(lines, "distill/kl"));
  if (gapOf(late) < (1 - STILL) * gapOf(early)) return null;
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
  const { steps, last: validation } = evidence;
  if (!validation || validationRose(evidence)) return null;
  // What training has gained since the last validation, validation has had no chance to show.
  const { early, late } = thirdsOf(steps.filter(({ step }) => step <= validation.step));
  if (!trainingRose({ early, late })) return null;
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
  if (!change || validationRose(evidence) || evidence.progress.status === "running") return null;
  return (
    `The change on ${counted(change.tasks, "validation task")} at step ${change.step} is ${describeChange(change)}, which ` +
    "shows no gain. Train for longer or validate on more tasks, and check that the reward depends on the model's reply."
  );
}

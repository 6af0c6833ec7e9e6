import { isDeepStrictEqual } from "node:util";
import { mean } from "@agl/internal";
import type { RolloutResult } from "@agl/types";

/** Scores closer than this differ only by the order of addition. */
const ROUNDING = 1e-12;

/** A prompt's reward on each of some tasks. */
export type Trial = { text: string; rewards: (number | null)[] };

const known = (rewards: (number | null | undefined)[]) => rewards.filter((reward) => typeof reward === "number");

/** NaN when no rollout has a reward. */
export const scoreOf = ({ rewards }: Trial) => mean(known(rewards));

/** Null also when the model's provider refused a call for good, and the agent made a reward of that. */
export function fairReward({ reward, calls }: RolloutResult): number | null {
  const answered = calls.filter(({ outcome }) => outcome === "ok");
  const refused = calls.filter(({ error }) => error?.code === "AGL_UPSTREAM");
  return refused.every((call) => answered.some(({ request }) => isDeepStrictEqual(request, call.request)))
    ? reward
    : null;
}

/**
 * Trials on the same tasks, best first; ties keep their order, and a trial with no reward is left out. Each reward is
 * measured from its task's mean, so a prompt neither gains nor loses by which of its rollouts went missing.
 */
export function rank(trials: Trial[]): Trial[] {
  const pars = trials[0]?.rewards.map((_, task) => mean(known(trials.map(({ rewards }) => rewards[task])))) ?? [];
  const lead = ({ rewards }: Trial) =>
    mean(known(pars.map((par, task) => (rewards[task] === null ? null : Number(rewards[task]) - par))));
  return trials
    .map((trial) => ({ trial, lead: lead(trial) }))
    .filter(({ lead }) => !Number.isNaN(lead))
    .sort((a, b) => (Math.abs(a.lead - b.lead) < ROUNDING ? 0 : b.lead - a.lead))
    .map(({ trial }) => trial);
}

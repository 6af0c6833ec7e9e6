import { outageIn } from "@agl/runs";
import type { RolloutResult } from "@agl/types";
import { mean } from "@agl/utils";

/** Scores closer than this differ only by the order of addition. */
const ROUNDING = 1e-12;

/** A prompt's reward on each of some tasks, and the positions of those at which it made the agent fail. */
export type Trial = { text: string; rewards: (number | null)[]; failures?: number[] };

const known = (rewards: (number | null | undefined)[]) => rewards.filter((reward) => typeof reward === "number");

/** NaN when no rollout has a reward. */
export const scoreOf = ({ rewards }: Trial) => mean(known(rewards));

export function trialOf(text: string, results: RolloutResult[]): Trial {
  const failures = results.flatMap((result, task) =>
    result.rollout.status === "failed" && result.reward === null && !outageIn(result.calls) ? task : [],
  );
  return { text, rewards: results.map(({ reward }) => reward), failures };
}

/**
 * Trials on the same tasks, best first; ties go to fewer failures and then keep their order, and a trial with no reward
 * is left out. Each reward is measured from its task's mean, so a prompt neither gains nor loses by an outage.
 * A failure ranks as the worst reward seen, or a prompt could win by failing at every task that it would get wrong.
 */
export function rank(trials: Trial[]): Trial[] {
  const worst = known(trials.flatMap(({ rewards }) => rewards)).reduce((a, b) => Math.min(a, b), Infinity);
  const rows = trials
    .filter((trial) => !Number.isNaN(scoreOf(trial)))
    .map((trial) => {
      const failures = new Set(trial.failures);
      return {
        trial,
        failed: failures.size,
        marks: trial.rewards.map((own, task) => (failures.has(task) ? worst : own)),
      };
    });
  const pars = rows[0]?.marks.map((_, task) => mean(known(rows.map(({ marks }) => marks[task])))) ?? [];
  return rows
    .map(({ marks, ...row }) => {
      const leads = pars.map((par, task) => (marks[task] === null ? null : Number(marks[task]) - par));
      return { ...row, lead: mean(known(leads)) };
    })
    .sort((a, b) => (Math.abs(a.lead - b.lead) < ROUNDING ? a.failed - b.failed : b.lead - a.lead))
    .map(({ trial }) => trial);
}

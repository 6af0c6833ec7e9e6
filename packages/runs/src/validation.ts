// What a checkpoint keeps of a validation, and how two are compared: task by task, which cancels how hard each is.
import type { Metrics } from "@agl/types";
import { sum } from "@agl/utils";
import { z } from "zod";
import { isScore } from "./rewards.js";
import { pairedDifference, ROUNDING } from "./statistics.js";

const glimpseSchema = z.object({ prompt: z.string(), replies: z.array(z.string()), reward: z.number().nullable() });
/** A short view of one rollout, for showing a person what changed. */
export type Glimpse = z.output<typeof glimpseSchema>;

/** JSON writes what is not finite as null. */
const figure = z
  .number()
  .nullable()
  .transform((value) => value ?? Number.NaN);

export const validationSchema = z.object({
  step: z.int(),
  mean: figure,
  interval: z.tuple([figure, figure]),
  count: z.int(),
  missing: z.int(),
  metrics: z.record(z.string(), figure),
  /** Of the first tasks, in order. */
  glimpses: z.array(glimpseSchema),
});
export type Validation = z.output<typeof validationSchema>;

export const marksSchema = z.object({
  rewards: z.array(z.number().nullable()),
  /** The mean log-prob of what was sampled. */
  logprobs: z.array(z.number().nullable()),
  /** Whose scores add up to each reward, or null for a rollout that failed. The first release did not record them. */
  scorers: z.array(z.array(z.string()).nullable()).optional(),
});
/** What one validation found for each of its tasks. */
export type Marks = z.output<typeof marksSchema>;

/**
 * The first release, whose marks have no `scorers`, wrote `standIn` for each `missing` reward, and overrode the agent's
 * temperature. Only the rewards that neither can have touched still compare with today's.
 */
export function upgradeMarks(
  marks: Marks,
  { missing, standIn = 0, resampled }: { missing: number; standIn?: number; resampled: boolean },
): Marks {
  if (marks.scorers) return marks;
  const isDoubtful = (reward: number | null) => resampled || (missing > 0 && reward === standIn);
  return { ...marks, rewards: marks.rewards.map((reward) => (isDoubtful(reward) ? null : reward)) };
}

/** Each task's two rewards. One that lacks a term of the other is missing. */
function pair(before: Marks, now: Marks) {
  const rewardOf = (marks: Marks, other: Marks, task: number) => {
    const [reward, own, others] = [marks.rewards[task], marks.scorers?.[task], other.scorers?.[task]];
    return isScore(reward) && !(own && others?.some((name) => !own.includes(name))) ? reward : null;
  };
  return now.rewards
    .map((_, task) => ({ task, was: rewardOf(before, now, task), is: rewardOf(now, before, task) }))
    .filter(({ was, is }) => was !== null || is !== null);
}

/**
 * The gain is the mean change over the tasks that were scored both times.
 * `drift` = Σ|Δ log-prob| / Σ|log-prob before| says how far the model has moved, whether or not for the better.
 */
export function changeBetween(before: Marks, now: Marks): Metrics {
  // A run of the first release may have been resumed with other tasks.
  if (before.rewards.length !== now.rewards.length) return {};
  const tasks = pair(before, now).map(({ was, is }) => ({ was: [{ value: was }], is: [{ value: is }] }));
  const { paired, gain, interval } = pairedDifference(tasks);
  if (!interval) return { "val/paired": paired };

  const moves = now.logprobs.flatMap((is, task) => {
    const was = before.logprobs[task];
    return typeof was === "number" && is !== null ? { size: Math.abs(was), change: Math.abs(is - was) } : [];
  });
  const size = sum(moves.map((move) => move.size));
  return {
    "val/paired": paired,
    "val/gain": gain,
    "val/gainLow": interval[0],
    "val/gainHigh": interval[1],
    ...(size > 0 && { "val/drift": sum(moves.map((move) => move.change)) / size }),
  };
}

/**
 * Whether `now` should replace `best` as the step that ships. It gains nothing by a missing reward, which ranks as the
 * worst one seen. So does a failure of `best`, while a task that `best` answered and nobody scored is left out.
 * A tie goes to the step with fewer gaps, and then to the later.
 */
export function outranks(now: Marks, best: Marks): boolean {
  const tasks = pair(best, now);
  const worst = tasks.reduce((least, { was, is }) => Math.min(least, was ?? least, is ?? least), Infinity);
  const ranked = tasks.filter(({ task, was }) => was !== null || best.scorers?.[task] === null);
  const lead = sum(ranked.map(({ was, is }) => (is ?? worst) - (was ?? worst)));
  const gaps = (side: "was" | "is") => tasks.filter((task) => task[side] === null).length;
  return Math.abs(lead) > ROUNDING ? lead > 0 : gaps("is") <= gaps("was");
}

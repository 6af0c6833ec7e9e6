import { mean, sum } from "@agl/internal";
import type { Metrics } from "@agl/types";
import { z } from "zod";
import { gainInterval } from "./intervals.js";

export const marksSchema = z.object({ rewards: z.array(z.number()), logprobs: z.array(z.number().nullable()) });
/** Each validation task's reward, and the mean log-prob of what was sampled for it. */
export type Marks = z.output<typeof marksSchema>;

/**
 * Compares two validations task by task, which cancels out how hard each task is.
 * `drift` = Σ|Δ log-prob| / Σ|log-prob before| says how far the model has moved, whether or not for the better.
 */
export function changeBetween(before: Marks, now: Marks): Metrics {
  // A resumed run may have been given other tasks, and one task shows no spread.
  if (before.rewards.length !== now.rewards.length || now.rewards.length < 2) return {};
  const gains = now.rewards.map((reward, task) => reward - (before.rewards[task] as number));
  const [low, high] = gainInterval(gains, [...before.rewards, ...now.rewards]);
  const pairs = now.logprobs.flatMap((is, task) => {
    const was = before.logprobs[task];
    return typeof was === "number" && is !== null ? { size: Math.abs(was), change: Math.abs(is - was) } : [];
  });
  const size = sum(pairs.map((pair) => pair.size));
  return {
    "val/gain": mean(gains),
    "val/gainLow": low,
    "val/gainHigh": high,
    ...(size > 0 && { "val/drift": sum(pairs.map((pair) => pair.change)) / size }),
  };
}

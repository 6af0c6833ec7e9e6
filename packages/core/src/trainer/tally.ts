import { whyFailed } from "@agl/runs";
import { averageMetrics, overflowed, prefixed, type ScoredResult, standardDeviation } from "@agl/runs/internal";
import type { Metrics } from "@agl/types";
import { mean, sum } from "@agl/utils";

/** The little that is kept of a rollout until its step is logged. */
export interface Outcome {
  id: string;
  reward: number | null;
  scorers: ScoredResult["scorers"];
  failed: boolean;
  overflowed: boolean;
  /** The mean over the tokens that it sampled. */
  logprob: number | null;
  calls: number;
  promptTokens: number;
  completionTokens: number;
  metrics: Metrics;
}

export function outcomeOf(result: ScoredResult): Outcome {
  const { rollout, reward, scorers, calls, metrics } = result;
  const tokens = (side: "promptTokens" | "completionTokens") => sum(calls.map(({ usage }) => usage?.[side] ?? 0));
  const logprobs = calls.flatMap(({ sample }) => sample?.logprobs ?? []);
  return {
    id: rollout.id,
    reward,
    scorers,
    failed: whyFailed(result) !== undefined,
    overflowed: overflowed(result),
    logprob: logprobs.length > 0 ? mean(logprobs) : null,
    calls: calls.length,
    promptTokens: tokens("promptTokens"),
    completionTokens: tokens("completionTokens"),
    metrics,
  };
}

/** Counts and means over rollouts, named `<mode>/…`. The order in which they finished changes no digit. */
export function tally(mode: string, unordered: readonly Outcome[]): Metrics {
  if (unordered.length === 0) return {};
  const outcomes = unordered.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const total = (count: (outcome: Outcome) => number | boolean) => sum(outcomes.map(count).map(Number));
  const rewards = outcomes.flatMap(({ reward }) => reward ?? []);
  return prefixed(`${mode}/`, {
    ...averageMetrics(outcomes.map(({ reward, metrics }) => (reward === null ? metrics : { reward, ...metrics }))),
    ...(rewards.length > 0 && {
      rewardStd: standardDeviation(rewards),
      rewardMax: rewards.reduce((a, b) => Math.max(a, b)),
    }),
    rollouts: outcomes.length,
    missing: total(({ reward }) => reward === null),
    failed: total(({ failed }) => failed),
    overflowed: total(({ overflowed }) => overflowed),
    calls: total(({ calls }) => calls),
    promptTokens: total(({ promptTokens }) => promptTokens),
    completionTokens: total(({ completionTokens }) => completionTokens),
  });
}

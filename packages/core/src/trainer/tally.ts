import { sum } from "@agl/internal";
import type { Metrics } from "@agl/types";
import { averageMetrics, prefixed, type Scored } from "./results.js";

/** The little that is kept of a rollout until its step is logged. */
export interface Outcome {
  id: string;
  reward: number | null;
  failed: boolean;
  calls: number;
  promptTokens: number;
  completionTokens: number;
  metrics: Metrics;
}

export function outcomeOf({ rollout, reward, calls, metrics }: Scored): Outcome {
  const tokens = (side: "promptTokens" | "completionTokens") => sum(calls.map(({ usage }) => usage?.[side] ?? 0));
  return {
    id: rollout.id,
    reward,
    failed: rollout.status === "failed" && reward === null,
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
  return prefixed(`${mode}/`, {
    ...averageMetrics(outcomes.map(({ reward, metrics }) => (reward === null ? metrics : { reward, ...metrics }))),
    rollouts: outcomes.length,
    missing: total(({ reward }) => reward === null),
    failed: total(({ failed }) => failed),
    calls: total(({ calls }) => calls),
    promptTokens: total(({ promptTokens }) => promptTokens),
    completionTokens: total(({ completionTokens }) => completionTokens),
  });
}

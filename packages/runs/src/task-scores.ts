// What a model made of each task of a validation or a test, read from a run's store.
import type { Metrics } from "@agl/types";
import { mean, sum } from "@agl/utils";
import type { TaskScore } from "./compare.js";
import { averageMetrics } from "./metrics.js";
import type { RunReader, StoredResult } from "./reader.js";
import { passAtK } from "./statistics.js";

export interface StoredScore extends TaskScore {
  metrics: Metrics;
  /** One for each sample. */
  results: StoredResult[];
}

/** In the order of the tasks. Those whose rollouts the store no longer has are left out. */
export async function readScores(run: RunReader, step: number, split: "val" | "test" = "val"): Promise<StoredScore[]> {
  const passReward = Number(run.record.settings.passReward ?? 1);
  const scores: StoredScore[] = [];
  for (const group of await run.scored(step, split)) {
    if (!group[0]) continue;
    const results = await run.read(group);
    const rewards = results.flatMap(({ reward }) => reward ?? []);
    const passes = rewards.filter((reward) => reward >= passReward).length;
    const metrics = averageMetrics(results.map(metricsOf));
    const [n, k] = [rewards.length, results.length];
    if (k > 1 && n > 0) metrics[`pass@${k}`] = passAtK(n, passes, Math.min(n, k));
    const scorers = [...new Set(results.flatMap(({ reward, scorers }) => (reward === null ? [] : (scorers ?? []))))];
    // An `overflowReward` stands for every term.
    const terms = scorers.length > 0 ? { scorers } : {};
    scores.push({ task: group[0].input, reward: n > 0 ? mean(rewards) : null, metrics, ...terms, results });
  }
  return scores;
}

function metricsOf({ reward, metrics, calls }: StoredResult): Metrics {
  const tokens = (side: "promptTokens" | "completionTokens") => sum(calls.map(({ usage }) => usage?.[side] ?? 0));
  return {
    ...metrics,
    missing: Number(reward === null),
    calls: calls.length,
    promptTokens: tokens("promptTokens"),
    completionTokens: tokens("completionTokens"),
  };
}

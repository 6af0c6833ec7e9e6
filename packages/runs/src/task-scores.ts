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
    const metrics = { ...passRates(rewards, results.length, passReward), ...averageMetrics(results.map(metricsOf)) };
    const scorers = [...new Set(results.flatMap(({ reward, scorers }) => (reward === null ? [] : (scorers ?? []))))];
    // An `overflowReward` stands for every term.
    const terms = scorers.length > 0 ? { scorers } : {};
    scores.push({
      task: group[0].input,
      reward: rewards.length > 0 ? mean(rewards) : null,
      metrics,
      ...terms,
      results,
    });
  }
  return scores;
}

/** One task's pass@1, 2, 4 and so on up to the number of samples, from the rewards of those that have one. */
export function passRates(rewards: readonly number[], samples: number, passReward: number): Metrics {
  const rates: Metrics = {};
  const passes = rewards.filter((reward) => reward >= passReward).length;
  for (let power = 1; samples > 1 && rewards.length > 0 && power < 2 * samples; power *= 2) {
    const k = Math.min(power, samples);
    rates[`pass@${k}`] = passAtK(rewards.length, passes, Math.min(k, rewards.length));
  }
  return rates;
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

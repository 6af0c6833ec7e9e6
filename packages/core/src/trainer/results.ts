import { mean, sum } from "@agl/internal";
import {
  createSpan,
  failureOf,
  isObject,
  type Logger,
  type Metrics,
  type Rollout,
  type RolloutResult,
  readCall,
  readReward,
  readRewardParts,
  type Store,
} from "@agl/types";
import type { Settings } from "../config.js";
import { readReturned } from "../runner/reports.js";

const SCORE = "agl.score";

type Rules = Pick<Settings, "rewards" | "rewardMode" | "overflowReward" | "logger">;
type Score = { value: number; reason?: string };

/** A result with the numbers that are logged beside its reward. */
export type Scored = RolloutResult & { metrics: Metrics };

/** Reads a finished group from the store, and gives each rollout the one reward that is learned from. */
export async function scoreGroup(store: Store, task: unknown, rollouts: Rollout[], rules: Rules): Promise<Scored[]> {
  const results = await Promise.all(rollouts.map((rollout) => readResult(store, rollout, rules.rewardMode)));
  const isScorable = ({ rollout, reward }: Scored) => rollout.status === "succeeded" || reward !== null;
  if (results.some(isScorable)) {
    // Each function sees the agent's own rewards, and none of the others' scores.
    const verdicts = await Promise.all(
      Object.entries(rules.rewards).map(async ([name, { fn, weight }]) => {
        return { name, weight, scores: await callRewardFunction(name, fn, task, results, rules.logger) };
      }),
    );
    for (const [index, result] of results.entries()) {
      for (const { name, weight, scores } of isScorable(result) ? verdicts : []) {
        const score = scores[index];
        if (score) await addScore(store, result, name, weight, score);
      }
    }
  }

  // Outgrowing the context is the policy's own doing, so it is scored where any other failure is left out.
  const known = results.flatMap(({ reward }) => reward ?? []);
  const lowest = known.length > 0 ? Math.min(...known) : null;
  for (const result of results.filter(overflowed)) result.reward = rules.overflowReward ?? result.reward ?? lowest;
  return results;
}

async function readResult(store: Store, rollout: Rollout, rewardMode: Rules["rewardMode"]): Promise<Scored> {
  const stored = rollout.attempt ? await store.listSpans(rollout.id, { attemptId: rollout.attempt.attemptId }) : [];
  // A rollout that a resumed run takes over is scored afresh.
  const spans = stored.filter(({ name }) => name !== SCORE);
  const calls = spans.flatMap((span) => readCall(span) ?? []);
  const rewards = spans.flatMap((span) => readReward(span) ?? []);
  const { output, metrics } = readReturned(spans);
  const own = rewardMode === "final" ? rewards.at(-1) : rewards.length > 0 ? sum(rewards) : undefined;
  const counts = rollout.status === "succeeded" || overflowed({ rollout, calls });
  const parts = spans.map((span) => prefixed("reward/", readRewardParts(span)));
  return {
    rollout,
    spans,
    calls,
    output,
    rewards,
    reward: counts && own !== undefined && Number.isFinite(own) ? own : null,
    metrics: { ...averageMetrics(parts), ...prefixed("agent/", metrics) },
  };
}

export function overflowed({ rollout, calls }: Pick<RolloutResult, "rollout" | "calls">): boolean {
  return rollout.attempt?.status === "failed" && calls.at(-1)?.error?.code === "AGL_CONTEXT_LENGTH";
}

/** One score or null for each result. A function that misbehaves scores nothing, and never stops the run. */
async function callRewardFunction(
  name: string,
  fn: Rules["rewards"][string]["fn"],
  task: unknown,
  results: RolloutResult[],
  logger: Logger,
): Promise<(Score | null)[]> {
  try {
    const scores = await fn({ task, mode: results[0]?.rollout.mode ?? "train", results: [...results] });
    if (!Array.isArray(scores) || scores.length !== results.length) {
      throw new Error("it must return an array with one score, or null, for each of `results`.");
    }
    return scores.map((given) => {
      const score = (isObject(given) ? given : { value: typeof given === "boolean" ? Number(given) : given }) as Score;
      return Number.isFinite(score.value) ? score : null;
    });
  } catch (error) {
    logger.warn(`The reward function \`${name}\` left a group unscored: ${failureOf(error).message}`);
    return [];
  }
}

async function addScore(store: Store, result: Scored, name: string, weight: number, score: Score): Promise<void> {
  result.reward = (result.reward ?? 0) + weight * score.value;
  result.metrics[`reward/${name}`] = score.value;
  const { attempt } = result.rollout;
  if (!attempt) return;
  const span = createSpan(attempt, SCORE, {
    "agl.score.name": name,
    "agl.score.value": score.value,
    "agl.score.weight": weight,
    ...(score.reason !== undefined && { "agl.score.reason": String(score.reason) }),
  });
  result.spans.push(...(await store.appendSpans([span])));
}

export const prefixed = (prefix: string, metrics: Metrics): Metrics =>
  Object.fromEntries(Object.entries(metrics).map(([name, value]) => [prefix + name, value]));

/** The mean of each name, over the records that have it. */
export function averageMetrics(records: readonly Metrics[]): Metrics {
  const values = new Map<string, number[]>();
  for (const [name, value] of records.flatMap((record) => Object.entries(record))) {
    if (!values.get(name)?.push(value)) values.set(name, [value]);
  }
  return Object.fromEntries([...values].map(([name, list]) => [name, mean(list)]));
}

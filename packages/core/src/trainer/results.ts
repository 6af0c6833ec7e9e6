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
  type Span,
  type Store,
} from "@agl/types";
import { readRewardParts } from "@agl/types/internal";
import type { Settings } from "../config.js";
import { readReturned } from "../runner/reports.js";

const SCORE = "agl.score";

type Rules = Pick<Settings, "rewards" | "rewardMode" | "overflowReward" | "logger">;
type Score = { value: number; reason?: string };

/** A result with the numbers that are logged beside its reward. */
export type Scored = RolloutResult & { metrics: Metrics };

/** Reads a finished group from the store, and gives each rollout the one reward that is learned from. */
export async function scoreGroup(store: Store, task: unknown, rollouts: Rollout[], rules: Rules): Promise<Scored[]> {
  const results = await Promise.all(
    rollouts.map(async (rollout) => {
      // A rollout that a resumed run takes over is scored afresh.
      const spans = (await spansOf(store, rollout)).filter(({ name }) => name !== SCORE);
      return resultOf(rollout, spans, rules.rewardMode);
    }),
  );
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
  return scoreOverflows(results, rules.overflowReward);
}

/** A group as `scoreGroup` left it, from the scores that it stored. */
export async function readGroup(
  store: Store,
  rollouts: Rollout[],
  rules: Pick<Rules, "rewardMode" | "overflowReward">,
): Promise<Scored[]> {
  const read = async (rollout: Rollout) => {
    const spans = await spansOf(store, rollout);
    const result = resultOf(rollout, spans, rules.rewardMode);
    // A resumed run may have scored it twice, and the later score stands.
    const scores = spans.filter(({ name }) => name === SCORE).map(({ attributes }) => attributes);
    for (const [name, score] of new Map(scores.map((score) => [String(score["agl.score.name"]), score]))) {
      count(result, name, Number(score["agl.score.weight"]), Number(score["agl.score.value"]));
    }
    return result;
  };
  return scoreOverflows(await Promise.all(rollouts.map(read)), rules.overflowReward);
}

/** Outgrowing the context is the policy's own doing, so it is scored where any other failure is left out. */
function scoreOverflows(results: Scored[], overflowReward: number | undefined): Scored[] {
  const known = results.flatMap(({ reward }) => reward ?? []);
  const lowest = known.length > 0 ? Math.min(...known) : null;
  for (const result of results.filter(overflowed)) result.reward = overflowReward ?? result.reward ?? lowest;
  return results;
}

const spansOf = async (store: Store, { id, attempt }: Rollout) =>
  attempt ? store.listSpans(id, { attemptId: attempt.attemptId }) : [];

function resultOf(rollout: Rollout, spans: Span[], rewardMode: Rules["rewardMode"]): Scored {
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

function count(result: Scored, name: string, weight: number, value: number): void {
  result.reward = (result.reward ?? 0) + weight * value;
  result.metrics[`reward/${name}`] = value;
}

async function addScore(store: Store, result: Scored, name: string, weight: number, score: Score): Promise<void> {
  count(result, name, weight, score.value);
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

import { isVerdictSpan, verdictSpan } from "@agl/internal";
import {
  failureOf,
  isObject,
  type Logger,
  type RewardFunction,
  type Rollout,
  type RolloutResult,
  type Store,
} from "@agl/types";
import type { Settings } from "../config.js";
import { addVerdict, type Rules, resultOf, type Scored, scoreOverflows, spansOf } from "./results.js";

type Score = { value: number; reason?: string };

/** Reads a finished group from the store, and gives each rollout the one reward that is learned from. */
export async function scoreGroup(
  store: Store,
  task: unknown,
  rollouts: Rollout[],
  rules: Rules & Pick<Settings, "rewards" | "logger">,
): Promise<Scored[]> {
  const results = await Promise.all(
    rollouts.map(async (rollout) => {
      // A rollout that a resumed run takes over is scored afresh.
      const spans = (await spansOf(store, rollout)).filter((span) => !isVerdictSpan(span));
      return resultOf(rollout, spans, rules.rewardMode);
    }),
  );
  const functions = results.some(isScorable) ? Object.entries(rules.rewards) : [];
  // Each function sees the agent's own rewards, and none of the others' scores.
  const judged = await Promise.all(
    functions.map(async ([name, { fn, weight }]) => {
      return { name, weight, scores: await callRewardFunction(name, fn, task, results, rules.logger) };
    }),
  );
  for (const [index, result] of results.entries()) {
    const { attempt } = result.rollout;
    for (const { name, weight, scores } of isScorable(result) ? judged : []) {
      const score = scores[index];
      if (!score) continue;
      const verdict = { ...score, name, weight };
      addVerdict(result, verdict);
      if (attempt) result.spans.push(...(await store.appendSpans([verdictSpan(attempt, verdict)])));
    }
  }
  return scoreOverflows(results, rules.overflowReward);
}

const isScorable = ({ rollout, reward }: Scored) => rollout.status === "succeeded" || reward !== null;

/** One score or null for each result. A function that misbehaves scores nothing, and never stops the run. */
async function callRewardFunction(
  name: string,
  fn: RewardFunction<unknown>,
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

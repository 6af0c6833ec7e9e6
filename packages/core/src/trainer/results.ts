import {
  type Metrics,
  type Rollout,
  type RolloutResult,
  readCall,
  readReward,
  type Span,
  type Store,
} from "@agl/types";
import { readRewardParts } from "@agl/types/internal";
import { outageIn, readVerdicts, totalReward } from "@agl/utils";
import type { Settings } from "../config.js";
import { readReturned } from "../runner/reports.js";
import { averageMetrics, prefixed } from "./metrics.js";

export type Rules = Pick<Settings, "rewardMode" | "overflowReward">;

/** Stands beside the names of the reward functions, as one more source of scores. */
export const AGENT = "(agent)";

/** A result with the numbers that are logged beside its reward. */
export type Scored = RolloutResult & {
  metrics: Metrics;
  /** Whose scores add up to the reward. Null when the agent failed, which an outage of the model is not. */
  scorers: string[] | null;
};

/** Rollouts as `scoreGroup` left them, from the scores that it stored. */
export function readGroup(store: Store, rollouts: Rollout[], rules: Rules): Promise<Scored[]> {
  return Promise.all(rollouts.map(async (rollout) => resultOf(rollout, await spansOf(store, rollout), rules)));
}

export const spansOf = async (store: Store, { id, attempt }: Rollout) =>
  attempt ? store.listSpans(id, { attemptId: attempt.attemptId }) : [];

export function resultOf(rollout: Rollout, spans: Span[], rules: Rules): Scored {
  return withSpans({ rollout, calls: spans.flatMap((span) => readCall(span) ?? []) }, spans, rules);
}

/** Only a rollout that ran to its end has a reward. What a failed one had reported is a part of an unknown whole. */
export function withSpans(
  { rollout, calls }: Pick<RolloutResult, "rollout" | "calls">,
  spans: Span[],
  { rewardMode, overflowReward }: Rules,
): Scored {
  const rewards = spans.flatMap((span) => readReward(span) ?? []);
  const verdicts = readVerdicts(spans).flatMap(({ name, value }) => (value === null ? [] : [[name, value] as const]));
  const returned = readReturned(spans);
  const metrics = {
    ...averageMetrics(spans.map((span) => prefixed("reward/", readRewardParts(span)))),
    ...prefixed("agent/", returned.metrics),
    ...prefixed("reward/", Object.fromEntries(verdicts)),
  };
  const result = { rollout, spans, calls, output: returned.output, rewards, metrics };
  if (outageIn(calls)) return { ...result, reward: null, scorers: [] };
  if (rollout.status !== "succeeded") {
    return { ...result, reward: overflowed(result) ? (overflowReward ?? null) : null, scorers: null };
  }
  // Under `stepSum` an agent that reports nothing has a sum of 0, so its score is never absent.
  const own = rewards.length > 0 || rewardMode === "stepSum" ? [AGENT] : [];
  return { ...result, reward: totalReward(result, rewardMode), scorers: [...own, ...verdicts.map(([name]) => name)] };
}

export function overflowed({ rollout, calls }: Pick<RolloutResult, "rollout" | "calls">): boolean {
  return rollout.attempt?.status === "failed" && calls.at(-1)?.error?.code === "AGL_CONTEXT_LENGTH";
}

/** Why a rollout failed in a way that leaves nothing to learn from, if it did. */
export function lossOf({ rollout: { status, attempt }, calls, reward }: RolloutResult): string | undefined {
  if (reward !== null || status === "cancelled") return undefined;
  if (status === "failed") return attempt?.error?.message ?? `Its last attempt ended as ${attempt?.status}.`;
  const outage = outageIn(calls);
  return outage && `The agent went on without a reply that the model failed to give: ${outage.message}`;
}

import { ownReward, readVerdicts, type Verdict } from "@agl/internal";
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
import type { Settings } from "../config.js";
import { readReturned } from "../runner/reports.js";
import { averageMetrics, prefixed } from "./metrics.js";

export type Rules = Pick<Settings, "rewardMode" | "overflowReward">;

/** A result with the numbers that are logged beside its reward. */
export type Scored = RolloutResult & { metrics: Metrics };

/** A group as `scoreGroup` left it, from the scores that it stored. */
export async function readGroup(store: Store, rollouts: Rollout[], rules: Rules): Promise<Scored[]> {
  const read = async (rollout: Rollout) => {
    const spans = await spansOf(store, rollout);
    const result = resultOf(rollout, spans, rules.rewardMode);
    for (const verdict of readVerdicts(spans)) addVerdict(result, verdict);
    return result;
  };
  return scoreOverflows(await Promise.all(rollouts.map(read)), rules.overflowReward);
}

/** Outgrowing the context is the policy's own doing, so it is scored where any other failure is left out. */
export function scoreOverflows(results: Scored[], overflowReward: number | undefined): Scored[] {
  const known = results.flatMap(({ reward }) => reward ?? []);
  const lowest = known.length > 0 ? Math.min(...known) : null;
  for (const result of results.filter(overflowed)) result.reward = overflowReward ?? result.reward ?? lowest;
  return results;
}

export const spansOf = async (store: Store, { id, attempt }: Rollout) =>
  attempt ? store.listSpans(id, { attemptId: attempt.attemptId }) : [];

export function resultOf(rollout: Rollout, spans: Span[], rewardMode: Rules["rewardMode"]): Scored {
  const calls = spans.flatMap((span) => readCall(span) ?? []);
  const rewards = spans.flatMap((span) => readReward(span) ?? []);
  const { output, metrics } = readReturned(spans);
  const own = ownReward(rewards, rewardMode);
  const counts = rollout.status === "succeeded" || overflowed({ rollout, calls });
  const parts = spans.map((span) => prefixed("reward/", readRewardParts(span)));
  return {
    rollout,
    spans,
    calls,
    output,
    rewards,
    reward: counts && Number.isFinite(own) ? own : null,
    metrics: { ...averageMetrics(parts), ...prefixed("agent/", metrics) },
  };
}

export function overflowed({ rollout, calls }: Pick<RolloutResult, "rollout" | "calls">): boolean {
  return rollout.attempt?.status === "failed" && calls.at(-1)?.error?.code === "AGL_CONTEXT_LENGTH";
}

/** Whether a rollout failed in a way that leaves nothing to learn from. */
export const isLost = ({ rollout, reward }: Scored) => rollout.status === "failed" && reward === null;

export function addVerdict(result: Scored, { name, value, weight }: Verdict): void {
  result.reward = (result.reward ?? 0) + weight * value;
  result.metrics[`reward/${name}`] = value;
}

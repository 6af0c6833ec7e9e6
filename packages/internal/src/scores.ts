// How the verdicts of a config's `rewards` are stored with a rollout, and how they add up with the agent's own.
import { type AttemptRef, createSpan, type NewSpan, type Span } from "@agl/types";
import { sum } from "./numbers.js";

const NAME = "agl.score";

export interface Verdict {
  /** Of the reward function. */
  name: string;
  value: number;
  weight: number;
  reason?: string;
}

export function verdictSpan(ref: AttemptRef, { name, value, weight, reason }: Verdict): NewSpan {
  return createSpan(ref, NAME, {
    "agl.score.name": name,
    "agl.score.value": value,
    "agl.score.weight": weight,
    ...(reason !== undefined && { "agl.score.reason": String(reason) }),
  });
}

export const isVerdictSpan = ({ name }: Span) => name === NAME;

/** One for each reward function. A resumed run may have scored a rollout twice, and the later verdict stands. */
export function readVerdicts(spans: readonly Span[]): Verdict[] {
  const all = spans.filter(isVerdictSpan).map(({ attributes }) => ({
    name: String(attributes["agl.score.name"]),
    value: Number(attributes["agl.score.value"]),
    weight: Number(attributes["agl.score.weight"]),
  }));
  return [...new Map(all.map((verdict) => [verdict.name, verdict])).values()];
}

/** What the agent's own reports come to. */
export function ownReward(reported: readonly number[], rewardMode: "final" | "stepSum"): number | null {
  if (reported.length === 0) return null;
  return sum(rewardMode === "final" ? reported.slice(-1) : reported);
}

// How the verdicts of a config's `rewards` are stored with a rollout, and how they add up with the agent's own.
import { type AttemptRef, createSpan, type NewSpan, readReward, type Span } from "@agl/types";
import { sum } from "./numbers.js";

const NAME = "agl.score";

/** Within ±2⁵³, no sum or square of rewards overflows. */
export const isScore = (value: unknown): value is number =>
  typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;

export interface Verdict {
  /** Of the reward function. */
  name: string;
  /** Null when a score was due and did not come. A function that does not apply leaves no verdict at all. */
  value: number | null;
  weight: number;
  reason?: string;
}

export function verdictSpan(ref: AttemptRef, { name, value, weight, reason }: Verdict): NewSpan {
  return createSpan(ref, NAME, {
    "agl.score.name": name,
    ...(value !== null && { "agl.score.value": value }),
    "agl.score.weight": weight,
    ...(reason !== undefined && { "agl.score.reason": String(reason) }),
  });
}

export const isVerdictSpan = ({ name }: Span) => name === NAME;

/** One for each reward function. A resumed run may have scored a rollout twice, and the later verdict stands. */
export function readVerdicts(spans: readonly Span[]): Verdict[] {
  const all = spans.filter(isVerdictSpan).map(({ attributes }) => ({
    name: String(attributes["agl.score.name"]),
    value: isScore(attributes["agl.score.value"]) ? attributes["agl.score.value"] : null,
    weight: Number(attributes["agl.score.weight"]),
  }));
  return [...new Map(all.map((verdict) => [verdict.name, verdict])).values()];
}

/** The agent's own reward plus each weighted verdict. A sum that lacks one of its terms is no score, so it is null. */
export function totalReward(spans: readonly Span[], rewardMode: "final" | "stepSum"): number | null {
  const reported = spans.flatMap((span) => readReward(span) ?? []);
  const terms = [
    ...(rewardMode === "final" ? reported.slice(-1) : reported),
    ...readVerdicts(spans).map(({ value, weight }) => weight * (value ?? Number.NaN)),
  ];
  const total = sum(terms);
  return terms.length > 0 && isScore(total) ? total : null;
}

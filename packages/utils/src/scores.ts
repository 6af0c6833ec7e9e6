// How the verdicts of a config's `rewards` are stored with a rollout, and how they add up with the agent's own.
import { isDeepStrictEqual } from "node:util";
import { type AttemptRef, type Call, createSpan, type Failure, type NewSpan, readReward, type Span } from "@agl/types";
import { sum } from "./math.js";

const NAME = "agl.score";
/** Refusals that the request earned. They would come again, so an agent may score them. */
const EARNED = new Set(["AGL_INVALID_INPUT", "AGL_CONTEXT_LENGTH", "AGL_UNSUPPORTED"]);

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

/**
 * The first failure of the model, and not of a request, that no retry of that request made up for. An agent may drop
 * a call by choice, so that is the model's failure only if the agent kept asking, or was never answered at all.
 */
export function outageIn(calls: readonly Call[]): Failure | undefined {
  const isAnswered = ({ outcome }: Call) => outcome === "ok";
  const asked = (call: Call) => call.request ?? call.prompt;
  return calls.find((call, index) => {
    if (isAnswered(call) || EARNED.has(call.error?.code ?? "")) return false;
    const isSame = (other: Call) => isDeepStrictEqual(asked(other), asked(call));
    if (call.outcome === "error") return !calls.slice(index).filter(isSame).some(isAnswered);
    const tries = calls.filter(isSame);
    return !(tries.length > 1 ? tries : calls).some(isAnswered);
  })?.error;
}

/**
 * The agent's own reward plus each weighted verdict. A sum that lacks one of its terms is no score, so it is null.
 * Nor is whatever was made of a reply that never came.
 */
export function totalReward(
  { spans, calls }: { spans: readonly Span[]; calls: readonly Call[] },
  rewardMode: "final" | "stepSum",
): number | null {
  if (outageIn(calls)) return null;
  const reported = spans.flatMap((span) => readReward(span) ?? []);
  const terms = [
    ...(rewardMode === "final" ? reported.slice(-1) : reported),
    ...readVerdicts(spans).map(({ value, weight }) => weight * (value ?? Number.NaN)),
  ];
  const total = sum(terms);
  return terms.length > 0 && isScore(total) ? total : null;
}

// From a rollout's spans to the one reward that is learned from. The trainer and every reader of a run total it here.
import { inspect, isDeepStrictEqual } from "node:util";
import {
  type AttemptRef,
  type Call,
  createSpan,
  type Failure,
  failureOf,
  isObject,
  type Json,
  type Metrics,
  type NewSpan,
  type RewardFunction,
  type Rollout,
  type RolloutResult,
  readCall,
  readReward,
  type Span,
  type Store,
} from "@agl/types";
import { readRewardParts } from "@agl/types/internal";
import { imagesOf, sum, withImages } from "@agl/utils";
import { untilAborted } from "@agl/utils/internal";
import { averageMetrics, prefixed } from "./metrics.js";

/** Refusals that the request earned. They would come again, so an agent may score them. */
const EARNED = new Set(["AGL_INVALID_INPUT", "AGL_CONTEXT_LENGTH", "AGL_UNSUPPORTED"]);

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

/** Stands beside the names of the reward functions, as one more source of scores. */
const AGENT = "(agent)";
/** The longest delay that a timer takes. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Within ±2⁵³, no sum or square of rewards overflows. */
export const isScore = (value: unknown): value is number =>
  typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;

export interface RewardRules {
  rewardMode: "final" | "stepSum";
  overflowReward?: number;
}

/** A result with the numbers that are logged beside its reward. */
export type ScoredResult = RolloutResult & {
  metrics: Metrics;
  /** Whose scores add up to the reward. Null when the agent failed, which an outage of the model is not. */
  scorers: string[] | null;
};

/** reward = the agent's own + Σ weight × score, over the reward functions. It is null unless every term is known. */
export function resultOf(
  rollout: Rollout,
  spans: Span[],
  { rewardMode, overflowReward }: RewardRules,
  calls = spans.flatMap((span) => readCall(span) ?? []),
): ScoredResult {
  const rewards = spans.flatMap((span) => readReward(span) ?? []);
  const verdicts = readVerdicts(spans);
  const scores = verdicts.flatMap(({ name, value }) => (value === null ? [] : [[name, value] as const]));
  const returned = readReturned(spans);
  const metrics = {
    ...averageMetrics(spans.map((span) => prefixed("reward/", readRewardParts(span)))),
    ...prefixed("agent/", returned.metrics),
    ...prefixed("reward/", Object.fromEntries(scores)),
  };
  const result = { rollout, spans, calls, output: returned.output, rewards, metrics };

  // Whatever the agent made of a reply that never came is no score of the model.
  if (outageIn(calls)) return { ...result, reward: null, scorers: [] };
  // What a failed rollout had reported is a part of an unknown whole.
  if (rollout.status !== "succeeded") {
    return { ...result, reward: overflowed(result) ? (overflowReward ?? null) : null, scorers: null };
  }
  const terms = [
    ...(rewardMode === "final" ? rewards.slice(-1) : rewards),
    ...verdicts.map(({ value, weight }) => weight * (value ?? Number.NaN)),
  ];
  const total = sum(terms);
  // Under `stepSum` an agent that reports nothing has a sum of 0, so its score is never absent.
  const own = rewards.length > 0 || rewardMode === "stepSum" ? [AGENT] : [];
  const scorers = [...own, ...scores.map(([name]) => name)];
  return { ...result, reward: terms.length > 0 && isScore(total) ? total : null, scorers };
}

export const spansOf = async (store: Store, { id, attempt }: Rollout) =>
  attempt ? store.listSpans(id, { attemptId: attempt.attemptId }) : [];

export function overflowed({ rollout, calls }: Pick<RolloutResult, "rollout" | "calls">): boolean {
  return rollout.attempt?.status === "failed" && calls.at(-1)?.error?.code === "AGL_CONTEXT_LENGTH";
}

/** Why a rollout failed in a way that leaves nothing to learn from, if it did. */
export function whyFailed({ rollout: { status, attempt }, calls, reward }: RolloutResult): string | undefined {
  if (reward !== null || status === "cancelled") return undefined;
  if (status === "failed") return attempt?.error?.message ?? `Its last attempt ended as ${attempt?.status}.`;
  const outage = outageIn(calls);
  return outage && `The agent went on without a reply that the model failed to give: ${outage.message}`;
}

interface ScoringOptions extends RewardRules {
  rewards: Record<string, { fn: RewardFunction<unknown>; weight: number }>;
  rolloutTimeoutSeconds: number;
  warn(line: string): void;
}
type Score = Pick<Verdict, "value" | "reason">;

/**
 * Reads a finished group from the store, has the config's reward functions score it, and stores their verdicts.
 * A scorer that has nothing to say of any rollout does not apply to the task. One that fails, or that scores some
 * rollouts and not others, leaves those without a reward: counting its silence as 0 would rank them by an accident.
 */
export async function scoreGroup(
  store: Store,
  task: unknown,
  rollouts: Rollout[],
  options: ScoringOptions,
): Promise<ScoredResult[]> {
  const results = await Promise.all(
    rollouts.map(async (rollout) => {
      // A rollout that a resumed run takes over is scored afresh.
      const spans = (await spansOf(store, rollout)).filter(({ name }) => name !== VERDICT);
      return resultOf(rollout, spans, options);
    }),
  );
  const functions = Object.entries(options.rewards);
  if (functions.length === 0 || !results.some(hasSucceeded)) return results;

  // A judge may want to see what the model saw, and is given no store to ask.
  const asked = results.flatMap(({ calls }) => calls).filter(({ request }) => imagesOf(request).length > 0);
  const requests = await withImages(
    asked.map(({ request }) => request),
    store,
  );
  for (const [index, call] of asked.entries()) call.request = requests[index] ?? null;

  // Each function sees the agent's own rewards, and none of the others' scores.
  const columns = await Promise.all(
    functions.map(async ([name, { fn, weight }]) => {
      return { name, weight, scores: await callRewardFunction(name, fn, task, results, options) };
    }),
  );
  const own = results.map(({ scorers }) => (scorers?.includes(AGENT) ? { value: 0 } : null));
  const applying = [{ name: AGENT, weight: 1, scores: own }, ...columns].filter(({ scores }) =>
    results.some((result, index) => hasSucceeded(result) && scores[index]),
  );

  return Promise.all(
    results.map(async (result, index) => {
      const { attempt } = result.rollout;
      if (!attempt || !hasSucceeded(result)) return result;
      const verdicts = applying.flatMap(({ name, weight, scores }): Verdict | [] => {
        const score = scores[index];
        // The agent's own score is in the store already.
        if (score) return name === AGENT ? [] : { ...score, name, weight };
        const reason = `\`${name}\` scored other rollouts of the group, and not this one.`;
        options.warn(`A rollout has no reward: ${reason} To train on it, give it a number, such as 0.`);
        return { name, weight, value: null, reason };
      });
      if (verdicts.length === 0) return result;
      const stored = await store.appendSpans(verdicts.map((verdict) => verdictSpan(attempt, verdict)));
      return resultOf(result.rollout, [...result.spans, ...stored], options, result.calls);
    }),
  );
}

const hasSucceeded = ({ rollout, calls }: ScoredResult) => rollout.status === "succeeded" && !outageIn(calls);

/** For each result a score, whose value is null if the function misbehaved, or null if it chose to give none. */
async function callRewardFunction(
  name: string,
  fn: RewardFunction<unknown>,
  task: unknown,
  results: ScoredResult[],
  { rolloutTimeoutSeconds: limit, warn }: ScoringOptions,
): Promise<(Score | null)[]> {
  const failed = (what: string, cause: string): Score => {
    warn(`The reward function \`${name}\` left ${what} unscored: ${cause}`);
    return { value: null, reason: `\`${name}\` failed: ${cause.slice(0, 4000)}` };
  };
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(`it ran for over ${limit} s. Raise \`rolloutTimeoutSeconds\` if it needs longer.`),
    Math.min(1000 * limit, MAX_TIMER_MS),
  ).unref();
  try {
    const group = { task, mode: results[0]?.rollout.mode ?? "train", results: [...results] };
    const scores = await untilAborted(Promise.resolve(fn(group)), deadline.signal);
    if (!Array.isArray(scores) || scores.length !== results.length) {
      throw new Error("it must return an array with one score, or null, for each of `results`.");
    }
    return results.map((result, index) => {
      const given: unknown = scores[index];
      const { value, reason } = (isObject(given) ? given : { value: given }) as { value: unknown; reason?: string };
      if (given === undefined || value === null || !hasSucceeded(result)) return null;
      if (isScore(value) || typeof value === "boolean") return { value: Number(value), reason };
      const shown = inspect(given, { maxStringLength: 60, depth: 0 });
      return failed("a rollout", `it gave ${shown}, and a score is a number within ±2⁵³.`);
    });
  } catch (error) {
    const score = failed("a group", failureOf(error).message);
    return results.map(() => score);
  } finally {
    clearTimeout(timer);
  }
}

// Two kinds of span hold what is not in a reward span: a reward function's verdict, and the rest of an agent's result.

const VERDICT = "agl.score";
const RETURNED = "agl.result";

interface Verdict {
  /** Of the reward function. */
  name: string;
  /** Null when a score was due and did not come. A function that does not apply leaves no verdict at all. */
  value: number | null;
  weight: number;
  reason?: string;
}

function verdictSpan(ref: AttemptRef, { name, value, weight, reason }: Verdict): NewSpan {
  return createSpan(ref, VERDICT, {
    "agl.score.name": name,
    ...(value !== null && { "agl.score.value": value }),
    "agl.score.weight": weight,
    ...(reason !== undefined && { "agl.score.reason": String(reason) }),
  });
}

/** One for each reward function. A resumed run may have scored a rollout twice, and the later verdict stands. */
function readVerdicts(spans: readonly Span[]): Verdict[] {
  const all = spans
    .filter(({ name }) => name === VERDICT)
    .map(({ attributes }) => ({
      name: String(attributes["agl.score.name"]),
      value: isScore(attributes["agl.score.value"]) ? attributes["agl.score.value"] : null,
      weight: Number(attributes["agl.score.weight"]),
    }));
  return [...new Map(all.map((verdict) => [verdict.name, verdict])).values()];
}

export const returnedSpan = (ref: AttemptRef, returned: { output?: Json; metrics?: Metrics }) =>
  createSpan(ref, RETURNED, { "agl.result.json": JSON.stringify(returned) });

function readReturned(spans: readonly Span[]): { output: Json; metrics: Metrics } {
  const json = spans.findLast(({ name }) => name === RETURNED)?.attributes["agl.result.json"];
  return { output: null, metrics: {}, ...(typeof json === "string" && JSON.parse(json)) };
}

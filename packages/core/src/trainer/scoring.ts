import { inspect } from "node:util";
import { failureOf, isObject, type RewardFunction, type Rollout, type Store } from "@agl/types";
import { isScore, isVerdictSpan, outageIn, untilAborted, type Verdict, verdictSpan } from "@agl/utils";
import type { Settings } from "../config.js";
import { AGENT, type Rules, resultOf, type Scored, spansOf, withSpans } from "./results.js";

/** The longest delay that a timer takes. */
const MAX_TIMER_MS = 2 ** 31 - 1;

type Score = Pick<Verdict, "value" | "reason">;
type Options = Rules & Pick<Settings, "rewards" | "rolloutTimeoutSeconds"> & { warn(line: string): void };

/**
 * Reads a finished group from the store, and gives each rollout the one reward that is learned from.
 * A scorer that has nothing to say of any rollout does not apply to the task. One that fails, or that scores some
 * rollouts and not others, leaves those without a reward: counting its silence as 0 would rank them by an accident.
 */
export async function scoreGroup(
  store: Store,
  task: unknown,
  rollouts: Rollout[],
  options: Options,
): Promise<Scored[]> {
  const results = await Promise.all(
    rollouts.map(async (rollout) => {
      // A rollout that a resumed run takes over is scored afresh.
      const spans = (await spansOf(store, rollout)).filter((span) => !isVerdictSpan(span));
      return resultOf(rollout, spans, options);
    }),
  );
  const functions = Object.entries(options.rewards);
  if (functions.length === 0 || !results.some(hasSucceeded)) return results;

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
      return withSpans(result, [...result.spans, ...stored], options);
    }),
  );
}

const hasSucceeded = ({ rollout, calls }: Scored) => rollout.status === "succeeded" && !outageIn(calls);

/** For each result a score, whose value is null if the function misbehaved, or null if it chose to give none. */
async function callRewardFunction(
  name: string,
  fn: RewardFunction<unknown>,
  task: unknown,
  results: Scored[],
  { rolloutTimeoutSeconds: limit, warn }: Options,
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

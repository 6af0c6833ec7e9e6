// Scores a set of tasks, and chooses the best step by it. Training's steps sum up their rollouts here too.

import { whyFailed } from "@agl/runs";
import {
  averageMetrics,
  changeBetween,
  confidenceInterval,
  type Glimpse,
  type Marks,
  outranks,
  overflowed,
  passRates,
  prefixed,
  ROUNDING,
  type ScoredResult,
  standardDeviation,
  type TrainerState,
  upgradeMarks,
  type Validation,
} from "@agl/runs/internal";
import { AglError, type ChatMessage, type Metrics, type Resources } from "@agl/types";
import { contentText, deriveSeed, mean, sum } from "@agl/utils";
import type { Settings } from "../config.js";
import { isDefaultBest } from "./record.js";
import type { Services } from "./services.js";

/** Bounds memory, while leaving enough queued for a fleet of runners. */
const IN_FLIGHT = 1024;
const GLIMPSES = 32;
const GLIMPSE_CHARACTERS = 400;

interface ValidateOptions {
  mode: "val" | "test";
  step: number;
  /** Tells apart the validations of one step. */
  name: string;
  resources: Resources;
}

type Scoring = Validation & { marks: Marks; temperatures: Set<number | undefined> };

/** Runs each task under the published weights. A task gets the same seeds every time, which pairs the scores. */
export async function validate(
  { settings, rollouts, monitor }: Services,
  tasks: readonly unknown[],
  { mode, step, name, resources }: ValidateOptions,
): Promise<Scoring> {
  const { seed, valMissingReward, valSamples: copies, passReward, concurrency } = settings;
  const byTask: Outcome[][] = [];
  const glimpses: Glimpse[] = [];
  const temperatures = new Set<number | undefined>();
  const pending = tasks.entries();

  async function work(): Promise<void> {
    for (const [index, task] of pending) {
      const slot = { step, name: `${name}${index}`, seed: deriveSeed(seed, mode, index) };
      const results = await rollouts.launch(task, slot, { mode, resources, copies }).results;
      byTask[index] = results.map(outcomeOf);
      const calls = results.flatMap((result) => result.calls);
      for (const { outcome, sampling } of calls) if (outcome === "ok") temperatures.add(sampling.temperature);
      if (index < GLIMPSES) glimpses[index] = glimpseOf(results[0] as ScoredResult);
    }
  }
  monitor.enter("validating");
  const workers = Math.ceil(Math.max(IN_FLIGHT, concurrency) / copies);
  await Promise.all(Array.from({ length: Math.min(tasks.length, workers) }, work));

  // A task's samples are not independent, so the mean and its interval are over the tasks.
  const rewards = byTask
    .map((samples) => samples.flatMap(({ reward }) => reward ?? valMissingReward ?? []))
    .filter((samples) => samples.length > 0);
  const means = rewards.map((samples) => mean(samples));
  const [score, interval] = [mean(means), confidenceInterval(means)];
  const passes = averageMetrics(rewards.map((samples) => passRates(samples, copies, passReward)));
  const scores = { reward: score, low: interval[0], high: interval[1], ...passes };
  if (copies > 1) Object.assign(scores, { tasks: tasks.length });
  const metrics = { ...metricsOf(mode, byTask.flat()), ...(rewards.length > 0 && prefixed(`${mode}/`, scores)) };
  const missing = byTask.flat().filter(({ reward }) => reward === null).length;
  const marks = marksOf(byTask);
  return { step, mean: score, interval, count: tasks.length, missing, metrics, glimpses, marks, temperatures };
}

/** A task with a sample missing has no mark, since the others may be the lucky ones. */
function marksOf(byTask: Outcome[][]): Marks {
  const whole = (values: (number | null)[]) => (values.includes(null) ? null : mean(values as number[]));
  return {
    rewards: byTask.map((samples) => whole(samples.map(({ reward }) => reward))),
    logprobs: byTask.map((samples) => whole(samples.map(({ logprob }) => logprob))),
    scorers: byTask.map((samples) => (samples.find(({ reward }) => reward === null) ?? samples[0])?.scorers ?? null),
  };
}

/** Enters a validation in the run's state, and gives its metrics with its gains and the choice of the best step. */
export function noteValidation(
  state: TrainerState,
  scoring: Scoring,
  settings: Settings,
  isSequence: boolean,
): Metrics {
  const { marks, temperatures, ...result } = scoring;
  const { step, metrics } = result;
  if (step === 0) {
    checkBestMetric(metrics, settings);
    [state.before, state.firstMarks] = [result, marks];
  } else if (state.before && state.firstMarks) {
    const { valMissingReward: standIn, valTemperature = 0 } = settings;
    const resampled = [...temperatures].some((temperature) => temperature !== valTemperature);
    const first = upgradeMarks(state.firstMarks, { missing: state.before.missing, standIn, resampled });
    Object.assign(metrics, changeBetween(first, marks));
    const start = state.ended.length > 0 ? state.phaseMarks : first;
    for (const [name, value] of Object.entries(isSequence && start ? changeBetween(start, marks) : {})) {
      if (name.startsWith("val/gain")) metrics[name.replace("gain", "phaseGain")] = value;
      if (name === "val/drift") metrics["val/phaseDrift"] = value;
    }
  }

  [state.latest, state.latestMarks] = [result, marks];
  if (step === 0 || isBest(scoring, state, settings)) [state.best, state.bestMarks] = [result, marks];
  if (settings.earlyStopping) {
    const { plateau } = state;
    const gains = step === 0 || !plateau || lead(metrics, plateau.metrics, settings) > settings.earlyStopping.minGain;
    state.plateau = gains ? { metrics, length: 0 } : { ...plateau, length: plateau.length + 1 };
  }
  return Object.assign(metrics, { "val/bestStep": state.best?.step });
}

function isBest({ metrics, mean, missing, marks }: Scoring, { best, bestMarks }: TrainerState, settings: Settings) {
  if (!best) return true;
  if (!isDefaultBest(settings)) return lead(metrics, best.metrics, settings) >= 0;
  if (bestMarks) return outranks(marks, bestMarks);
  // A checkpoint of 0.1.0 has only its totals.
  return missing === best.missing ? mean >= best.mean : missing < best.missing;
}

/** How much better `now` is by the config's `best`. A validation that lacks the metric is worse than any that has it. */
function lead(now: Metrics, before: Metrics, { best: { metric, goal } }: Settings): number {
  const [is = Number.NaN, was = Number.NaN] = [now[metric], before[metric]];
  if (Number.isNaN(is) || Number.isNaN(was)) return Number.isNaN(is) ? -Infinity : Infinity;
  const difference = goal === "max" ? is - was : was - is;
  return Math.abs(difference) > ROUNDING ? difference : 0;
}

/** A slip in the name would otherwise have the starting model ship, at the end of the whole run. */
function checkBestMetric(metrics: Metrics, { best: { metric } }: Settings): void {
  if (metric === "val/reward" || metric in metrics) return;
  const problem = `\`best.metric\` is ${metric}, which the first validation did not give.`;
  throw new AglError("AGL_INVALID_OPTION", `${problem} Choose one of ${Object.keys(metrics).sort().join(", ")}.`);
}

function glimpseOf({ rollout, calls, reward }: ScoredResult): Glimpse {
  const question = calls[0]?.request?.messages.findLast(({ role }) => role === "user");
  const replies = calls.slice(-3).map(({ reply }) => textOf(reply));
  const clip = (text: string) => text.slice(0, GLIMPSE_CHARACTERS);
  return {
    prompt: clip(question ? contentText(question) : JSON.stringify(rollout.input)),
    replies: replies.map(clip),
    reward,
  };
}

function textOf(reply: ChatMessage | null): string {
  const calls = reply?.tool_calls?.map(({ function: call }) => `${call.name}(${call.arguments})`) ?? [];
  return [reply?.content ?? "", ...calls].join(" ").trim();
}

/** The little that is kept of a rollout until its step is logged. */
export interface Outcome {
  id: string;
  reward: number | null;
  scorers: ScoredResult["scorers"];
  failed: boolean;
  overflowed: boolean;
  /** The mean over the tokens that it sampled. */
  logprob: number | null;
  calls: number;
  promptTokens: number;
  completionTokens: number;
  metrics: Metrics;
}

export function outcomeOf(result: ScoredResult): Outcome {
  const { rollout, reward, scorers, calls, metrics } = result;
  const tokens = (side: "promptTokens" | "completionTokens") => sum(calls.map(({ usage }) => usage?.[side] ?? 0));
  const logprobs = calls.flatMap(({ sample }) => sample?.logprobs ?? []);
  return {
    id: rollout.id,
    reward,
    scorers,
    failed: whyFailed(result) !== undefined,
    overflowed: overflowed(result),
    logprob: logprobs.length > 0 ? mean(logprobs) : null,
    calls: calls.length,
    promptTokens: tokens("promptTokens"),
    completionTokens: tokens("completionTokens"),
    metrics,
  };
}

/** Counts and means over rollouts, named `<mode>/…`. The order in which they finished changes no digit. */
export function metricsOf(mode: string, unordered: readonly Outcome[]): Metrics {
  if (unordered.length === 0) return {};
  const outcomes = unordered.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const total = (count: (outcome: Outcome) => number | boolean) => sum(outcomes.map(count).map(Number));
  const rewards = outcomes.flatMap(({ reward }) => reward ?? []);
  return prefixed(`${mode}/`, {
    ...averageMetrics(outcomes.map(({ reward, metrics }) => (reward === null ? metrics : { reward, ...metrics }))),
    ...(rewards.length > 0 && {
      rewardStd: standardDeviation(rewards),
      rewardMax: rewards.reduce((a, b) => Math.max(a, b)),
    }),
    rollouts: outcomes.length,
    missing: total(({ reward }) => reward === null),
    failed: total(({ failed }) => failed),
    overflowed: total(({ overflowed }) => overflowed),
    calls: total(({ calls }) => calls),
    promptTokens: total(({ promptTokens }) => promptTokens),
    completionTokens: total(({ completionTokens }) => completionTokens),
  });
}

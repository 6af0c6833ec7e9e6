// Scores a set of tasks, and sums up rollouts as metrics, which training's steps do too.

import { whyFailed } from "@agl/runs";
import {
  averageMetrics,
  confidenceInterval,
  type Glimpse,
  type Marks,
  overflowed,
  prefixed,
  type ScoredResult,
  standardDeviation,
  type Validation,
} from "@agl/runs/internal";
import type { ChatMessage, Metrics, Resources } from "@agl/types";
import { deriveSeed, mean, sum } from "@agl/utils";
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

/** Runs each task once under the published weights. A task gets the same seed every time, which pairs the scores. */
export async function validate(
  { settings, rollouts, monitor }: Services,
  tasks: readonly unknown[],
  options: ValidateOptions,
): Promise<Validation & { marks: Marks; temperatures: Set<number | undefined> }> {
  const { mode, step, name, resources } = options;
  const { seed, valMissingReward, concurrency } = settings;
  const outcomes: Outcome[] = [];
  const glimpses: Glimpse[] = [];
  const temperatures = new Set<number | undefined>();
  const pending = tasks.entries();

  async function work(): Promise<void> {
    for (const [index, task] of pending) {
      const slot = { step, name: `${name}${index}`, seed: deriveSeed(seed, mode, index) };
      const group = rollouts.launch(task, slot, { mode, resources });
      const [result] = (await group.results) as [ScoredResult];
      outcomes[index] = outcomeOf(result);
      for (const { outcome, sampling } of result.calls) if (outcome === "ok") temperatures.add(sampling.temperature);
      if (index < GLIMPSES) glimpses[index] = glimpseOf(result);
    }
  }
  monitor.enter("validating");
  await Promise.all(Array.from({ length: Math.min(tasks.length, Math.max(IN_FLIGHT, concurrency)) }, work));

  const rewards = outcomes.flatMap(({ reward }) => reward ?? valMissingReward ?? []);
  const score = mean(rewards);
  const interval = confidenceInterval(rewards);
  const metrics = {
    ...metricsOf(mode, outcomes),
    ...(rewards.length > 0 && prefixed(`${mode}/`, { reward: score, low: interval[0], high: interval[1] })),
  };
  const missing = outcomes.filter(({ reward }) => reward === null).length;
  const marks = {
    rewards: outcomes.map(({ reward }) => reward),
    logprobs: outcomes.map(({ logprob }) => logprob),
    scorers: outcomes.map(({ scorers }) => scorers),
  };
  return { step, mean: score, interval, count: tasks.length, missing, metrics, glimpses, marks, temperatures };
}

function glimpseOf({ rollout, calls, reward }: ScoredResult): Glimpse {
  const question = calls[0]?.request?.messages.findLast(({ role }) => role === "user")?.content;
  const replies = calls.slice(-3).map(({ reply }) => textOf(reply));
  const clip = (text: string) => text.slice(0, GLIMPSE_CHARACTERS);
  return { prompt: clip(question ?? JSON.stringify(rollout.input)), replies: replies.map(clip), reward };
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

import type { Glimpse, Marks, ScoredResult, Validation } from "@agl/runs/internal";
import { confidenceInterval, prefixed } from "@agl/runs/internal";
import type { ChatMessage, Resources } from "@agl/types";
import { deriveSeed, mean } from "@agl/utils";
import type { Rig } from "./rig.js";
import { type Outcome, outcomeOf, tally } from "./tally.js";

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
  rig: Rig,
  tasks: readonly unknown[],
  options: ValidateOptions,
): Promise<Validation & { marks: Marks; temperatures: Set<number | undefined> }> {
  const { mode, step, name, resources } = options;
  const { seed, valMissingReward, concurrency } = rig.settings;
  const outcomes: Outcome[] = [];
  const glimpses: Glimpse[] = [];
  const temperatures = new Set<number | undefined>();
  const pending = tasks.entries();

  async function work(): Promise<void> {
    for (const [index, task] of pending) {
      const slot = { step, name: `${name}${index}`, seed: deriveSeed(seed, mode, index), version: rig.version() };
      const group = rig.launcher.launch(task, slot, { mode, resources });
      const [result] = (await group.results) as [ScoredResult];
      outcomes[index] = outcomeOf(result);
      for (const { outcome, sampling } of result.calls) if (outcome === "ok") temperatures.add(sampling.temperature);
      if (index < GLIMPSES) glimpses[index] = glimpseOf(result);
    }
  }
  rig.reporter.enter("validating");
  await Promise.all(Array.from({ length: Math.min(tasks.length, Math.max(IN_FLIGHT, concurrency)) }, work));

  const rewards = outcomes.flatMap(({ reward }) => reward ?? valMissingReward ?? []);
  const score = mean(rewards);
  const interval = confidenceInterval(rewards);
  const metrics = {
    ...tally(mode, outcomes),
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

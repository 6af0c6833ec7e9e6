import { setTimeout as sleep } from "node:timers/promises";
import { grpo } from "@agl/algo-grpo";
import { Trainer } from "@agl/core";
import { memoryStore } from "@agl/store-memory";
import { readCall } from "@agl/types";
import { sum } from "@agl/utils";
import { expect, onTestFinished, test } from "vitest";
import { ask, agent as lastTurn, toy } from "./support/toy.js";

/** Two turns with a tool between them. For one task in eight the tool never answers, until the rollout is cancelled. */
async function agent(task, ctx) {
  await ask(ctx.llm, "Ready?");
  if (ctx.rollout.mode === "train" && task.index % 8 === 5) await sleep(3_600_000, null, { signal: ctx.signal });
  return lastTurn(task, ctx);
}

test.each([
  ["partial", "carry", "stale"],
  ["partial", "drop", "tail"],
  ["async", "carry", "stale"],
  ["async", "drop", "tail"],
])(
  "%s with tailPolicy %s learns past stuck rollouts, and accounts for their calls",
  async (schedule, tailPolicy, cause) => {
    const [store, steps, trained] = [memoryStore(), [], []];
    onTestFinished(() => store.close());
    const advantage = (groups) => {
      trained.push(...groups.map(({ results }) => ({ results, version: steps.length })));
      return groups.map(({ results }) => results.map(({ reward }) => reward - 0.25));
    };
    const algorithm = grpo({
      steps: 6,
      tasksPerStep: 3,
      groupSize: 4,
      maxStaleness: 1,
      schedule,
      tailPolicy,
      advantage,
    });
    const onEvent = ({ type, step, metrics }) => type === "step" && step > 0 && steps.push(metrics);
    const { before, after } = await new Trainer(toy({ algorithm, store, onEvent })).fit(agent);

    expect([before.mean, after.mean]).toEqual([0, 1]);
    expect(new Set(trained.map(({ results }) => results[0].rollout.groupId)).size).toBe(18);
    for (const { results, version } of trained) {
      const versions = results.flatMap(({ calls }) => calls.map(({ sample }) => sample.version));
      expect([versions.length, version - Math.min(...versions) <= 1]).toEqual([8, true]);
    }

    const total = (prefix) =>
      sum(steps.flatMap(Object.entries).map(([name, calls]) => (name.startsWith(prefix) ? calls : 0)));
    expect(total(`calls/dropped/${cause}`)).toBeGreaterThan(0);
    expect(total("calls/captured")).toBe(total("calls/trained") + total("calls/dropped/"));
    const rollouts = (await store.listRollouts()).items.filter(({ mode }) => mode === "train");
    expect(new Set(rollouts.map(({ status }) => status))).toEqual(new Set(["succeeded", "cancelled"]));
    const spans = await Promise.all(rollouts.map(({ id }) => store.listSpans(id)));
    // A call that is under way when its rollout is cancelled may reach the store after the step has read it.
    const late = spans.flat().filter(readCall).length - total("calls/captured");
    expect(late).toBeGreaterThanOrEqual(0);
    expect(late).toBeLessThanOrEqual(rollouts.filter(({ status }) => status === "cancelled").length);
  },
);

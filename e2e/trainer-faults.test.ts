import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { grpo } from "@agl/algo-grpo";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import { AglError } from "@agl/types";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { agent, ask, questions } from "./support/toy.js";
import { altered, never, oneGroup, setUp } from "./support/trainer.js";

describe("a faulty rollout", () => {
  test.each([
    ["throws", () => Promise.reject(new Error("the tool is down")), /the tool is down/],
    ["throws a bare object", () => Promise.reject(Object.assign(Object.create(null), { status: 418 })), /418/],
    ["hangs", never, /rolloutTimeoutSeconds/],
    ["returns nonsense", () => "yes", /'yes' as its reward/],
    ["returns NaN", () => Number.NaN, /NaN as its reward/],
  ])("that %s costs only itself, even on the first task", async (_, fault, warning) => {
    const flaky = (task, ctx) => (task.index === 0 ? fault() : agent(task, ctx));
    const changes = { agent: flaky, train: questions(4), val: undefined, steps: 2, rolloutTimeoutSeconds: 2 };
    const { fit, lines, logger } = setUp(changes);
    expect((await fit()).steps).toBe(2);
    expect(lines[2]).toMatchObject({ "train/rollouts": 16, "train/failed": 4, "train/missing": 4 });
    expect(logger.warn.mock.calls.filter(([line]) => warning.test(line))).toHaveLength(1);
  });

  test("stops the run once most of them fail", async () => {
    let steps = 0;
    const failing = (task, ctx) =>
      steps >= 2 && task.index % 8 ? Promise.reject(new Error("quota")) : agent(task, ctx);
    const onEvent = ({ type, step }) => {
      if (type === "step") steps = step;
    };
    await expect(setUp({ agent: failing, steps: 50, onEvent }).fit()).rejects.toThrow(/quota/);
    expect(steps).toBeLessThan(20);
  });

  test("that reports after its timeout is not counted", async () => {
    const late = (_, { signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(1)));
    const { results } = await oneGroup({ agent: late, rolloutTimeoutSeconds: 0.2 });
    expect(results.map(({ rollout, reward }) => [rollout.attempt.status, reward])).toEqual([
      ["timeout", null],
      ["timeout", null],
    ]);
  });

  test("that outgrows the context keeps its calls and scores `overflowReward`", async () => {
    const wordy = async (_, { llm }) => (await ask(llm, "short")) + (await ask(llm, "long ".repeat(20)));
    const policy = bigramPolicy({ contextLength: 50 });
    const { results } = await oneGroup({ agent: wordy, policy, overflowReward: -1 }, 1);
    expect(results[0].reward).toBe(-1);
    expect(results[0].calls.filter(({ outcome }) => outcome === "ok")).toHaveLength(1);
  });

  test("counts as `valMissingReward` in validation, and is reported", async () => {
    const flaky = async ({ index }, { llm }) => (index < 5 ? JSON.parse("{") : ask(llm, "?").then(() => 1));
    const score = await setUp({ valMissingReward: -1 }).trainer.evaluate(flaky);
    expect(score).toMatchObject({ count: 20, missing: 5, mean: 0.5 });
  });

  test("stops the sampler when its model call never returns", async () => {
    const signals = [];
    const policy = altered(() => ({ sample: ({ signal }) => signals.push(signal) && never() }));
    const { results } = await oneGroup({ policy, rolloutTimeoutSeconds: 1 }, 1);
    expect(results[0]).toMatchObject({ reward: null, rollout: { attempt: { status: "timeout" } } });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  });

  test("is counted once, among refused requests and late results at random", async () => {
    const fates = { refused: 0, late: 0, fine: 0 };
    async function erratic(task, ctx) {
      const fate = ["refused", "late"][ctx.rollout.seed % 6] ?? "fine";
      if (ctx.rollout.id.includes("-check")) return agent(task, ctx);
      fates[fate]++;
      await ask(ctx.llm, task.question, { n: fate === "refused" ? 2 : 1 });
      if (fate === "late") await once(ctx.signal, "abort").then(() => ctx.reward(100));
      return 1;
    }
    const { fit, lines } = setUp({ agent: erratic, val: undefined, steps: 2, rolloutTimeoutSeconds: 2 });
    await fit();
    expect(Math.min(fates.refused, fates.late)).toBeGreaterThan(0);
    expect(lines.slice(1)).toMatchObject(Array(2).fill({ "train/rollouts": 16, "train/rewardMax": 1 }));
    expect(lines[1]["train/failed"] + lines[2]["train/failed"]).toBe(fates.refused + fates.late);
  });

  test("that another attempt replaced gives neither its calls nor its reward", async () => {
    const store = memoryStore();
    async function replaced(_, { llm, rollout: { attempt }, reward }) {
      await ask(llm, `attempt ${attempt.sequenceId}`);
      await reward(attempt.sequenceId);
      if (attempt.sequenceId > 1) return;
      await store.updateAttempt(attempt, { status: "unresponsive" });
      await store.wait([attempt.rolloutId]);
      return 100;
    }
    const { results } = await oneGroup({ agent: replaced, store, rewardMode: "stepSum" }, 1);
    expect(results).toMatchObject([{ reward: 2, calls: [{ request: { messages: [{ content: "attempt 2" }] } }] }]);
  });
});

describe("when every rollout outgrows the context", () => {
  const wordy = async (_, { llm }) => (await ask(llm, "short")) + (await ask(llm, "long ".repeat(20)));
  const cramped = (changes) => setUp({ agent: wordy, policy: bigramPolicy({ contextLength: 50 }), ...changes });

  test("`overflowReward` is their score, in evaluation and in training", async () => {
    const { trainer, fit } = cramped({ overflowReward: -1, steps: 1 });
    expect(await trainer.evaluate(wordy)).toMatchObject({ mean: -1, missing: 0 });
    expect((await fit()).after.mean).toBe(-1);
  });

  test("without it, an evaluation counts them as missing and says why, and training does not start", async () => {
    const { trainer, fit, logger } = cramped();
    expect(await trainer.evaluate(wordy)).toMatchObject({ mean: Number.NaN, missing: 20 });
    expect(logger.warn.mock.calls).toEqual([[expect.stringContaining("prompt is too long")]]);
    await expect(fit()).rejects.toThrow(/outgrew the context.*overflowReward/);
  });
});

describe("a run that stalls", () => {
  test.each([
    ["has no runner", { concurrency: 0 }, /while checking\. \d+ rollout\(s\) wait for a runner/],
    ["has a slow agent", { agent: never }, /while checking\. \d+ rollout\(s\) are running, such as r/],
    ["has a reward function that hangs", { rewards: { slow: never } }, /No rollout is outstanding.*a reward function/],
  ])("says so when it %s", async (_, changes, warning) => {
    const began = performance.now();
    const clock = performance.now.bind(performance);
    const spy = vi.spyOn(performance, "now").mockImplementation(() => began + 200 * (clock() - began));
    onTestFinished(() => spy.mockRestore());
    const stop = new AbortController();
    const { fit, logger } = setUp({ ...changes, rolloutTimeoutSeconds: 2.5 });
    logger.warn.mockImplementation((line) => warning.test(line) && stop.abort(new Error(line)));
    await expect(fit({ signal: stop.signal })).rejects.toThrow(/^Nothing has finished for \d+ s/);
  });

  test("on a sampler that has died ends with that error, and blames no agent", async () => {
    let samples = 0;
    const policy = altered(({ sample }) => ({
      sample: async (request) =>
        ++samples > 30 ? Promise.reject(new AglError("AGL_UNAVAILABLE", "The worker died.")) : sample(request),
    }));
    const { fit, lines } = setUp({ policy });
    await expect(fit()).rejects.toMatchObject({ code: "AGL_UNAVAILABLE", message: "The worker died." });
    expect(lines).toHaveLength(1);
  });
});

describe("a model call", () => {
  test("that comes during a publish waits for the new weights, and the wait is not held against it", async () => {
    let results = [];
    const policy = altered(({ publish }) => ({ publish: () => sleep(1500).then(publish) }));
    const algorithm = {
      name: "publishing",
      learns: false,
      async run(ctx) {
        const published = ctx.policy.publish();
        results = await ctx.launch(ctx.train[0]).results;
        await published;
      },
    };
    await setUp({ policy, algorithm, rolloutTimeoutSeconds: 1 }).fit();
    expect(results).toMatchObject([
      { rollout: { status: "succeeded" }, calls: [{ outcome: "ok", sample: { version: 1 } }] },
    ]);
  });

  test("that its client gave up on does not train, and its retry trains once", async () => {
    const hangUps = new Map();
    const policy = altered(({ sample }) => ({
      async sample(request) {
        const prompt = Buffer.from(request.prompt).toString();
        const id = [...hangUps.keys()].find((key) => prompt.endsWith(key));
        if (id === undefined) return sample(request);
        hangUps.get(id).abort();
        hangUps.delete(id);
        await once(request.signal, "abort");
        return sample({ ...request, signal: undefined });
      },
    }));
    async function impatient(_, { llm, rollout: { id, seed } }) {
      const { signal } = hangUps.set(id, new AbortController()).get(id);
      await ask(llm, id, {}, signal).catch(() => ask(llm, id));
      return seed;
    }
    const algorithm = grpo({ steps: 1, tasksPerStep: 1, groupSize: 4 });
    const { fit, lines } = setUp({ agent: impatient, policy, algorithm, val: undefined });
    await fit();
    expect(lines[1]).toMatchObject({ "calls/trained": 4, "calls/dropped/failed": 4, "train/tokens": 4 });
  });
});

test("nothing of a past step's rollouts stays in memory, however they ended", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const past = [];
  const track = (...objects) => past.push(...objects.map((object) => new WeakRef(object)));
  const faults = [never, () => JSON.parse("{"), () => "yes"];
  async function leaky(task, ctx) {
    track(ctx, ctx.signal, ctx.rollout.attempt);
    const reward = await agent(task, ctx);
    return faults[ctx.rollout.seed % 40]?.() ?? reward;
  }
  const watching = ({ results }) => {
    track(...results, ...results.flatMap(({ calls }) => calls));
    return results.map(() => 0);
  };
  let alive = Number.NaN;
  const inner = grpo({ steps: 2, tasksPerStep: 20, groupSize: 8 });
  const algorithm = {
    ...inner,
    async run(ctx) {
      await inner.run(ctx);
      await sleep(600); // The runner learns of the last timeouts at its next heartbeat.
      collectGarbage();
      alive = past.filter((ref) => ref.deref()).length;
    },
  };
  const changes = { agent: leaky, algorithm, rewards: { watching }, val: undefined, keepRollouts: 0 };
  await setUp({ ...changes, concurrency: 16, rolloutTimeoutSeconds: 1 }).fit();
  expect(past.length).toBeGreaterThan(1500);
  // Each idle connection remembers the rollout that opened it.
  expect(alive).toBeLessThan(past.length / 20);
});

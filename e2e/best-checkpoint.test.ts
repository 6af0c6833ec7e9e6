// Which step is the best, when a run stops early, which validations it keeps, and pass@k.
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { sequence } from "@agl/core";
import { findCheckpoint, RunReader, readProgress } from "@agl/runs";
import { passAtK } from "@agl/runs/internal";
import { memoryStore } from "@agl/store-memory";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { project } from "./support/agl.js";
import { agent, questions } from "./support/toy.js";
import { idle, setUp, stepOf } from "./support/trainer.js";

const folder = () => join(project(), "run");

/** A run with no model, whose validation at each step gives these rewards and turns. */
const scripted = (rewards, changes = {}, turns = []) =>
  setUp({
    agent: (_, ctx) => ({ reward: rewards[stepOf(ctx)], metrics: { turns: turns[stepOf(ctx)] ?? 1 } }),
    ...{ policy: undefined, train: [], val: [1, 2], valEvery: 1, algorithm: idle(rewards.length - 1) },
    ...changes,
  });

describe("`best`", () => {
  test.each([
    [undefined, 1],
    [{ goal: "min" }, 3],
    [{ metric: "val/agent/turns" }, 0],
    [{ metric: "val/agent/turns", goal: "min" }, 2],
  ])("as %j chooses step %i, whose checkpoint stays", async (best, step) => {
    const out = folder();
    const { fit, lines } = scripted([0.2, 0.9, 0.5, 0.1, 0.3], { best, keepCheckpoints: 1 }, [9, 5, 2, 4, 3]);
    expect([(await fit({ out })).best.step, lines[4]["val/bestStep"]]).toEqual([step, step]);
    expect(await findCheckpoint(out, { warn() {} })).toMatch(new RegExp(`step-00000${step}$`));
  });

  test("with a metric that does not exist is refused before the first step", async () => {
    const { fit, lines } = scripted([0, 1], { best: { metric: "val/turns" } });
    await expect(fit()).rejects.toThrow(/val\/turns, which.*Choose one of val\/agent\/turns/);
    expect(lines).toEqual([]);
    expect(() => scripted([0, 1], { best: { metric: "train/reward" } })).toThrow("a validation metric");
  });
});

describe("`earlyStopping`", () => {
  test.each([
    [[0.1, 0.5, 0.4, 0.6, 0.5, 0.4, 0.9], { patience: 2 }, 5],
    [[0.1, 0.5, 0.5, 0.5, 0.9, 0.9], { patience: 2 }, 3],
    [[0.1, 0.2, 0.3, 0.35, 0.4, 0.9], { patience: 2, minGain: 0.15 }, 4],
    [[0.1, 0.2, 0.3], { patience: 1 }, 2],
  ])("on %j with %j ends at step %i", async (rewards, earlyStopping, steps) => {
    expect(await scripted(rewards, { earlyStopping }).fit()).toMatchObject({ steps });
  });

  test("finishes the run and tests its best step, and a resume goes on only with more patience", async () => {
    const out = folder();
    const fit = (patience) =>
      scripted([0.1, 0.5, 0.4, 0.6, 0.7], { earlyStopping: { patience }, test: [3] }).fit({ out, resume: true });
    expect(await fit(1)).toMatchObject({ steps: 2, test: { step: 1, mean: 0.5 } });
    expect(await readProgress(out)).toMatchObject({ status: "finished", step: 2, steps: 4 });
    expect([(await fit(1)).steps, (await fit(2)).steps]).toEqual([2, 4]);
  });

  test("ends one phase, and the next has its own patience", async () => {
    const changes = { earlyStopping: { patience: 1 }, algorithm: sequence(idle(9), idle(9)) };
    const { phases } = await scripted([0.1, 0.8, 0.2, 0.3, 0.4, 0.4], changes).fit();
    expect(phases.map(({ end }) => end)).toEqual([2, 5]);
  });

  test("leaves nothing of an `async` pool running into the next phase", async () => {
    const store = memoryStore();
    const pooled = grpo({ steps: 9, tasksPerStep: 2, groupSize: 2, schedule: "async", learningRate: 0 });
    let unfinished = {};
    const next = {
      name: "next",
      async run(ctx) {
        unfinished = await store.listRollouts({ statuses: ["queuing", "preparing", "running"] });
        await ctx.endStep();
      },
    };
    const changes = { store, algorithm: sequence(pooled, next), valEvery: 1, earlyStopping: { patience: 2 } };
    const { fit, lines } = setUp({ ...changes, val: questions(2, "held out") });
    expect([(await fit()).steps, unfinished.total, lines[3]["train/rollouts"]]).toEqual([3, 0, undefined]);
    await store.close();
  });

  test("is refused without validation tasks", () =>
    expect(scripted([0, 1], { earlyStopping: { patience: 1 }, val: [] }).fit()).rejects.toThrow("Set `val`"));
});

test("pruning keeps the first, the best and the latest validation, across a resume", async () => {
  const [out, store] = [folder(), memoryStore()];
  const rewards = [0.1, 0.3, 0.9, 0.2, 0.2, 0.2, 0.2];
  for (const steps of [4, 6]) {
    await scripted(rewards, { store, keepRollouts: 2, algorithm: idle(steps) }).fit({ out, resume: true });
  }
  const run = await RunReader.open(out, store);
  const kept = await Promise.all(rewards.map(async (_, step) => (await run.scored(step)).length));
  expect(kept).toEqual([2, 0, 2, 0, 0, 2, 2]);
  await store.close();
});

describe("pass@k", () => {
  test("is the share of the subsets of k samples that hold a pass", () => {
    const subsets = (items, k) =>
      k === 0 ? [[]] : items.flatMap((item, i) => subsets(items.slice(i + 1), k - 1).map((rest) => [item, ...rest]));
    const property = fc.property(fc.array(fc.boolean(), { minLength: 1, maxLength: 8 }), fc.nat(), (passes, pick) => {
      const k = 1 + (pick % passes.length);
      const all = subsets(passes, k);
      const share = all.filter((subset) => subset.includes(true)).length / all.length;
      expect(passAtK(passes.length, passes.filter(Boolean).length, k)).toBeCloseTo(share, 12);
    });
    fc.assert(property, { seed: 1 });
  });

  test("is logged beside a mean and an interval over the tasks, for rewards of `passReward` or more", async () => {
    // Of its three samples, task n passes n.
    const agent = (n, { rollout }) => (Number(rollout.id.at(-1)) < n ? 0.5 : 0);
    const { trainer } = setUp({ policy: undefined, valSamples: 3, passReward: 0.5 });
    const { metrics, count, mean } = await trainer.evaluate(agent, { val: [0, 1, 2, 3], train: [] });
    expect([count, metrics["val/tasks"], metrics["val/rollouts"], mean]).toEqual([4, 4, 12, 0.25]);
    const rates = [1, 2, 3].map((k) => metrics[`val/pass@${k}`]);
    expect(rates).toEqual([0.5, (2 / 3 + 2) / 4, 0.75].map((rate) => expect.closeTo(rate)));
    // Student's t for three degrees of freedom is 3.182, and the tasks' means have a deviation of 0.2152.
    expect(metrics["val/high"]).toBeCloseTo(0.25 + (3.182 * 0.2152) / 2, 3);
  });

  test("of an evaluation samples at a temperature of 1, from any checkpoint", async () => {
    const out = folder();
    const { fit, trainer } = setUp({ steps: 2, val: questions(6, "held out") });
    await fit({ out });
    const { step, metrics } = await trainer.evaluate(agent, { run: join(out, "checkpoints/step-000001"), samples: 8 });
    expect(step).toBe(1);
    expect(metrics["val/pass@8"]).toBeGreaterThan(metrics["val/pass@1"]);
  });
});

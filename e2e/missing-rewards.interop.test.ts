// What is missing never counts as a score, good or bad, and a gain is claimed only on tasks scored both times.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { apo } from "@agl/algo-apo";
import { grpo } from "@agl/algo-grpo";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { AglError } from "@agl/types";
import { randomStream } from "@agl/utils";
import { listen } from "@agl/utils/http";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { agl, aglJson, project } from "./support/agl.js";
import { agent, ask, questions } from "./support/toy.js";
import { altered, idle, never, oneGroup, setUp, stepOf } from "./support/trainer.js";

const copyOf = ({ rollout }) => Number(rollout.id.split("-").at(-1));
const each = (score) => (group) => group.results.map((result) => score(result, group));
const fail = () => JSON.parse("{");
const overflow = (llm) => ask(llm, "long ".repeat(40));
const cramped = () => bigramPolicy({ contextLength: 100 });

describe("in a group", () => {
  const two = { agent: () => 2 };

  test.each([
    ["gives null for some rollouts", each((result) => (copyOf(result) ? null : -1)), [1, null]],
    ["gives NaN", each(() => Number.NaN), [null, null]],
    ["gives a number that no sum can hold", each((result) => (copyOf(result) ? -Number.MAX_VALUE : 0)), [2, null]],
    ["throws", fail, [null, null]],
    ["returns too few scores", () => [1], [null, null]],
    ["hangs", never, [null, null]],
  ])("a function that %s leaves them without a reward, and says so", async (_, penalty, expected) => {
    const rewards = { one: each(() => 0), penalty };
    const group = await oneGroup({ ...two, rewards, rolloutTimeoutSeconds: penalty === never ? 2 : 60 });
    expect(group.rewards).toEqual(expected);
    expect(group.logger.warn.mock.calls).toEqual([[expect.stringContaining("`penalty`")]]);
  });

  test("a function that gives null for every rollout does not apply to the task", async () => {
    const { rewards, logger } = await oneGroup({ ...two, rewards: { other: each(() => null), one: each(() => 1) } });
    expect([rewards, logger.warn.mock.calls]).toEqual([[3, 3], []]);
  });

  test.each([
    ["final", [null, 0]],
    ["stepSum", [1, 0]],
  ])("an agent that scores only some rollouts, under rewardMode %s", async (rewardMode, expected) => {
    const partial = (_, ctx) => (copyOf(ctx) ? -1 : null);
    const { rewards } = await oneGroup({ agent: partial, rewardMode, rewards: { one: each(() => 1) } });
    expect(rewards).toEqual(expected);
  });

  test("a rollout that outgrows the context keeps neither its siblings' reward nor its own costs so far", async () => {
    async function costly(_, ctx) {
      if (copyOf(ctx) === 1) await ctx.reward(-1);
      return copyOf(ctx) ? overflow(ctx.llm) : -5;
    }
    const { rewards } = await oneGroup({ agent: costly, policy: cramped(), rewardMode: "stepSum" }, 3);
    expect(rewards).toEqual([-5, null, null]);
  });

  test.each(["final", "stepSum"])("what an agent reports after it has returned is dropped (%s)", async (rewardMode) => {
    let stray = async () => {};
    const careless = (_, ctx) => {
      stray = () => ctx.reward(-7);
      return 1;
    };
    const hooks = { onTraceEnd: () => stray(), onRolloutEnd: () => stray() };
    const { results } = await oneGroup({ agent: careless, hooks, rewardMode }, 1);
    expect(results).toMatchObject([{ rewards: [1], reward: 1 }]);
  });
});

describe("an agent that catches the error of a model call", () => {
  /** A policy that fails with `code` whenever `isDown()`. */
  const flaky = (isDown, code = "AGL_UPSTREAM") =>
    altered(({ sample }) => ({
      sample: (request) => (isDown() ? Promise.reject(new AglError(code, "Overloaded.")) : sample(request)),
    }));
  const tryTo = (llm, text) =>
    ask(llm, text).then(
      () => 1,
      () => 0,
    );

  test.each([
    ["gives up", "AGL_UPSTREAM", ["a"], null],
    ["goes on to another question", "AGL_UPSTREAM", ["a", "b"], null],
    ["finds that the key has expired", "AGL_UNAUTHORIZED", ["a"], null],
    ["asks again", "AGL_UPSTREAM", ["a", "a"], 3],
    ["was itself at fault", "AGL_CONTEXT_LENGTH", ["a"], 2],
  ])("and %s (%s, %j) has the reward %s", async (_, code, texts, expected) => {
    let calls = 0;
    async function forgiving(_, { llm }) {
      let reward = 0;
      for (const text of texts) reward = await tryTo(llm, text);
      return reward;
    }
    const policy = flaky(() => calls++ === 0, code);
    const { rewards, logger } = await oneGroup({ agent: forgiving, policy, rewards: { two: each(() => 2) } }, 1);
    expect(rewards).toEqual([expected]);
    expect(logger.warn.mock.calls.some(([line]) => /has no reward.*Overloaded/.test(line))).toBe(expected === null);
  });

  test.each([
    ["its only call", ["slow"], null],
    ["each try of a call", ["a", "slow", "slow"], null],
    ["a call that it can do without", ["a", "slow"], 1],
  ])("after it stops waiting for %s", async (_, texts, expected) => {
    let patience: AbortController | null = null;
    const policy = altered(({ sample }) => ({
      sample(request) {
        patience?.abort();
        return patience ? never() : sample(request);
      },
    }));
    async function impatient(_, { llm }) {
      for (const text of texts) {
        patience = text === "slow" ? new AbortController() : null;
        await ask(llm, text, {}, patience?.signal).catch(() => {});
      }
      return 1;
    }
    expect((await oneGroup({ agent: impatient, policy }, 1)).rewards).toEqual([expected]);
  });

  test("shows no gain over an outage in the first validation", async () => {
    let isDown = false;
    function forgiving(_, ctx) {
      isDown = ctx.rollout.mode === "val" && stepOf(ctx) === 0;
      return tryTo(ctx.llm, "?");
    }
    const { before, after } = await setUp({ agent: forgiving, policy: flaky(() => isDown), algorithm: idle(1) }).fit();
    expect(before).toMatchObject({ missing: 20, metrics: { "val/failed": 20 } });
    expect([after.mean, after.metrics["val/paired"], after.metrics["val/gain"]]).toEqual([1, 0, undefined]);
  });
});

test("a reward or a metric too large to add up leaves a run that resumes", async () => {
  const out = join(project(), "run");
  const extreme = async (task, ctx) => ({
    reward: task.index % 4 === 1 ? -Number.MAX_VALUE : await agent(task, ctx),
    metrics: { cost: Number.MAX_VALUE },
  });
  const { fit, logger } = setUp({ agent: extreme, algorithm: idle(1) });
  expect((await fit({ out })).after).toMatchObject({ missing: 5, metrics: { "val/gain": 0 } });
  expect(logger.warn).toHaveBeenCalledWith(expect.stringContaining("within ±2⁵³"));
  expect((await setUp({ agent: extreme, algorithm: idle(2) }).fit({ out, resume: true })).steps).toBe(2);
});

describe("`agl inspect`", () => {
  async function train(changes) {
    const out = join(project(), "run");
    const store = sqliteStore(join(out, "store.sqlite"));
    const run = setUp({ algorithm: idle(1), store, ...changes });
    const summary = await run.fit({ out }).finally(() => store.close());
    return { ...run, ...summary, ...(await aglJson(".", ["inspect", out])), out };
  }
  const negative = async (task, ctx) => Number(await agent(task, ctx)) - 3;

  test.each([
    ["a penalty throws", { rewards: { penalty: each((result) => (stepOf(result) ? fail() : -1)) } }],
    ["a penalty gives null", { rewards: { penalty: each((result) => (stepOf(result) ? null : -1)) } }],
    [
      "rewards are negative and the agent throws",
      { agent: (task, ctx) => (stepOf(ctx) ? fail() : negative(task, ctx)) },
    ],
  ])("claims nothing, and the start stays the best, when in the last validation %s", async (_, changes) => {
    const { verdict, best, after } = await train(changes);
    expect(verdict).toMatch(/^Whether the model improved is unknown/);
    expect([best.step, after.metrics["val/paired"]]).toEqual([0, 0]);
  });

  test("claims nothing when only the lucky rollouts of the last validation have a reward", async () => {
    async function lucky(task, ctx) {
      await agent(task, ctx);
      const isRight = randomStream(task.index, stepOf(ctx))() < 0.3;
      return stepOf(ctx) && !isRight ? fail() : isRight;
    }
    const { verdict, findings, after } = await train({ agent: lucky, val: questions(60, "held out") });
    expect(after.metrics["val/gain"]).toBeGreaterThan(0.5);
    expect(verdict).toMatch(/^The model has not clearly improved/);
    expect(findings[0]).toMatchObject({ code: "val-missing", message: expect.stringMatching(/^At step 1, \d+ of 60/) });
  });

  test("claims a real gain in spite of a few gaps, and counts them", async () => {
    const better = async (task, ctx) =>
      task.index === 7 + stepOf(ctx) ? fail() : agent(task, ctx).then(() => stepOf(ctx));
    expect((await train({ agent: better })).verdict).toMatch(
      /improved.*by 1\.000 .*the 18 of 20 tasks scored both times/,
    );
  });

  test("calls overflows failures, and not a sign that the tasks are too easy", async () => {
    const wordy = (_, ctx) => (copyOf(ctx) < 2 ? ask(ctx.llm, "?").then(() => 1) : overflow(ctx.llm));
    const algorithm = grpo({ steps: 3, tasksPerStep: 1, groupSize: 8 });
    const { findings, lines, logger } = await train({ agent: wordy, policy: cramped(), algorithm, val: undefined });
    expect(lines[1]).toMatchObject({ "train/failed": 6, "train/overflowed": 6 });
    expect(findings).toMatchObject([
      { message: expect.stringMatching(/75%.*outgrew the context/) },
      { code: "rows-dropped" },
    ]);
    expect(logger.warn).not.toHaveBeenCalledWith(expect.stringContaining("mastered"));
  });

  test("shows a half-scored rollout as training saw it, with the cause", async () => {
    const rewards = { picky: each((result) => (copyOf(result) ? 1 : null)) };
    const { out } = await train({
      rewards,
      algorithm: grpo({ steps: 1, tasksPerStep: 1, groupSize: 3 }),
      val: undefined,
    });
    const { stdout } = await agl(".", ["inspect", out, "--step", "1"]);
    expect(stdout).toMatch(/Reward none .*`picky` scored other rollouts/s);
  });
});

test("a prompt does not become the best by failing at the tasks that it would get wrong", async () => {
  const critic = await listen(
    async () => Response.json({ choices: [{ message: { role: "assistant", content: "Be picky." } }] }),
    {},
  );
  onTestFinished(() => critic.close());
  // The first prompt gets 0.9 on every task. The rewrite gets 1 on a quarter, and makes the agent throw on the rest.
  const played = new Set();
  async function prompted({ index }, { llm, resources }) {
    await ask(llm, "?");
    played.add(resources.system);
    if (resources.system === "Answer.") return index === 1 ? 0 : 0.9;
    return index % 4 ? fail() : 1;
  }
  const { fit, lines } = setUp({
    agent: prompted,
    policy: undefined,
    llm: { baseURL: critic.url, model: "m" },
    resources: { system: "Answer." },
    val: questions(8, "held out"),
    algorithm: apo({ beamWidth: 1, branchFactor: 1, beamRounds: 1 }),
  });
  await fit();
  expect([played.size, lines[1]["apo/best"]]).toEqual([2, expect.closeTo((0.9 * 7) / 8)]);
});

test("no pattern of failures, nulls and overflows makes a model that cannot change look better", async () => {
  const fault = fc.record({
    kind: fc.constantFrom("throws", "silent", "overflows", "huge", "bonusThrows", "bonusNull", "bonusNaN", "stray"),
    step: fc.integer({ min: 0, max: 2 }),
    hits: fc.constantFrom("all", "right", "wrong", "some"),
  });
  const world = fc.record({
    seed: fc.nat(1000),
    faults: fc.array(fault, { minLength: 1, maxLength: 3 }),
    offset: fc.constantFrom(-3, 0, 2),
    weight: fc.constantFrom(-1, 0.5),
    valMissingReward: fc.constantFrom(undefined, 0),
  });
  let gaps = 0;

  const property = fc.asyncProperty(world, async ({ seed, faults, offset, weight, valMissingReward }) => {
    async function erratic(task, ctx) {
      const isRight = await agent(task, ctx);
      const hit = { all: true, right: isRight, wrong: !isRight, some: (task.index + seed) % 3 === 0 };
      const strikes = ctx.rollout.mode === "val" ? faults : [];
      const kind = strikes.find(({ step, hits }) => step === stepOf(ctx) && hit[hits])?.kind ?? null;
      if (kind === "throws") fail();
      if (kind === "overflows") await ctx.reward(5).then(() => overflow(ctx.llm));
      if (kind === "stray") void sleep(0).then(() => ctx.reward(9));
      const reward = kind === "huge" ? -Number.MAX_VALUE : Number(isRight) + offset;
      return { reward: kind === "silent" ? null : reward, output: kind };
    }
    function bonus({ output }) {
      if (output === "bonusThrows") fail();
      if (output === "bonusNull") return null;
      return output === "bonusNaN" ? Number.NaN : 1;
    }
    const { fit, lines } = setUp({
      ...{ seed, valMissingReward, agent: erratic, rewards: { bonus: { fn: each(bonus), weight } } },
      ...{ policy: cramped(), algorithm: idle(2), val: questions(8, "held out"), valEvery: 1, valTemperature: 1 },
    });
    const { best } = await fit();

    for (const line of lines.slice(1)) {
      expect(line["val/gain"] ?? 0).toBe(0);
      expect(line["val/gainLow"] ?? 0).toBeLessThanOrEqual(0);
      expect(line["val/gainHigh"] ?? 0).toBeGreaterThanOrEqual(0);
      gaps += 8 - line["val/paired"];
    }
    // A step with gaps never ships in place of one that was validated in full.
    const isWhole = (step) => !faults.some((fault) => fault.step === step);
    if ([0, 1, 2].some(isWhole)) expect(best.missing).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
  expect(gaps).toBeGreaterThan(100);
});

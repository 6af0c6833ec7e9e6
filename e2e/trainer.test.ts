import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { memoryStore } from "@agl/store-memory";
import { describe, expect, test } from "vitest";
import { project, readMetrics, withoutTimes } from "./support/agl.js";
import { agent, ask, questions } from "./support/toy.js";
import { altered, oneGroup, setUp } from "./support/trainer.js";

describe("learning", () => {
  test.each([0, 1, 2])("raises the held-out reward, with seed %i", async (seed) => {
    const { before, after } = await setUp({ seed, steps: 15, valTemperature: 1, val: questions(60, "held out") }).fit();
    expect(before.interval[1]).toBeLessThan(0.55);
    expect(after.interval[0]).toBeGreaterThan(0.75);
  });

  test("is fixed by the seed, whatever the concurrency", async () => {
    const runs = [{ concurrency: 1 }, { concurrency: 64 }, { seed: 1 }].map((changes) =>
      setUp({ steps: 3, ...changes }),
    );
    for (const { fit } of runs) await fit();
    const [one, many, other] = runs.map(({ lines }) => withoutTimes(lines));
    expect(many).toEqual(one);
    expect(other).not.toEqual(one);
  });

  test("explores even when the agent asks for temperature 0", async () => {
    const greedy = async (_, { llm }) => (await ask(llm, "?", { temperature: 0 })).codePointAt(0) ?? 0;
    const { fit, lines } = setUp({ agent: greedy, steps: 1 });
    await fit();
    expect(lines[1]["train/tiedGroups"]).toBe(0);
  });

  test("needs no tracing, and leaves the process's own endpoint alone", async () => {
    const tracer = { run: (_ref, _sink, work) => work(), span: (_name, work) => work(), close() {} };
    const endpoints = new Set([process.env.OPENAI_BASE_URL]);
    const spy = (task, ctx) => endpoints.add(process.env.OPENAI_BASE_URL) && agent(task, ctx);
    const [traced, untraced] = [setUp({ steps: 2 }), setUp({ steps: 2, tracer, agent: spy })];
    await Promise.all([traced.fit(), untraced.fit()]);
    expect(withoutTimes(untraced.lines)).toEqual(withoutTimes(traced.lines));
    expect(endpoints.size).toBe(1);
  });

  test("logs what tells a step that learns from one that ties", async () => {
    const algorithm = grpo({ steps: 1, tasksPerStep: 4, groupSize: 8, klCoef: 0.1 });
    const tying = (task, ctx) => agent(task, ctx).then(() => 1);
    const [mixed, tied] = [setUp({ algorithm }), setUp({ algorithm, agent: tying })];
    await Promise.all([mixed.fit(), tied.fit()]);
    // The first weights give every byte the same chance.
    const first = { "train/entropy": expect.closeTo(Math.log(256), 4), "train/kl": 0, "train/groups": 4 };
    expect(tied.lines[1]).toMatchObject({ ...first, "train/tiedGroups": 4, "train/gradNorm": 0 });
    expect(mixed.lines[1]).toMatchObject(first);
    expect(mixed.lines[1]["train/gradNorm"]).toBeGreaterThan(0);
  });

  test("never claims that a share may have gained more than 1", async () => {
    let trained = false;
    const improving = (task, ctx) => agent(task, ctx).then(() => trained && task.index > 0);
    const onEvent = ({ type }) => {
      trained ||= type === "step";
    };
    const { after } = await setUp({ agent: improving, steps: 1, val: questions(4, "held out"), onEvent }).fit();
    expect(after.metrics).toMatchObject({ "val/gain": 0.75, "val/gainHigh": 1 });
  });

  test("never trains on validation or test tasks, and scores the test set once", async () => {
    const seen = { train: new Set(), val: new Set(), test: [] };
    const spy = (task, ctx) => {
      const set = seen[ctx.rollout.mode];
      Array.isArray(set) ? set.push(task.index) : set.add(task.index);
      return agent(task, ctx);
    };
    const summary = await setUp({ agent: spy, steps: 10, val: 0.25, test: questions(5, "final") }).fit();
    expect(seen.val.size).toBe(10);
    expect([...seen.train].filter((index) => seen.val.has(index))).toEqual([]);
    expect(seen.test.toSorted()).toEqual([0, 1, 2, 3, 4]);
    expect(summary.test.count).toBe(5);
  });
});

describe("the preflight", () => {
  test.each([
    ["never calls the model", () => 1, /never called the model endpoint.*ctx\.llm/],
    ["always throws", () => JSON.parse("{"), /failed in all 12 rollout.*JSON/],
    ["gives no reward", async (_, { llm }) => void (await ask(llm, "?")), /gave no reward/],
    ["hides a refused call", (_, { llm }) => ask(llm, "?".repeat(40_000)).catch(() => 0), /Every model call.*context/s],
  ])("stops an agent that %s, and leaves no run behind", async (_, faulty, cause) => {
    const out = join(project(), "run");
    await expect(setUp({ agent: faulty }).fit({ out })).rejects.toMatchObject({
      code: "AGL_AGENT_NOT_WIRED",
      message: expect.stringMatching(cause),
    });
    expect(existsSync(out)).toBe(false);
  });

  test("names the roles when `agentMatch` matches none", async () => {
    const roles = async (_, { llm }) => (await ask(llm.as("writer"), "?")).length;
    const { fit } = setUp({ agent: roles, adapter: { agentMatch: "critic" } });
    await expect(fit()).rejects.toThrow(/made by: writer.*agentMatch/);
  });

  test("samples as the algorithm will", async () => {
    const settings = new Set();
    const policy = altered(({ sample }) => ({
      sample: (request) => settings.add(`${request.maxTokens} at ${request.temperature}`) && sample(request),
    }));
    const algorithm = grpo({ steps: 1, maxTokens: 2, temperature: 0.5 });
    await setUp({ policy, algorithm, val: undefined }).fit();
    expect([...settings]).toEqual(["2 at 0.5"]);
  });

  test("is not reached, nor any rollout paid for, when a hosted model is to be trained", async () => {
    const llm = { baseURL: "http://127.0.0.1:1/v1", model: "m" };
    const { fit } = setUp({ policy: undefined, llm, agent: () => expect.unreachable() });
    await expect(fit()).rejects.toThrow(/needs a model that it can train/);
  });

  test("is what a dry run reports", async () => {
    const { trainer } = setUp();
    expect((await trainer.dev(agent, { limit: 1 })).problem).toBeNull();
    expect((await trainer.dev(() => 1, { limit: 1 })).problem).toMatch(/never called/);
  });
});

describe("rewards", () => {
  test.each([
    ["final", 4],
    ["stepSum", 7],
  ])("rewardMode %s", async (rewardMode, total) => {
    const stepping = (_, ctx) => {
      ctx.reward(1);
      ctx.reward(2);
      return 4;
    };
    const { results } = await oneGroup({ agent: stepping, rewardMode }, 1);
    expect(results[0]).toMatchObject({ rewards: [1, 2, 4], reward: total });
  });

  test("functions are weighted, added to the agent's own, and logged by name", async () => {
    const answering = async (_, { llm }) => ({
      reward: 1,
      output: await ask(llm, "?").then(() => "abc"),
      metrics: { tools: 2 },
    });
    const rewards = {
      length: { fn: ({ results }) => results.map(({ output }) => output.length), weight: 0.5 },
      odd: ({ task, results }) => results.map(() => task.index % 2),
    };
    const { metrics } = await setUp({ rewards }).trainer.evaluate(answering);
    expect(metrics).toMatchObject({
      "val/reward": 3,
      "val/reward/length": 3,
      "val/reward/odd": 0.5,
      "val/agent/tools": 2,
    });
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["returns too few scores", () => [1]],
  ])("a function that %s invents no score", async (_, judge) => {
    const { rewards, logger } = await oneGroup({ agent: () => {}, rewards: { judge } });
    expect(rewards).toEqual([null, null]);
    expect(logger.warn).toHaveBeenCalledWith(expect.stringContaining("`judge` left a group unscored"));
  });
});

describe("a run folder", () => {
  test("keeps the latest checkpoints and the best, which `evaluate` and the test set then use", async () => {
    const out = join(project(), "run");
    let step = 0;
    // Validation is generous at step 2 alone.
    const peaking = async (task, ctx) =>
      Number(await agent(task, ctx)) + (ctx.rollout.mode === "val" && step === 1 ? 5 : 0);
    const onEvent = (event) => {
      if (event.type === "step") step = event.step;
    };
    const { fit, trainer } = setUp({ agent: peaking, steps: 6, valEvery: 2, test: questions(4), onEvent });
    const { best, test } = await fit({ out });
    expect([best.step, test.step]).toEqual([2, 2]);
    expect(readdirSync(join(out, "checkpoints"))).toEqual(["step-000002", "step-000005", "step-000006"]);
    expect(await trainer.evaluate(agent, { run: out })).toMatchObject({ step: 2, mean: best.mean - 5 });
  });

  test("is never overwritten, and has one writer", async () => {
    const out = join(project(), "run");
    let second: Promise<unknown> | undefined;
    const intruding = async (task, ctx) => {
      second ??= setUp().fit({ out, resume: true }).catch(String);
      await second;
      return agent(task, ctx);
    };
    await setUp({ agent: intruding, steps: 2 }).fit({ out });
    expect(await second).toMatch(/Another trainer is using/);
    await expect(setUp().fit({ out })).rejects.toThrow(/already holds a run/);
    expect(readMetrics(out)).toHaveLength(3);
  });

  test("resumes with more steps, but not with another seed", async () => {
    const [out, whole] = [join(project(), "run"), setUp({ steps: 4, valEvery: 2 })];
    await whole.fit();
    await setUp({ steps: 2, valEvery: 2 }).fit({ out });
    await expect(setUp({ seed: 9 }).fit({ out, resume: true })).rejects.toThrow(/began with seed 0/);
    await setUp({ steps: 4, valEvery: 2 }).fit({ out, resume: true });
    expect(withoutTimes(readMetrics(out))).toEqual(withoutTimes(whole.lines));
  });

  test("reuses the finished rollouts of an interrupted step", async () => {
    const [out, store, stop] = [join(project(), "run"), memoryStore(), new AbortController()];
    const played = [];
    const counting = (task, ctx) => {
      if (ctx.rollout.id.includes("-1-g") && played.push(ctx.rollout.id) === 11) stop.abort(new Error("Stop."));
      return agent(task, ctx);
    };
    const changes = { agent: counting, store, steps: 2, concurrency: 1 };
    await expect(setUp(changes).fit({ out, signal: stop.signal })).rejects.toThrow("Stop.");
    await setUp(changes).fit({ out, resume: true });
    // Ten had finished, and the eleventh runs twice.
    expect([played.length, new Set(played).size]).toEqual([17, 16]);
  });

  test("from a newer format is refused untouched", async () => {
    const out = join(project(), "run");
    await setUp({ steps: 1 }).fit({ out });
    const newer = readFileSync(join(out, "run.json"), "utf8").replace('"format": 1', '"format": 99');
    writeFileSync(join(out, "run.json"), newer);
    await expect(setUp().fit({ out, resume: true })).rejects.toThrow(/newer AGL/);
    expect(readFileSync(join(out, "run.json"), "utf8")).toBe(newer);
  });
});

test("the store holds no more than `keepRollouts` past rollouts, beside the first and the last validation", async () => {
  const store = memoryStore();
  await setUp({ store, keepRollouts: 30 }).fit();
  expect((await store.listRollouts({ limit: 0 })).total).toBe(30 + 2 * 20);
});

test("an algorithm's crash ends the run, and cancels what it had launched", async () => {
  const store = memoryStore();
  const algorithm = {
    name: "crashing",
    learns: false,
    async run(ctx) {
      await ctx.launch(ctx.train[0], { copies: 3 }).enqueued;
      throw new Error("a bug");
    },
  };
  await expect(setUp({ store, algorithm, concurrency: 0 }).fit()).rejects.toThrow("a bug");
  expect((await store.listRollouts()).items.map(({ status }) => status)).toEqual(Array(3).fill("cancelled"));
});

test.each([
  [{ valEvry: 2 }, /valEvry.*valEvery/s],
  [{ algorithm: grpo }, /algorithm.*grpo\(\)/s],
  [{ llm: { baseURL: "http://127.0.0.1:1/v1", model: "m" } }, /not both/],
])("refuses the config %o", (changes, cause) => {
  expect(() => setUp(changes)).toThrow(cause);
});

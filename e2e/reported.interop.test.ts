// What a run reports is what it ships: the same step, sampled in the same way.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sqliteStore } from "@agl/store-sqlite";
import { callSpan } from "@agl/types/internal";
import { randomStream } from "@agl/utils";
import { listen } from "@agl/utils/http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { transcriptOf } from "../packages/cli/src/inspect/transcript.js";
import { restore } from "./release/formats/fixtures.js";
import { agl, aglJson, project, readMetrics, start, toyProject } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";
import { agent, ask, questions } from "./support/toy.js";
import { altered, idle, setUp, stepOf } from "./support/trainer.js";

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

async function serve(dir, folder) {
  const [baseURL] = await start(dir, ["serve", "--run", folder, "--port", "0"]).printed(/http:\S+\/v1/);
  return { baseURL, apiKey: "none", model: "any" };
}

describe("validation samples", () => {
  const twoCalls = async (_, { llm }) => (await ask(llm, "own", { temperature: 0.3 })) + (await ask(llm, "unset")) > "";

  test.each([
    [undefined, [0.3, 0]],
    [0.8, [0.3, 0.8]],
  ])("a policy as the agent asks, or else at valTemperature %s", async (valTemperature, expected) => {
    const seen = [];
    const policy = altered(({ sample }) => ({
      sample: (request) => seen.push(request.temperature) && sample(request),
    }));
    await setUp({ policy, valTemperature }).trainer.evaluate(twoCalls, { limit: 1 });
    expect(seen).toEqual(expected);
  });

  test.each([
    [undefined, [0.3, undefined]],
    [0, [0.3, 0]],
  ])("a hosted model as the agent asks, or else at valTemperature %s", async (valTemperature, expected) => {
    const seen = [];
    const provider = await listen(async (request) => {
      seen.push((await request.json()).temperature);
      return Response.json({ choices: [{ message: { role: "assistant", content: "Yes." } }] });
    }, {});
    onTestFinished(() => provider.close());
    const llm = { baseURL: provider.url, model: "m" };
    await setUp({ policy: undefined, llm, valTemperature }).trainer.evaluate(twoCalls, { limit: 1 });
    expect(seen).toEqual(expected);
  });
});

test("a run and its exports are served as they were validated, whatever the base model asks for", async () => {
  const dir = tinyProject();
  const base = { eos_token_id: 2, do_sample: true, temperature: 0.7, top_k: 20, repetition_penalty: 1.1 };
  writeFileSync(join(dir, "model/generation_config.json"), JSON.stringify(base));
  await aglJson(dir, ["train", "--out", "run"]);
  await Promise.all([
    aglJson(dir, ["export", "--run", "run", "--out", "adapter"]),
    aglJson(dir, ["export", "--run", "run", "--out", "whole", "--merged"]),
  ]);
  expect(readJson(dir, "whole/generation_config.json")).toEqual({
    eos_token_id: expect.arrayContaining([2]),
    do_sample: false,
    temperature: 0,
  });

  for (const llm of await Promise.all(["run", "adapter", "whole"].map((folder) => serve(dir, folder)))) {
    const reply = (options) => ask(llm, "Go.", { max_tokens: 12, seed: 1, ...options });
    const [unset, greedy, own] = await Promise.all([{}, { temperature: 0 }, { temperature: 2 }].map(reply));
    expect(unset).toBe(greedy);
    expect(own).not.toBe(greedy);
  }
}, 180_000);

test.each(["onnx", "empo2"])("the %s run of 0.1.0 is served", async (run) => {
  const llm = await serve(restore("0.1.0"), run);
  const reply = (options) => ask(llm, "red", { max_tokens: 4, seed: 1, ...options });
  expect(await reply({})).toBe(await reply({ temperature: 0 }));
});

test("a run that got worse says so, and ships the starting model", async () => {
  // Training pays for the replies that validation calls wrong.
  const dir = toyProject(`{
    valTemperature: 1,
    val: questions(60, "held out"),
    agent: async (task, ctx) => (await agent(task, ctx)) === (ctx.rollout.mode === "val"),
    algorithm: grpo({ steps: 6, tasksPerStep: 4, groupSize: 16 }),
  }`);
  const { stdout } = await agl(dir, ["train", "--out", "run"]);
  expect(stdout).toMatch(/best .* at step 0.*The model got worse.*take the starting model/s);
  const [first] = readMetrics(join(dir, "run"));
  expect(await aglJson(dir, ["eval", "--run", "run"])).toMatchObject({ step: 0, mean: first["val/reward"] });
});

test("a run that stopped before it validated a trained step does not pass off its starting model", async () => {
  async function stoppedAfter(steps) {
    const out = join(project(), "run");
    const algorithm = {
      name: "crashing",
      run: (ctx) =>
        idle(steps)
          .run(ctx)
          .then(() => JSON.parse("{")),
    };
    const { fit, trainer } = setUp({ algorithm });
    await expect(fit({ out })).rejects.toThrow(/JSON/);
    return trainer.evaluate(agent, { run: out });
  }
  await expect(stoppedAfter(0)).rejects.toThrow(/never finished a step/);
  expect(await stoppedAfter(2)).toMatchObject({ step: 2 });
});

describe("the verdict", () => {
  /** A run whose validation reward is `reward(task, step)`. */
  async function train(steps, reward) {
    const out = join(project(), "run");
    const scripted = (task, ctx) => agent(task, ctx).then(() => reward(task, stepOf(ctx)));
    const summary = await setUp({ agent: scripted, algorithm: idle(steps), valEvery: 1 }).fit({ out });
    return { ...summary, ...(await aglJson(".", ["inspect", out])) };
  }

  test("and the example are about the best step, when that is not the last", async () => {
    const { verdict, example } = await train(2, ({ index }, step) => (step === 1 ? 1 + index / 100 : -step));
    expect(verdict).toMatch(/^The model improved: at step 1, its best/);
    expect(example).toMatchObject({ prompt: "held out 19 >", after: { reward: 1.19 } });
  });

  test("allows for the luck of being the best of many", async () => {
    const { verdict, best } = await train(12, ({ index }, step) => randomStream(28, index, step)());
    expect(best.metrics["val/gainLow"]).toBeGreaterThan(0);
    expect(verdict).toBe("The model has not clearly improved.");
  });

  test("finds no collapse in a reward that rose at every step", async () => {
    const out = join(project(), "run");
    const algorithm = {
      name: "rising",
      async run(ctx) {
        const spread = { "train/rewardStd": 0.01, "train/groups": 8, "train/tiedGroups": 0 };
        while (ctx.step < 20) await ctx.endStep({ "train/reward": ctx.step / 20, ...spread });
      },
    };
    await setUp({ algorithm, val: undefined, saveEvery: 100 }).fit({ out });
    expect((await aglJson(".", ["inspect", out])).findings).toEqual([]);
  });
});

describe("a run of 0.1.0 is paired, once resumed, only with scores that still compare", () => {
  const edit = (path, change) => writeFileSync(path, change(readFileSync(path, "utf8")));
  const state = "onnx/checkpoints/step-000002/trainer.json";

  test.each([
    ["as it was", state, (text) => text, 2],
    [
      "with a 0 that stood in for a gap",
      state,
      (text) => text.replace('"missing": 0', '"missing": 1').replaceAll("0.344", "0"),
      1,
    ],
    [
      "with an agent whose own temperature it overrode",
      "agent.ts",
      (text) => text.replace("max_tokens", "temperature: 1, $&"),
      0,
    ],
  ])("%s", async (_, file, change, paired) => {
    const dir = restore("0.1.0");
    edit(join(dir, file), change);
    const { after } = await aglJson(dir, ["train", "--out", "onnx", "--resume", "--set", "algorithm.steps=3"]);
    expect(after.metrics["val/paired"]).toBe(paired);
  });
});

test("`test` may not be the tasks that chose the best checkpoint", async () => {
  const val = questions(8, "held out");
  await expect(setUp({ val, test: val.toReversed() }).fit()).rejects.toThrow(/Every `test` task is also in `val`/);
  const { fit, logger } = setUp({ val, test: questions(10, "held out"), algorithm: idle(1) });
  await fit();
  expect(logger.warn).toHaveBeenCalledWith(expect.stringContaining("8 of 10 test tasks also occur in `val`"));
});

test("the diagnosis reads more rollouts than its memory could hold at once", async () => {
  const out = join(project(), "run");
  const store = sqliteStore(join(out, "store.sqlite"));
  // As stored, 0.3 MB for each rollout. Parsed, it is ten times that.
  async function long(_, { rollout }) {
    const sample = { tokens: [1], text: "", logprobs: [0], finish: "length", version: 0 };
    const tools = [{ type: "function", function: { name: "f", parameters: { enum: Array(100_000).fill({}) } } }];
    const call = { id: rollout.id, agent: null, outcome: "ok", request: { messages: [], tools }, reply: null };
    await store.appendSpans([callSpan(rollout.attempt, { ...call, sampling: {}, prompt: [1], sample })]);
    return 0;
  }
  const algorithm = {
    name: "long",
    async run(ctx) {
      for (const task of ctx.draw(12)) await ctx.launch(task, { copies: 4 }).results;
      await ctx.endStep();
    },
  };
  await setUp({ agent: long, algorithm, store, policy: undefined, val: undefined })
    .fit({ out })
    .finally(() => store.close());
  const { findings } = await aglJson(".", ["inspect", out], { env: { NODE_OPTIONS: "--max-old-space-size=96" } });
  expect(findings[0].message).toMatch(/offered tools in 48 late calls/);
});

test("a transcript does not write out each stored call to find the judges' reasons", () => {
  const get = vi.fn();
  const call = Object.defineProperty({}, "agl.call.json", { get, enumerable: true });
  const spans = [{ attributes: call }, { attributes: { "agl.score.reason": "Too curt." } }];
  const { reasons } = transcriptOf({ rollout: {}, calls: [], spans, reward: 0, metrics: {} } as never);
  expect([reasons, get.mock.calls]).toEqual([["Too curt."], []]);
});

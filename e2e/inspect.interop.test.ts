import { appendFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { randomStream } from "@agl/utils";
import { describe, expect, test } from "vitest";
import { agl, aglJson, project, readMetrics, toyProject } from "./support/agl.js";
import { agent, ask, questions, toy } from "./support/toy.js";
import { altered } from "./support/trainer.js";

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

async function train(changes = {}, out = join(project(), "run")) {
  const store = sqliteStore(join(out, "store.sqlite"));
  const config = toy({ steps: 9, valTemperature: 1, saveEvery: 100, store, logger: quiet, ...changes });
  await new Trainer(config).fit(config.agent, { out }).finally(() => store.close());
  return out;
}

const diagnose = async (changes) => aglJson(".", ["inspect", await train(changes)]);
const options = (changes) => ({ algorithm: grpo({ steps: 9, tasksPerStep: 4, groupSize: 4, ...changes }) });
const coin = ({ rollout }) => randomStream(rollout.seed, rollout.id.split("-")[1])() < 0.5;
/** Lets the reply run to its end token, so that nothing is cut. */
const WHOLE = { max_tokens: 5000 };

describe("names the cause, and no other", () => {
  const tools = [{ type: "function", function: { name: "look", parameters: {} } }];
  const byte = async (llm, question) => (await ask(llm, question)).codePointAt(0) ?? 0;

  test.each([
    ["all-fail", { steps: 3, agent: (_, { llm }) => ask(llm, "?", WHOLE).then(() => 0) }, [], /easier tasks/],
    ["all-pass", { steps: 3, agent: (_, { llm }) => ask(llm, "?").then(() => 1) }, [], /harder/],
    [
      "length",
      { steps: 3, agent: async (_, { llm }) => (await ask(llm, "?", { max_tokens: 3 })).length > 5 },
      ["all-fail"],
      /cut off.*max_tokens/,
    ],
    [
      "tool-parse",
      { steps: 3, agent: (_, { llm }) => ask(llm, "?", { tools, ...WHOLE }).then(() => 0) },
      ["all-fail"],
      /no reply parsed as a tool call/,
    ],
    [
      "tool-parse",
      {
        policy: altered(() => ({ parseReply: async () => ({ role: "assistant", content: '<tool_call>{"name": ' }) })),
        agent: (_, { llm }) => ask(llm, "?", { tools, ...WHOLE }).then(() => 0),
        steps: 3,
      },
      ["all-fail"],
      /16 of 16 late tool calls did not parse/,
    ],
    [
      "agent-throws",
      { agent: (task, ctx) => (task.index % 5 ? agent(task, ctx) : Promise.reject(new Error(`No row ${task.index}`))) },
      [],
      /\d+ × No row \d+/,
    ],
    [
      "rows-dropped",
      {
        ...options({ maxPromptTokens: 40, tasksPerStep: 8 }),
        train: questions(40).map((task) =>
          task.index % 3 ? task : { question: "padding ".repeat(9) + task.question },
        ),
      },
      [],
      /promptTooLong.*maxPromptTokens/,
    ],
    [
      "wrong-role",
      {
        adapter: { agentMatch: /GREETER/i },
        agent: (task, { llm }) => ask(llm.as("greeter"), "Hi!").then(() => agent(task, { llm: llm.as("solver") })),
      },
      [],
      /training greeter.*leaves out solver/,
    ],
    ["lr-low", options({ learningRate: 1e-5 }), [], /Raise `learningRate`/],
    ["lr-low", { policy: bigramPolicy({ learningRate: 1e-4 }), valTemperature: 0 }, [], /Raise `learningRate`/],
    ["lr-low", { ...options({ learningRate: 1e-5 }), val: undefined }, [], /Raise `learningRate`/],
    [
      // Only one byte in eight earns the full reward, and the first update locks in whatever it has seen.
      "collapse",
      {
        ...options({ learningRate: 1000, tasksPerStep: 16, groupSize: 2 }),
        train: [..."abcdefghijklmnop"].map((question) => ({ question })),
        val: [..."abcdefghijklmnop"].map((letter) => ({ question: `held out ${letter}` })),
        agent: async ({ question }, { llm }) => ((await byte(llm, question)) % 8) / 7,
      },
      [],
      /Lower `learningRate`/,
    ],
    [
      "overfit",
      { val: questions(30).map(({ question }) => ({ question: `${question}?` })) },
      [],
      /training reward rose.*more varied/,
    ],
    ["noise", { agent: (_, ctx) => ask(ctx.llm, "?").then(() => coin(ctx)) }, [], /paired by task/],
  ])("%s", async (code, changes, consequences, evidence) => {
    const { findings } = await diagnose(changes);
    expect(findings.map((finding) => finding.code)).toEqual([code, ...consequences]);
    expect(findings[0].message).toMatch(evidence);
  });
});

test.each([0, 1, 2, 3, 4])("finds nothing wrong with a healthy run, seed %i", async (seed) => {
  expect(await diagnose({ seed })).toEqual({ verdict: expect.stringMatching(/^The model improved/), findings: [] });
});

test("`train` ends with the diagnosis", async () => {
  const { stdout } = await agl(toyProject("{ steps: 2 }"), ["train", "--set", "algorithm.learningRate=1e-9"]);
  expect(stdout).toMatch(/\[lr-low\].*Saved in/s);
});

test("shows and dumps transcripts with the rewards that training saw", async () => {
  const twoRoles = (task, { llm }) => ask(llm.as("greeter"), "Hi!").then(() => agent(task, { llm: llm.as("solver") }));
  const kind = ({ results }) => results.map((_, copy) => ({ value: copy, reason: `It came in place ${copy}.` }));
  const rewards = { kind: { fn: kind, weight: 0.25 } };
  const run = await train({ steps: 3, agent: twoRoles, adapter: { agentMatch: "solver" }, rewards });

  const { stdout } = await agl(".", ["inspect", run, "--step", "2"]);
  expect(stdout).toMatch(/^Step 2, group 1 of 4/);
  expect(stdout.match(/^ {2}user +Hi!$/gm)).toHaveLength(1);
  expect(stdout.match(/^ {2}solver +«[^»]*»+ {2}\(1 trained token/gm)).toHaveLength(4);
  expect(stdout).toMatch(/greeter .*\(1 untrained token.*reason +It came in place 3\./s);

  const dumped = (await agl(".", ["inspect", run, "--jsonl"])).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(dumped).toHaveLength(20 + 3 * 16);
  for (const { step, "train/reward": logged } of readMetrics(run).slice(1)) {
    const total = dumped.filter((line) => line.step === step).reduce((sum, { reward }) => sum + reward, 0);
    expect(total / 16).toBeCloseTo(logged);
  }
  expect((await agl(".", ["inspect", run, "--step", "9"])).stderr).toMatch(/step 9 of its 3/);
});

test("reads a run that has a torn last line and has lost its store", async () => {
  const run = await train();
  appendFileSync(join(run, "metrics.jsonl"), '{"step":10,"train/rew');
  for (const suffix of ["", "-wal", "-shm"]) rmSync(join(run, `store.sqlite${suffix}`), { force: true });
  expect((await aglJson(".", ["inspect", run])).verdict).toMatch(/improved/);
  const { code, stderr } = await agl(".", ["inspect", run, "--step", "1"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("--store")]);
});

test("`compare` averages the runs that differ only by seed, as a table, CSV and picture", async () => {
  const dir = project();
  const named = (name) => ({ ...grpo({ steps: 2, tasksPerStep: 4, groupSize: 4 }), name });
  const runs = [];
  for (const [name, seed] of [
    ["<b>", 0],
    ["<b>", 1],
    ["<b>", 2],
    ["=1+1", 0],
  ]) {
    runs.push(await train({ seed, algorithm: named(name) }, join(dir, `run${runs.length}`)));
  }

  const { variants } = await aglJson(dir, ["compare", ...runs]);
  const finals = runs.slice(0, 3).map((run) => readMetrics(run).at(-1)["val/reward"]);
  const mean = (finals[0] + finals[1] + finals[2]) / 3;
  const radius = 4.303 * Math.sqrt(finals.reduce((sum, value) => sum + (value - mean) ** 2, 0) / 2 / 3);
  expect(variants.map(({ label, seeds }) => [label, seeds])).toEqual([
    ["algorithm.name=<b>", [0, 1, 2]],
    ["algorithm.name==1+1", [0]],
  ]);
  expect(variants[0].curve.at(-1)).toEqual({
    step: 2,
    runs: 3,
    mean: expect.closeTo(mean),
    interval: [expect.closeTo(mean - radius), expect.closeTo(mean + radius)],
  });

  const table = await agl(dir, ["compare", ...runs, "--out", "curves.SVG"]);
  expect(table.stdout).toMatch(/^A .* algorithm.name=<b> +\(3 seeds\)$/m);
  expect(readFileSync(join(dir, "curves.SVG"), "utf8")).toMatch(/^<svg.*algorithm\.name=&lt;b&gt;/s);
  const csv = await agl(dir, ["compare", runs[3], "--csv"]);
  expect(csv.stdout).toMatch(/^variant,step,runs,mean,low,high\n"'=1\+1",0,1,/);
  expect((await agl(dir, ["compare", runs[0], "--metric", "reward"])).stderr).toMatch(/one of theirs: .*train\/reward/);
});

test("finds each step's rollouts in a long run that shares its store with another", async () => {
  const dir = project();
  const path = join(dir, "shared.sqlite");
  const store = sqliteStore(path);
  const algorithm = {
    name: "wide",
    async run(ctx) {
      while (ctx.step < 4) {
        await Promise.all([ctx.launch(ctx.step, { copies: 400 }).results, store.enqueue([{ input: "another run's" }])]);
        await ctx.endStep();
      }
    },
  };
  await new Trainer({ store, algorithm }).fit(() => 1, { out: join(dir, "run") }).finally(() => store.close());
  for (const step of [1, 3, 4]) {
    const { rollouts } = await aglJson(dir, ["inspect", "run", "--store", path, "--step", String(step)]);
    expect(rollouts.map(({ task }) => task)).toEqual(Array(400).fill(step - 1));
  }
});

// `agl compare` and `agl sweep` as a user runs them. They need only Node, and are here since they start many commands.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { listenNode } from "@agl/utils/http";
import { describe, expect, onTestFinished, test } from "vitest";
import { agl, aglJson, project, readMetrics, start, toyProject, withoutTimes } from "./support/agl.js";

const TASKS = Array.from({ length: 60 }, (_, id) => ({ id, topic: ["maths", "prose", "code"][id % 3] }));

/** Writes the evaluation of an agent into `dir/name`. */
async function evaluate(dir, name, agent, val = TASKS) {
  const out = join(dir, name);
  const store = sqliteStore(join(out, "store.sqlite"));
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  await new Trainer({ store, logger }).evaluate(agent, { val, out }).finally(() => store.close());
}

describe("compare", () => {
  const old = ({ id, topic }) => ({ reward: Number(topic !== "prose" || id < 6), metrics: { turns: 3 } });
  // It fixes 18 tasks of prose, and breaks 16 of code.
  const traded = ({ id, topic }) => ({
    reward: Number(topic !== "code" || id < 12),
    metrics: { turns: 2 + (id % 2) / 2 },
  });

  test("finds the slice that a level score hides, with its tasks and the agent's metrics", async () => {
    const dir = project();
    await evaluate(dir, "old", old);
    await evaluate(dir, "new", traded);
    const [{ stdout }, { comparisons }] = await Promise.all([
      agl(dir, ["compare", "old", "new"]),
      aglJson(dir, ["compare", "old", "new"]),
    ]);
    expect(stdout).toMatch(/^B +0\.733 .* \+0\.033 \(-0\.163 to \+0\.229\) unclear +18 +16 +new$/m);
    expect(stdout).toMatch(/^topic=code \(20\) +1\.000 +0\.200 +-0\.800 .* worse$/m);
    expect(stdout).toMatch(/^agent\/turns +3\.000 +2\.250 +-0\.750 .* lower$/m);
    expect(stdout).toMatch(/These tasks do not tell B from A\.\nB is worse on topic=code\.\n$/);
    expect(comparisons[0].broken.map(({ task }) => task)).toEqual(
      TASKS.filter(({ id, topic }) => topic === "code" && id >= 12),
    );
  });

  test("its exit code gates a release, and what it cannot judge never passes", async () => {
    const dir = project();
    await evaluate(dir, "old", old);
    await evaluate(dir, "traded", traded);
    await evaluate(dir, "perfect", () => 1);
    await evaluate(dir, "half", () => 1, TASKS.slice(30));
    await evaluate(dir, "crashing", (task) => (task.id % 2 ? Promise.reject(new Error("No.")) : old(task)));
    await evaluate(dir, "lost", () => 1);
    rmSync(join(dir, "lost/store.sqlite"));
    const cases = [
      ["old perfect --require better", 0, /Passed/],
      ["old perfect --require 0.25", 1, /differs from A by \+0\.300/],
      ["perfect old --require not-worse", 1, /by -0\.300/],
      ["old traded --require better", 1, /Failed/],
      ["old traded --require not-worse", 0, /Passed/],
      ["old traded --require -0.2", 0, /Passed/],
      ["old traded --require -0.02", 1, /Failed/],
      ["old traded --require not-worse --by topic", 1, /Failed.*worse on topic=code/],
      ["old crashing --require not-worse", 1, /have no reward/],
      ["old traded --require better --metric val/agent/turns --goal min", 0, /Passed/],
      ["old traded --require better --metric val/agent/turns", 2, /--goal/],
      ["old half", 0, /The tasks differ: 30 are only A's, and 0 only B's\. .*0\.667 against 1\.000/],
      ["old half --require better", 2, /the tasks differ/],
      ["old perfect lost --require better", 2, /lost has its rollouts in another store.*cannot judge/s],
      ["old traded --by topik", 2, /one of theirs: id, topic/],
    ];
    for (const [words, code, output] of cases) {
      expect(await agl(dir, ["compare", ...words.split(" ")]), words).toMatchObject({
        code,
        output: expect.stringMatching(output),
      });
    }
  });

  test("two runs' evaluations stay two models, and agree with the runs and their checkpoints", async () => {
    const dir = toyProject("{ valTemperature: 1, valEvery: 3, val: questions(40, 'held out') }");
    await Promise.all([0, 1].map((seed) => aglJson(dir, ["train", "--seed", `${seed}`, "--out", `runs/${seed}`])));
    const scores = await Promise.all(
      [0, 1].map((seed) => aglJson(dir, ["eval", "--run", `runs/${seed}`, "--out", `ev/${seed}`])),
    );
    const means = async (...dirs) => (await aglJson(dir, ["compare", ...dirs])).models.map(({ mean }) => mean);
    const [first, second] = scores.map(({ mean }) => mean);
    expect(await means("ev/0", "ev/1")).toEqual([first, second]);

    // The runs themselves are seeds of one recipe, which is compared with where it started.
    const starts = [0, 1].map((seed) => readMetrics(join(dir, `runs/${seed}`))[0]["val/reward"]);
    expect(await means("runs")).toEqual([
      expect.closeTo((starts[0] + starts[1]) / 2),
      expect.closeTo((first + second) / 2),
    ]);
    expect(await agl(dir, ["compare", "runs/0", "runs/1", "--require", "better"])).toMatchObject({
      code: 2,
      output: expect.stringMatching(/seeds of one recipe/),
    });
    expect(await means("runs/0/checkpoints/step-000006", "ev/1")).toEqual([
      readMetrics(join(dir, "runs/0")).at(-1)["val/reward"],
      second,
    ]);
    expect((await agl(dir, ["compare", "runs/0/checkpoints/step-000005", "ev/1"])).stderr).toMatch(
      /no val score at step 5.*agl eval --run/,
    );
  });

  test("`eval` scores any checkpoint, with pass@k and the agent's metrics, and `compare` finds the same", async () => {
    const dir = toyProject(
      `{ steps: 2, agent: async (task, ctx) => ({ reward: +(await agent(task, ctx)), metrics: { turns: 1 } }) }`,
    );
    await aglJson(dir, ["train", "--out", "run"]);
    const [{ stdout }, base] = await Promise.all([
      agl(dir, ["eval", "--run", "run/checkpoints/step-000001", "--samples", "6", "--out", "one"]),
      aglJson(dir, ["eval", "--samples", "6", "--out", "base"]),
    ]);
    expect(stdout).toMatch(/^Score of step 1 of run on 20 validation tasks, with 6 samples of each\n/);
    expect(stdout).toMatch(/pass@1 .*pass@2 .*pass@4 .*pass@6 .*agent\/turns 1\.000\n +usage +120 calls/s);
    const { models, comparisons } = await aglJson(dir, ["compare", "base", "one", "--metric", "val/pass@4"]);
    const logged = [base.metrics["val/pass@4"], readMetrics(join(dir, "one"))[0]["val/pass@4"]];
    expect(models.map(({ mean }) => mean)).toEqual(logged.map((value) => expect.closeTo(value, 9)));
    expect([comparisons[0].paired, logged[0] > base.mean]).toEqual([20, true]);
  });

  test("hosted models are named, and their tokens compared", async () => {
    const server = await listenNode(async (request, response) => {
      const { model } = JSON.parse(Buffer.concat(await request.toArray()).toString());
      const [content, tokens] = model === "large" ? ["0", 9] : ["z", 4];
      const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
      const usage = { prompt_tokens: 5, completion_tokens: tokens, total_tokens: 5 + tokens };
      response.setHeader("content-type", "application/json").end(JSON.stringify({ id: "x", model, choices, usage }));
    }, {});
    onTestFinished(server.close);
    const dir = toyProject();
    await Promise.all(
      ["small", "large"].map((model) => aglJson(dir, ["eval", "--llm", server.url, "--model", model, "--out", model])),
    );
    const { stdout } = await agl(dir, ["compare", "small", "large"]);
    expect(stdout).toMatch(/^completionTokens +4\.000 +9\.000 +\+5\.000 .* higher$/m);
    expect(stdout).toMatch(/"z" → "0".*B \(llm\.model=large\) is better than A, by 0\.500\./s);
  });
});

describe("sweep", () => {
  const sweep = (out, ...more) => ["sweep", "--vary", "algorithm.learningRate=0,4", "--out", out, ...more];

  test("says which setting did it, and after an interruption ends as an unbroken sweep does", async () => {
    const dir = toyProject("{ valTemperature: 1, val: questions(40, 'held out') }");
    const whole = await aglJson(dir, sweep("whole"));
    expect(whole.models.map(({ label, dirs }) => [label, dirs.length])).toEqual([
      ["algorithm.learningRate=0", 3],
      ["algorithm.learningRate=4", 3],
    ]);
    expect(whole.comparisons[0].verdict).toBe("higher");

    const broken = start(dir, sweep("broken"));
    await broken.printed(/\[2\/6\].*step 2\/6/s);
    broken.child.kill("SIGTERM");
    expect(await broken.done).toMatchObject({
      code: 143,
      stderr: expect.stringContaining("same command with --resume"),
    });
    expect((await agl(dir, sweep("broken"))).code).toBe(2);
    const written = () => statSync(join(dir, "broken/learningRate-0_seed-0/run.json")).mtimeMs;
    const before = written();
    expect((await aglJson(dir, sweep("broken", "--resume"))).comparisons).toEqual(whole.comparisons);
    expect(written()).toBe(before);
    for (const name of readdirSync(join(dir, "whole"))) {
      const [ours, theirs] = ["broken", "whole"].map((out) => withoutTimes(readMetrics(join(dir, out, name))));
      expect(ours).toEqual(theirs);
    }
  });

  test("goes on past a run that fails, and keeps any value apart in a folder's name", async () => {
    const dir = project({
      "agl.config.ts": `export default ({ params }) => ({
        agent: (task) => Number(task < params.prompt.length), val: [0, 1, 2, 3, 4, 5],
        algorithm: { name: "idle", steps: 1,
          run: (ctx) => params.prompt === "bad" ? Promise.reject(new Error("Diverged.")) : ctx.endStep() },
      })`,
    });
    const { code, stdout, stderr } = await agl(dir, [
      "sweep",
      "--vary",
      'params.prompt="../A, b","bad","../a, B"',
      "--seeds",
      "1",
      "--out",
      "out",
    ]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Diverged.*1 run failed/s)]);
    expect(stdout).toMatch(/params\.prompt=\.\.\/A, b.*params\.prompt=\.\.\/a, B/s);
    expect(new Set(readdirSync(join(dir, "out")).map((name) => name.toLowerCase())).size).toBe(3);
  });

  test.each([
    ["algorithm.learningRate=1,fast", /`learningRate` is not valid/],
    ["algorithm.learningrate=1,2", /Did you mean `learningRate`/],
    ["valEvery=1,0", /`valEvery` is not valid/],
    ["seed=1,2", /--seeds/],
    ["params.apiKey=first-1234,second-1234", /is a secret/],
    ["steps", /key=values/],
  ])("refuses --vary %s before it trains anything", async (vary, message) => {
    const dir = toyProject();
    expect(await agl(dir, ["sweep", "--vary", vary, "--out", "out"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
    expect(readdirSync(dir)).toEqual(["agl.config.ts", "node_modules"]);
  });
});

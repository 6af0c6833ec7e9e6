import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agl, aglJson, project, readMetrics, start, toyProject } from "./support/agl.js";

const STACK = /\n\s+at .*:\d+/;

async function listen(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return server.address().port;
}

test("trains, saves each run apart, and reproduces both scores in a new process", async () => {
  const dir = toyProject("{ valTemperature: 1 }");
  const first = await aglJson(dir, ["train"]);
  const second = await agl(dir, ["train", "--set", "algorithm.steps=2"]);
  expect(first.after.mean).toBeGreaterThan(first.before.mean);
  expect(readdirSync(join(dir, "runs")).map((run) => readMetrics(join(dir, "runs", run)).length)).toEqual([7, 3]);

  expect(second.stderr).toMatch(/^Run \w+: .*, \d+ training tasks, \d+ validation tasks$/m);
  expect(second.stderr).toMatch(/^step 1\/2 {2}reward 0\.\d+ .* ETA /m);
  expect(second.stdout).toMatch(/before .*95% interval.*after .*One validation task.*Saved in runs/s);
  expect(second.output).not.toContain("\x1b");

  const [trained, base] = await Promise.all([aglJson(dir, ["eval", "--run", first.dir]), aglJson(dir, ["eval"])]);
  expect(trained).toMatchObject({ mean: first.after.mean, interval: first.after.interval, step: 6 });
  expect(base).toMatchObject({ mean: first.before.mean, step: 0 });
});

describe("stops with the cause and no stack trace", () => {
  const weights = JSON.stringify({ model_type: "mamba", architectures: ["MambaForCausalLM"] });
  test.each([
    ["a misspelt option", "{ algorithm: grpo({ groupsize: 4 }) }", [], 2, /groupsize.*groupSize/s],
    ["a misspelt key", "{ valEvry: 4 }", [], 2, /valEvry.*valEvery/s],
    ["a misspelt --set", "{}", ["--set", "algorithm.stpes=1"], 2, /stpes.*steps/s],
    ["a misspelt flag", "{}", ["--resum"], 2, /--resum.*--resume/s],
    ["a missing task file", '{ train: "tasks.jsonl" }', [], 2, /tasks\.jsonl/],
    ["a missing config", "{}", ["other.config.ts"], 2, /no file other\.config\.ts.*agl init/],
    ["a config that does not parse", "{ steps: }", [], 2, /agl\.config\.ts.*\d+:\d+/s],
    ["an unknown model", '{ policy: onnxPolicy({ model: "no/such-model" }) }', [], 2, /no\/such-model/],
    ["an unsupported architecture", '{ policy: onnxPolicy({ model: "./model" }) }', [], 2, /mamba.*llama/is],
    ["an agent that never calls the model", "{ agent: () => 1 }", [], 1, /never called.*ctx\.llm/s],
    ["nothing to resume", "{}", ["--resume"], 2, /no run of this config.*--out/],
  ])("on %s", async (_, changes, flags, exitCode, cause) => {
    const hub = await listen((_, response) => response.writeHead(404).end());
    const dir = toyProject(changes, { "model/config.json": weights });
    const env = { HF_ENDPOINT: `http://127.0.0.1:${hub}`, HF_HOME: join(dir, "hub") };
    const { code, output } = await agl(dir, ["train", ...flags], { env });
    expect(output).toMatch(cause);
    expect(output).not.toMatch(STACK);
    expect(code).toBe(exitCode);
    expect(readdirSync(dir, { recursive: true }).filter((path) => path.startsWith("runs/"))).toEqual([]);
  });

  test("on a busy port", async () => {
    const port = await listen(() => {});
    const { output } = await agl(toyProject(), ["train", "--port", String(port)]);
    expect(output).toMatch(new RegExp(`${port}.*(in use|busy)`));
    expect(output).not.toMatch(STACK);
  });

  test.runIf(process.platform === "linux")("on a folder that cannot be made, though its parent exists", async () => {
    const dir = toyProject();
    const runs = [agl(dir, ["train", "--out", "/proc/agl/run"]), agl(dir, ["init", "/proc/agl"])];
    for (const { stderr } of await Promise.all(runs)) expect(stderr).toMatch(/Cannot write to \/proc\/agl/);
  });

  test("on a package that is not installed", async () => {
    const { output } = await agl(project({ "agl.config.ts": 'import "left-out";' }), ["train"]);
    expect(output).toContain("npm install left-out");
  });
});

test("Ctrl-C stops a run whose agents hang, and says how to go on", async () => {
  const hang = "process.env.HANG && ctx.rollout.id.includes('-2-g') ? new Promise(() => {}) : agent(task, ctx)";
  const dir = toyProject(`{ agent: (task, ctx) => ${hang} }`);
  const run = start(dir, ["train", "--out", "my run", "--set", "algorithm.steps=3"], { env: { HANG: "1" } });
  await run.printed(/step 2\/3/);
  run.child.kill("SIGINT");
  const { code, output } = await run.done;
  expect(code).toBe(130);
  expect(output).toContain("agl train --out 'my run' --resume");
  expect(output).not.toMatch(STACK);
  expect(readdirSync(join(dir, "my run"))).toEqual(["checkpoints", "metrics.jsonl", "run.json", "store.sqlite"]);
  expect((await aglJson(dir, ["train", "--out", "my run", "--resume"])).steps).toBe(3);
});

test("an error in an agent's callback fails only its rollout, and any other ends the run", async () => {
  const stray = "new Promise(() => setTimeout(() => { throw new Error('from a timer'); }))";
  const dir = toyProject(`{
    steps: 1,
    train: questions(4),
    agent: (task, ctx) => (task.index ? agent(task, ctx) : ${stray}),
    onEvent: ({ type }) => type === "start" && process.env.BUG && ${stray},
  }`);
  const [survived, crashed] = await Promise.all([
    agl(dir, ["train", "--out", "first"]),
    agl(dir, ["train", "--out", "second"], { env: { BUG: "1" } }),
  ]);
  expect(survived).toMatchObject({ code: 0, stderr: expect.stringMatching(/no reward: from a timer.* 4 failed/s) });
  expect(crashed).toMatchObject({ code: 1, stderr: expect.stringContaining("from a timer") });
});

test("the command ends though the config has left a timer running", async () => {
  const dir = toyProject("{ val: questions(1), agent: (...given) => setInterval(() => {}, 1000) && agent(...given) }");
  expect((await aglJson(dir, ["eval"])).count).toBe(1);
});

test("an agent that throws as it is stopped does not end the run", async () => {
  const clumsy = "new Promise(() => ctx.signal.addEventListener('abort', () => JSON.parse('{')))";
  const dir = toyProject(`{
    steps: 2,
    train: questions(4),
    val: undefined,
    rolloutTimeoutSeconds: 1,
    agent: (task, ctx) => (task.index === 1 ? ${clumsy} : agent(task, ctx)),
  }`);
  expect((await aglJson(dir, ["train"])).steps).toBe(2);
});

test("a config reads `params` and the .env beside it, and no key is stored", async () => {
  const dir = project({
    "sub/.env": '\uFEFFexport TAKEN=1\r\n  \r\nSCORE="3"\r\n',
    "sub/tasks.csv": "name\nfirst\n",
    "sub/agl.config.ts": `
      import { defineConfig } from "@agl/core";
      export default defineConfig(({ params }) => ({
        agent: () => process.env.SCORE * process.env.TAKEN * params.scale,
        val: "tasks.csv",
      }));`,
  });
  const TMPDIR = project();
  const flags = [
    "--set",
    "params.scale=5",
    "--set",
    "params.apiKey=sk-secret",
    "--set",
    "params.in=/t/x",
    "--out",
    "kept",
  ];
  expect((await aglJson(dir, ["eval", "sub", ...flags], { env: { TAKEN: "2", TMPDIR } })).mean).toBe(30);
  const { origin } = JSON.parse(readFileSync(join(dir, "kept/run.json"), "utf8"));
  expect(origin.overrides).toEqual({ params: { scale: 5, in: "/t/x" } });
  expect(readdirSync(TMPDIR)).toEqual([]);
  for (const name of readdirSync(join(dir, "kept"))) {
    expect(readFileSync(join(dir, "kept", name), "latin1")).not.toContain("sk-secret");
  }
});

test("`dev` prints each rollout, writes nothing, and fails an agent that is not wired up", async () => {
  const [good, bad] = [toyProject(), toyProject("{ agent: () => 1 }")];
  const [passed, failed] = await Promise.all([agl(good, ["dev"]), agl(bad, ["dev"])]);
  expect(passed.stdout).toMatch(/user +question 0 <.*Validation task/s);
  expect(existsSync(join(good, "runs"))).toBe(false);
  expect([passed.code, failed.code]).toEqual([0, 1]);
  expect(failed.stderr).toMatch(/never called the model/);
});

test("a task's text cannot drive the terminal", async () => {
  const dir = toyProject('{ steps: 1, val: [{ question: "\\x1b[2J\\x07<" }] }');
  const { stdout } = await agl(dir, ["train"]);
  expect(stdout).toContain("\uFFFD[2J\uFFFD<");
});

test.each(["init", "dev", "train", "eval", "runner", "store"])("`%s --help` gives examples", async (command) => {
  const { code, stdout } = await agl(project(), [command, "--help"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(`Examples:\n  agl ${command}`)]);
});

// What each tracker wrote, read back by that tracker's own program.
import { execFile, spawn } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { mlflow, tensorboard, wandb } from "@agl/trackers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { project } from "./support/agl.js";
import { python } from "./support/needs.js";
import { freePort, stopProcess } from "./support/servers.js";
import { brokenRun } from "./support/tracked.js";
import { never, setUp } from "./support/trainer.js";
import { wandbServer } from "./support/wandb.js";

const PYTHON = python("AGL_TEST_TRACKERS_PYTHON", "tensorboard", "mlflow", "wandb");
const QUIET = { MLFLOW_DISABLE_TELEMETRY: "true", DO_NOT_TRACK: "true", WANDB_ERROR_REPORTING: "false" };
const PATIENCE = { timeout: 90_000, interval: 250 };

/** What a Python program prints last, as JSON. */
async function ask(code, args, env = {}) {
  const cwd = project();
  const options = { cwd, env: { ...process.env, ...QUIET, HOME: cwd, ...env } };
  const { stdout } = await promisify(execFile)(PYTHON, ["-c", `import json, sys\n${code}`, ...args], options);
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

/** Starts a Python module that serves on a port, and gives its address once it answers. */
async function serve(module, args, env = {}) {
  const port = String(await freePort());
  const options = { cwd: project(), env: { ...process.env, ...QUIET, ...env }, stdio: "ignore" };
  const child = spawn(PYTHON, ["-m", module, ...args, "--host", "127.0.0.1", "--port", port], options);
  onTestFinished(() => stopProcess(child, "SIGTERM"));
  const url = `http://127.0.0.1:${port}`;
  await vi.waitFor(() => fetch(url), PATIENCE);
  return url;
}

const mapCurves = (curves, name, value = (same) => same) =>
  Object.fromEntries(
    Object.entries(curves).map(([key, points]) => [name(key), points.map(([step, y]) => [step, value(y)])]),
  );
const withoutTimes = (curves) =>
  Object.fromEntries(Object.entries(curves).filter(([name]) => !name.startsWith("time/")));

describe.skipIf(!PYTHON)("a run that was stopped and resumed is one whole curve", () => {
  test.each(["true", "false"])("in a TensorBoard that watched it, with --load_fast=%s", async (fast) => {
    const logs = project();
    const url = await serve("tensorboard.main", ["--logdir", logs, `--load_fast=${fast}`, "--reload_interval=1"]);
    async function read() {
      const get = async (path) => (await fetch(`${url}/data/plugin/scalars/${path}`)).json();
      const [[run, tags]] = Object.entries(await get("tags"));
      const points = async (tag) =>
        (await get(`scalars?${new URLSearchParams({ run, tag })}`)).map((point) => point.slice(1));
      return withoutTimes(
        Object.fromEntries(await Promise.all(Object.keys(tags).map(async (tag) => [tag, await points(tag)]))),
      );
    }
    const between = () => vi.waitFor(async () => expect((await read())["train/reward"]).toHaveLength(3), PATIENCE);
    const { curves, warnings } = await brokenRun([tensorboard({ dir: logs })], { between });
    expect(warnings).toEqual([]);
    await vi.waitFor(async () => expect(await read()).toEqual(mapCurves(curves, String, Math.fround)), PATIENCE);
  });

  test("in the run's own folder, to TensorBoard's reader", async () => {
    const { out, curves } = await brokenRun([tensorboard()]);
    const code = `from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
all = EventMultiplexer().AddRunsFromDirectory(sys.argv[1]).Reload()
print(json.dumps({run: [[e.step, e.value] for e in all.Scalars(run, "val/reward")] for run in all.Runs()}))`;
    const expected = mapCurves(curves, String, Math.fround)["val/reward"];
    expect(await ask(code, [dirname(out)])).toEqual({ [join("my run", "tensorboard")]: expected });
  });

  test("in MLflow's server, to its client", async () => {
    const env = { _MLFLOW_SERVER_FILE_STORE: "sqlite:///mlflow.db", _MLFLOW_SERVER_ARTIFACT_ROOT: "artifacts" };
    const url = await serve("flask", ["--app", "mlflow.server:app", "run"], env);
    // The first request sets up the database.
    await fetch(`${url}/api/2.0/mlflow/experiments/get?experiment_id=0`);
    const { curves, warnings } = await brokenRun([mlflow({ url, experiment: "a & b" })]);
    const code = `from mlflow import MlflowClient
client = MlflowClient(sys.argv[1])
[run] = client.search_runs([client.get_experiment_by_name("a & b").experiment_id])
history = lambda key: sorted([m.step, m.value] for m in client.get_metric_history(run.info.run_id, key))
print(json.dumps([run.info.run_name, run.info.status, run.data.params, {key: history(key) for key in run.data.metrics}]))`;
    const [name, status, params, found] = await ask(code, [url]);
    expect([name, status, params["algorithm.steps"], warnings]).toEqual(["my run", "FINISHED", "5", []]);
    expect(withoutTimes(found)).toEqual(mapCurves(curves, (key) => key.replace("../né: 100%", "_/né_ 100_")));
  });

  test("on a stand-in for W&B's server, where W&B's client takes it up and goes on", async () => {
    const key = "a".repeat(40);
    vi.stubEnv("WANDB_API_KEY", key);
    onTestFinished(vi.unstubAllEnvs);
    const server = await wandbServer(key);
    const { runId, curves } = await brokenRun([wandb({ url: server.url })]);
    const ours = server.queries.splice(0);
    const code = `import wandb
settings = wandb.Settings(x_disable_stats=True, x_disable_meta=True, disable_git=True, console="off")
run = wandb.init(project="agl", id=sys.argv[1], resume="must", settings=settings)
found = [run.config["algorithm.steps"], run.summary["val/reward"]]
run.log({"val/reward": 2})
run.finish()
print(json.dumps(found))`;
    expect(await ask(code, [runId], { WANDB_BASE_URL: server.url })).toEqual([5, curves["val/reward"].at(-1)[1]]);
    const rows = server.runs.get(runId).history.map((line) => JSON.parse(line));
    expect(rows.map(({ _step }) => _step)).toEqual([0, 1, 2, 3, 4, 5, 6]);
    // The stand-in has no schema, so this checks that we ask for no field or argument that W&B's client does not.
    const words = (queries) => new Set(queries.join().match(/\w+/g));
    expect([...words(ours)].filter((word) => !words(server.queries).has(word))).toEqual([]);
  });
});

// This needs only Node, and is here for the seconds that it waits.
test("a tracker that never answers holds up no step, and is let go at the end", async () => {
  const open = vi.fn(never);
  const { fit, logger } = setUp({ steps: 3, trackers: [{ name: "Mute", open }] });
  expect((await fit()).steps).toBe(3);
  expect(open.mock.calls.map(([{ signal }]) => signal.aborted)).toEqual([true]);
  expect(logger.warn.mock.calls).toEqual([[expect.stringMatching(/^Mute may lack.*did not answer/)]]);
});

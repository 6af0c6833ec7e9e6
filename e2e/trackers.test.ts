import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { wandb } from "@agl/trackers";
import { afterEach, expect, test, vi } from "vitest";
import { agent } from "./support/toy.js";
import { brokenRun, curvesOf } from "./support/tracked.js";
import { idle, never, setUp } from "./support/trainer.js";
import { wandbServer } from "./support/wandb.js";

const KEY = "0123456789abcdef0123456789abcdef01234567";
const historyOf = ({ history }) =>
  curvesOf(
    history.map((line) => JSON.parse(line)),
    "_step",
  );
const brief = { algorithm: idle(3), train: [], val: [] };

afterEach(() => vi.unstubAllEnvs());

test("a resumed run continues its curve in W&B, with one row for each step", async () => {
  vi.stubEnv("WANDB_API_KEY", KEY);
  const server = await wandbServer(KEY);
  const between = () => expect([...server.runs.values()]).toMatchObject([{ exitcode: 255, history: { length: 4 } }]);
  const { runId, curves, warnings } = await brokenRun([wandb({ url: server.url })], { between });
  const run = server.runs.get(runId);
  expect([run.displayName, run.exitcode, run.history.length, warnings]).toEqual(["my run", 0, 6, []]);
  expect(historyOf(run)).toEqual(curves);
  expect(JSON.parse(run.config)["algorithm.steps"]).toEqual({ value: 5 });
  expect(JSON.parse(run.summary[0])).toMatchObject({ _step: 5, "test/reward": curves["test/reward"][0][1] });
});

test("what a tracker missed while it was down is sent when the run is resumed", async () => {
  vi.stubEnv("WANDB_API_KEY", KEY);
  const server = Object.assign(await wandbServer(KEY), { isDown: true });
  const between = () => Object.assign(server, { isDown: false });
  const { runId, curves, warnings } = await brokenRun([wandb({ url: server.url })], { between });
  expect(warnings).toEqual([expect.stringMatching(/^W&B is not getting .*503/), expect.stringMatching(/resuming it/)]);
  expect(historyOf(server.runs.get(runId))).toEqual(curves);
});

test("a key that the server refuses and repeats is neither logged nor stored", async () => {
  vi.stubEnv("WANDB_API_KEY", KEY);
  const { out, warnings } = await brokenRun([wandb({ url: (await wandbServer("another")).url })]);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const text = [...warnings, ...files.map((file) => readFileSync(join(file.parentPath, file.name)))].join();
  expect(text).toContain("401: Not a key");
  expect([KEY, btoa(`api:${KEY}`)].filter((secret) => text.includes(secret))).toEqual([]);
});

test("a tracker that fails is opened again and given every step, without what is not finite", async () => {
  const openings = [];
  async function open() {
    const steps = [];
    openings.push(steps);
    return {
      async write(more) {
        if (openings.length === 1) throw new Error("Not yet.");
        steps.push(...more.map(({ step, metrics }) => [step, metrics.x]));
      },
      close: async (ending) => steps.push(ending),
    };
  }
  async function run(ctx) {
    for (const x of [1, Number.NaN, 3]) await ctx.endStep({ x });
    throw new Error("Diverged.");
  }
  const { fit, logger } = setUp({ ...brief, algorithm: { name: "own", run }, trackers: [{ name: "Mine", open }] });
  await expect(fit()).rejects.toThrow("Diverged.");
  expect(openings).toEqual([[], [[1, 1], [2, undefined], [3, 3], "failed"]]);
  expect(logger.warn.mock.calls).toEqual([[expect.stringMatching(/^Mine is not getting.*Not yet/)]]);
});

test("a dry run and an evaluation are not tracked", async () => {
  const open = vi.fn(never);
  const { trainer } = setUp({ trackers: [{ name: "Mute", open }] });
  await trainer.dev(agent, { limit: 1 });
  await trainer.evaluate(agent, { limit: 1 });
  expect(open).not.toHaveBeenCalled();
});

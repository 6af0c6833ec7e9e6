import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { RunReader, readProgress } from "@agl/runs";
import { expect, test } from "vitest";
import { restore } from "./release/formats/fixtures.js";
import { project } from "./support/agl.js";
import { idle, oneGroup, setUp } from "./support/trainer.js";

/** Takes two of its five steps, and then does `next`. */
const interrupted = (next) => ({
  ...idle(5),
  async run(ctx) {
    while (ctx.step < 2) await ctx.endStep();
    await next();
  },
});
const fit = (algorithm, options) => setUp({ algorithm, val: [] }).fit(options);

test("a run is running, then stopped, then finished, and has a new id only when it starts anew", async () => {
  const out = join(project({}), "run");
  const stop = new AbortController();
  let during = {};
  const algorithm = interrupted(async () => {
    during = await readProgress(out);
    stop.abort();
  });
  await expect(fit(algorithm, { out, signal: stop.signal })).rejects.toThrow();
  const { id } = await readProgress(out);
  expect(during).toEqual({ id, status: "running", step: 2, steps: 5 });
  expect(await readProgress(out)).toEqual({ id, status: "stopped", step: 2, steps: 5 });

  await fit(idle(5), { out, resume: true });
  expect(await readProgress(out)).toEqual({ id, status: "finished", step: 5, steps: 5 });
  await expect(setUp({ algorithm: idle(6), seed: 1 }).fit({ out, resume: true })).rejects.toThrow("seed");
  expect((await readProgress(out)).status).toBe("finished");

  rmSync(out, { recursive: true });
  await fit(idle(5), { out });
  expect((await readProgress(out)).id).not.toBe(id);
});

test("a run that throws has failed, and one whose process is gone is dead", async () => {
  const [out, killed] = ["run", "killed"].map((name) => join(project({}), name));
  const algorithm = interrupted(() => {
    cpSync(out, killed, { recursive: true, filter: (path) => !path.includes("lock.") });
    throw new Error("Out of ideas.");
  });
  await expect(fit(algorithm, { out })).rejects.toThrow();
  expect(await readProgress(out)).toMatchObject({ status: "failed", error: "Out of ideas.", step: 2 });

  writeFileSync(join(killed, `lock.${spawnSync(process.execPath, ["-v"]).pid}.${hostname()}`), "");
  expect(await readProgress(killed)).toMatchObject({ status: "dead", step: 2, steps: 5 });
});

test("a run of 0.1.0 is judged by how far it came, and a bad line of metrics can be skipped", async () => {
  const dir = join(restore("0.1.0"), "empo2");
  appendFileSync(join(dir, "metrics.jsonl"), "null\n{oops\n");
  expect(await readProgress(dir)).toMatchObject({ status: "finished", step: 2, steps: 2 });

  const [run, bad] = [await RunReader.open(dir), []];
  await expect(run.metrics()).rejects.toThrow("Line 4 of");
  expect((await run.metrics((error) => bad.push(error))).map(({ step }) => step)).toEqual([0, 1, 2]);
  expect(bad).toHaveLength(2);
  writeFileSync(join(dir, "metrics.jsonl"), '{"step":1}\n');
  expect(await readProgress(dir)).toMatchObject({ status: "stopped", step: 1 });
});

test("a failed rollout keeps its stack and its causes, without their secrets", async () => {
  function brokenAgent() {
    const cause = new Error("No route to postgres://me:hunter2hunter2@db", { cause: "a plain reason" });
    throw new Error("The lookup failed.", { cause });
  }
  const { results } = await oneGroup({ agent: brokenAgent }, 1);
  const { stack, cause } = results[0].rollout.attempt.error;
  expect(stack).toMatch(/^Error: The lookup failed\.\n +at brokenAgent /);
  expect(cause).toMatch(/^Error: No route to postgres.*\nCaused by: a plain reason$/s);
  expect(cause).not.toContain("hunter2");
});

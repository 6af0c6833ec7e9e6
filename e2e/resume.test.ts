import { expect, test } from "vitest";
import { agl, aglJson, outcome, start, toyProject } from "./support/agl.js";

// A limit on the size of files fails a write as a full disk does, and needs no privilege.
test.skipIf(process.platform === "win32").each([
  ["the store", []],
  ["a checkpoint", ["--store", "memory:"]],
])("a disk that fills under %s gives a clear error, and the run resumes", async (_, flags) => {
  const dir = toyProject();
  const train = (out, steps, options = {}) =>
    agl(dir, ["train", "--out", out, "--resume", "--set", `algorithm.steps=${steps}`, ...flags], options);
  await Promise.all([train("unbroken", 10), train("full", 2)]);
  const { code, output } = await train("full", 12, { prefix: ["sh", "-c", 'ulimit -f 600; exec "$@"', "sh"] });
  expect(output).toMatch(/disk.*free (some )?space.*--resume/is);
  expect(output).not.toMatch(/\n\s+at /);
  expect(code).toBe(1);
  expect((await train("full", 10)).code).toBe(0);
  expect(outcome(dir, "full").weights).toEqual(outcome(dir, "unbroken").weights);
});

test("a second trainer cannot write a run folder that is in use", async () => {
  const dir = toyProject("{ steps: 100_000 }");
  await start(dir, ["train", "--out", "run"]).printed(/step +1\//);
  const { code, stderr } = await agl(dir, ["train", "--out", "run", "--resume"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("Another trainer is using run.")]);
});

test("runners in other processes give the same run, though one of them and the store are killed", async () => {
  const dir = toyProject("{ steps: 12 }");
  const serve = (port) => start(dir, ["store", "--db", "shared.sqlite", "--port", port]);
  const store = serve("0");
  const [url, port] = await store.printed(/http:\/\/127\.0\.0\.1:(\d+)/);
  const runners = [0, 1].map(() => start(dir, ["runner", "--store", url, "--concurrency", "4"]));
  await Promise.all([aglJson(dir, ["train", "--out", "local"]), ...runners.map((each) => each.printed(/Waiting/))]);

  const trainer = start(dir, ["train", "--out", "remote", "--store", url, "--set", "concurrency=0"]);
  await trainer.printed(/step +2\//);
  runners[0].child.kill("SIGTERM");
  await trainer.printed(/step +5\//);
  store.child.kill("SIGKILL");
  await store.done;
  serve(port);
  const { code, output } = await trainer.done;
  expect(code, output).toBe(0);
  expect(outcome(dir, "remote")).toEqual(outcome(dir, "local"));
});

// Whatever an agent does to its process, the exit status says whether the work was done.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { agl, aglJson, readMetrics, start, toyProject } from "./support/agl.js";

const smallProject = (changes) => toyProject(`{ steps: 2, train: questions(4), val: questions(2), ${changes} }`);

test("an agent's process.exit fails only its rollout, and its chdir and exitCode change nothing", async () => {
  const dir = smallProject(`agent(task, ctx) {
    process.chdir(ctx.root + "/run");
    setTimeout(() => (process.exitCode = 7), 500);
    if (task.index === 3) try { process.exit(0); } catch {}
    return agent(task, ctx);
  }`);
  const { code, stderr } = await agl(dir, ["train", "--out", "run"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("The agent called process.exit(0)")]);
  expect(readMetrics(join(dir, "run")).slice(1)).toMatchObject([{ "train/failed": 4 }, { "train/failed": 4 }]);
});

test("process.exit(0) anywhere else in a config is no success", async () => {
  const { code, stderr } = await agl(smallProject("rewards: { quit: () => process.exit(0) }"), ["train"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("before the command had finished")]);
});

describe.skipIf(process.platform === "win32")("on POSIX", () => {
  test("an agent that loops for ever ends at one Ctrl-C, at one SIGTERM, and by itself at its time limit", async () => {
    const dir = smallProject(`agent(task, ctx) {
      if (ctx.rollout.id.includes("-1-g")) for (console.error("Looping."); ; );
      return agent(task, ctx);
    }`);
    const endings = (["SIGINT", "SIGTERM", null] as const).map(async (signal) => {
      const run = start(dir, ["train", "--out", String(signal), "--set", `rolloutTimeoutSeconds=${signal ? 600 : 2}`]);
      await run.printed(/Looping/);
      if (signal) run.child.kill(signal);
      return run.done;
    });
    const killed = { signal: "SIGKILL", stderr: expect.stringMatching(/without awaiting.*commandAgent/) };
    expect(await Promise.all(endings)).toMatchObject([killed, killed, killed]);
  });

  test("output that a disk cuts short is a failure, and output that nobody reads is none", async () => {
    const dir = smallProject("");
    const through = (script) => agl(dir, ["train", "--help"], { prefix: ["bash", "-c", script, "bash"] });
    const [cut, unread] = await Promise.all([
      through('ulimit -f 1; exec "$@" > help.txt'),
      through('set -o pipefail; "$@" | true'),
    ]);
    expect([cut.code, cut.stderr, unread.code]).toEqual([1, expect.stringContaining("output was not written"), 0]);
  });
});

test("an export that is killed leaves nothing behind", async () => {
  const dir = smallProject(`policy: ((plugin) => {
    const stalling = (policy) => (dir) => policy.save(dir).then(() => console.log("Written.")).then(() => new Promise(() => setInterval(() => {}, 1000)));
    return { ...plugin, open: (options) => plugin.open(options).then((policy) => Object.assign(policy, { export: stalling(policy) })) };
  })(bigramPolicy())`);
  await aglJson(dir, ["train", "--out", "run"]);
  const run = start(dir, ["export", "--run", "run", "--out", "out/model"]);
  await run.printed(/Written/);
  expect(readdirSync(join(dir, "out"))).toHaveLength(1);
  run.child.kill("SIGKILL");
  await vi.waitFor(() => expect(readdirSync(join(dir, "out"))).toEqual([]), { timeout: 30_000 });
});

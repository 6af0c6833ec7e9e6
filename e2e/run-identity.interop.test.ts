// A run knows its tasks, its model and its settings, and is not opened as another.
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { restore } from "./release/formats/fixtures.js";
import { checkpointOf } from "./release/formats/observe.js";
import { agl, aglJson, project, readMetrics, toyProject, withoutTimes } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";
import { agent, questions } from "./support/toy.js";
import { setUp } from "./support/trainer.js";

const steps = (count) => grpo({ steps: count, tasksPerStep: 2, groupSize: 2 });
const small = (changes = {}) => setUp({ algorithm: steps(2), val: questions(4, "held out"), ...changes });
const modelled = (options) => ({ ...bigramPolicy(), options });

async function trained(changes = {}) {
  const out = join(project(), "run");
  return { out, summary: await small(changes).fit({ out }) };
}

describe("a resume", () => {
  test("is refused by name, and changes nothing, when a score would no longer compare", async () => {
    const policy = modelled({ model: "a" });
    const { out } = await trained({ policy });
    const files = () => ["run.json", "metrics.jsonl"].map((name) => readFileSync(join(out, name), "utf8"));
    const before = files();
    for (const [changes, difference] of [
      [{ val: questions(4, "easier") }, /val of 4 tasks with the hash \w+ \(now of 4 tasks/],
      [{ val: questions(4, "held out").reverse() }, /val of 4 tasks/],
      [{ val: undefined }, /val of 4 tasks .*now of 0 tasks/],
      [{ valTemperature: 1 }, /valTemperature 0 \(now 1\)/],
      [{ rewardMode: "stepSum" }, /rewardMode "final"/],
      [{ overflowReward: 1 }, /overflowReward unset \(now 1\)/],
      [{ rewards: { bonus: ({ results }) => results.map(() => 1) } }, /rewardWeights.bonus unset/],
      [{ policy: modelled({ model: "b" }) }, /policy.model "a" \(now "b"\)/],
      [{ policy: modelled({ model: "a", revision: "v2" }) }, /policy.revision/],
      [{ policy: modelled({ model: "a", thinking: true }) }, /policy.thinking/],
    ] as const) {
      await expect(small({ policy, algorithm: steps(3), ...changes }).fit({ out, resume: true })).rejects.toThrow(
        difference,
      );
    }
    await expect(small({ policy }).trainer.evaluate(agent, { out, resume: true })).rejects.toThrow(/kind training/);
    expect(files()).toEqual(before);
  });

  test("welcomes more training tasks, and a share that was held out stays the same tasks", async () => {
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 8, max: 16 }), fc.integer({ min: 1, max: 30 }), async (count, more) => {
        const seen = { train: new Set(), val: new Set() };
        const noting = (task, ctx) => seen[ctx.rollout.mode].add(task.index) && agent(task, ctx);
        const { out, summary } = await trained({ agent: noting, train: questions(count), val: 0.25 });
        const heldOut = new Set(seen.val);
        const grown = small({ agent: noting, train: questions(count + more), val: 0.25, algorithm: steps(4) });
        expect((await grown.fit({ out, resume: true })).before).toEqual(summary.before);
        await grown.trainer.evaluate(noting, { run: out });
        expect(seen.val).toEqual(heldOut);
        expect([...seen.train].filter((index) => heldOut.has(index))).toEqual([]);
        expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8")).tasks.train.count).toBe(
          count + more - heldOut.size,
        );
      }),
      { seed: 1, numRuns: 3 },
    );
  });

  test.each(["checkpoints", "checkpoints/step-000002"])("without %s keeps the metrics and the store", async (path) => {
    const store = memoryStore();
    const { out } = await trained({ store });
    const contents = async () => [readMetrics(out), await store.listRollouts()];
    const before = await contents();
    renameSync(join(out, path), join(out, "../away"));
    await expect(small({ store }).fit({ out, resume: true })).rejects.toThrow(/step-000002 is missing.*Put it back/);
    expect(await contents()).toEqual(before);
  });

  test.each(["trainer.json", "bigram.json"])(
    "goes back past a damaged %s, and ends as an unbroken run",
    async (file) => {
      const [{ out }, whole] = [await trained({ valEvery: 1 }), await trained({ valEvery: 1, algorithm: steps(3) })];
      writeFileSync(join(checkpointOf(out, 2), file), "\0\0\0");
      const { fit, logger } = small({ valEvery: 1, algorithm: steps(3) });
      await fit({ out, resume: true });
      expect(logger.warn).toHaveBeenCalledWith(expect.stringMatching(`back to step 1.*step-000002.${file}`));
      expect(withoutTimes(readMetrics(out))).toEqual(withoutTimes(readMetrics(whole.out)));
      expect(readdirSync(join(out, "checkpoints"))).toContainEqual(expect.stringMatching(/^step-000002\.damaged/));
    },
  );

  test("with no sound checkpoint moves none of them", async () => {
    const { out } = await trained();
    const names = readdirSync(join(out, "checkpoints"));
    for (const name of names) rmSync(join(out, "checkpoints", name, "trainer.json"));
    await expect(small().fit({ out, resume: true })).rejects.toThrow(/step-000002.*missing or damaged/);
    expect(readdirSync(join(out, "checkpoints"))).toEqual(names);
  });
});

describe("an evaluation", () => {
  test("of a run refuses another model, and says when its tasks or settings are not the run's", async () => {
    const policy = modelled({ model: "a" });
    const { out: run } = await trained({ policy });
    const other = small({ policy: modelled({ model: "b" }) }).trainer.evaluate(agent, { run });
    await expect(other).rejects.toThrow(/trained with policy.model "a" \(now "b"\)/);
    const [same, hotter] = [small({ policy }), small({ policy, valTemperature: 1, val: questions(2) })];
    for (const { trainer } of [same, hotter]) await trainer.evaluate(agent, { run });
    expect(same.logger.warn).not.toHaveBeenCalled();
    expect(hotter.logger.warn).toHaveBeenCalledWith(expect.stringMatching(/valTemperature 0.*val of 4 tasks/));
  });

  test("that was interrupted is a run, and resumes without playing a finished task again", async () => {
    const [out, stop, played] = [join(project(), "run"), new AbortController(), []];
    const counting = (task, ctx) => {
      if (played.push(task.index) === 4) stop.abort(new Error("Stop."));
      return agent(task, ctx);
    };
    const { trainer } = small({ store: memoryStore(), concurrency: 1, val: questions(6) });
    await expect(trainer.evaluate(counting, { out, signal: stop.signal })).rejects.toThrow("Stop.");
    expect(existsSync(join(out, "run.json"))).toBe(true);
    await expect(trainer.evaluate(agent, { out, resume: true, limit: 5 })).rejects.toThrow(/val of 6 tasks/);
    const score = await trainer.evaluate(counting, { out, resume: true });
    expect(played).toEqual([0, 1, 2, 3, 3, 4, 5]);
    expect(score).toEqual(await trainer.evaluate(agent));
    expect(readMetrics(out)).toHaveLength(1);
  });
});

describe("the command", () => {
  test("remembers every override, and asks again for those that are secret", async () => {
    const dir = project({
      "agl.config.ts": `export default ({ params }) => ({
        agent: () => (params.answerKey === "strict" ? 0.2 : 0.9),
        train: [1], val: [2],
        algorithm: { name: "idle", steps: 1, run: (ctx) => ctx.endStep() },
      });`,
    });
    const secret = ["--set", "params.headers.Authorization=Bearer s3cr3t"];
    await aglJson(dir, ["train", "--out", "run", "--set", "params.answerKey=strict", ...secret]);
    expect(readFileSync(join(dir, "run/run.json"), "utf8")).not.toContain("s3cr3t");
    const [without, given, changed] = await Promise.all([
      agl(dir, ["eval", "--run", "run"]),
      aglJson(dir, ["eval", "--run", "run", ...secret]),
      agl(dir, ["train", "--out", "run", "--resume", "--set", "params.answerKey=loose", ...secret]),
    ]);
    expect(without).toMatchObject({ code: 2, stderr: expect.stringContaining("--set params.headers.Authorization=") });
    expect(given.mean).toBe(0.2);
    expect(changed).toMatchObject({ code: 2, stderr: expect.stringContaining('answerKey "strict" (now "loose")') });
  });

  test("scores a run on its model wherever that has moved, and on no other of the same shape", async () => {
    const dir = tinyProject();
    const { best } = await aglJson(dir, ["train", "--out", "run", "--set", "algorithm.steps=1"]);
    cpSync(join(dir, "model"), join(dir, "moved"), { recursive: true });
    const weights = readFileSync(join(dir, "model/model.safetensors"));
    writeFileSync(join(dir, "model/model.safetensors"), weights.fill(0, weights.length >> 1));
    const [moved, replaced] = await Promise.all([
      aglJson(dir, ["eval", "--run", "run", "--set", "policy.model=./moved"]),
      agl(dir, ["eval", "--run", "run"]),
    ]);
    expect(moved.mean).toBe(best.mean);
    expect(replaced).toMatchObject({ code: 2, stderr: expect.stringContaining("weights have since changed") });
  });

  test("runs no stranger's config for a copied run, and follows a project that has moved whole", async () => {
    const dir = toyProject("{ steps: 1, val: questions(2) }");
    await aglJson(dir, ["train", "--out", "runs/first"]);
    const [moved, other] = [project(), project({ "agl.config.ts": 'console.log("It ran.");' })];
    cpSync(dir, moved, { recursive: true });
    cpSync(join(dir, "runs"), join(other, "runs"), { recursive: true });
    const [followed, ...refused] = await Promise.all([
      agl(dir, ["eval", "--run", join(moved, "runs/first")]),
      agl(other, ["eval", "--run", "runs/first"]),
      agl(other, ["serve", "--run", "runs/first"]),
    ]);
    expect(followed.code).toBe(0);
    for (const { code, output } of refused) {
      expect([code, output.includes("It ran."), /Name the config/.test(output)]).toEqual([2, false, true]);
    }
  });
});

test("a run of 0.1.0, which recorded neither, still notices other tasks and missing checkpoints, and exports", async () => {
  const dir = restore("0.1.0");
  const resume = (run, ...flags) => agl(dir, ["train", "--out", run, "--resume", ...flags]);
  rmSync(join(dir, "empo2/checkpoints"), { recursive: true });
  const [swapped, emptied, exported] = await Promise.all([
    resume("onnx", "--set", 'val=["red","blue"]'),
    resume("empo2"),
    aglJson(dir, ["export", "--run", "onnx", "--out", "adapter"]),
  ]);
  expect(swapped).toMatchObject({ code: 2, stderr: expect.stringContaining("val of 2 tasks with the hash") });
  expect(emptied).toMatchObject({ code: 2, stderr: expect.stringContaining("step-000002 is missing") });
  expect(readMetrics(join(dir, "empo2"))).toHaveLength(3);
  expect(exported.gap).toBeLessThan(0.01);
});

import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { sft } from "@agl/algo-sft";
import { sequence } from "@agl/core";
import { lastPhase, readProgress, readRun } from "@agl/runs";
import { memoryStore } from "@agl/store-memory";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { project, readMetrics } from "./support/agl.js";
import { agent, questions } from "./support/toy.js";
import { idle, setUp, stepOf } from "./support/trainer.js";

/** Only half of the questions are demonstrated, which leaves the other half to GRPO. */
const chat = {
  messages: [
    { role: "user", content: "question <" },
    { role: "assistant", content: "!" },
  ],
};
const shared = mkdtempSync(join(tmpdir(), "agl-sequence-"));
afterAll(() => rmSync(shared, { recursive: true }));
const from = join(shared, "chats.jsonl");
writeFileSync(from, `${JSON.stringify(chat)}\n`);
const val = questions(12, "held out");
const folder = () => join(project(), "run");
const warm = (changes = {}) =>
  sequence(sft({ from, steps: 2, learningRate: 4 }), {
    algorithm: grpo({ steps: 3, tasksPerStep: 4, groupSize: 4, klCoef: 0.1, ...changes }),
    train: questions(8, "harder"),
    valEvery: 2,
  });
const untimed = (out) =>
  readMetrics(out).map((line) =>
    Object.fromEntries(Object.entries(line).filter(([name]) => !name.startsWith("time/"))),
  );
const weightsOf = (out, step) => readFileSync(join(out, `checkpoints/step-00000${step}/bigram.json`), "utf8");

/** An algorithm that notes what its context holds, and takes steps. */
const spy = (seen, steps = 1) => ({
  ...idle(steps),
  async run(ctx) {
    await ctx.persist("note", { save: () => "saved", load: () => void seen.push("loaded") });
    const { step, stepsBefore, train } = ctx;
    seen.push({ step, stepsBefore, tasks: train.length, random: ctx.random("a")() });
    await idle(steps).run(ctx);
  },
});

describe("a warm start and GRPO", () => {
  const unbroken = join(shared, "run");
  const played = [];
  const counting = (task, ctx) => played.push([stepOf(ctx), ctx.rollout.mode, task.question]) && agent(task, ctx);
  let summary = {};
  beforeAll(async () => {
    summary = await setUp({ algorithm: warm(), agent: counting, val, keepCheckpoints: 1 }).fit({ out: unbroken });
  });

  test("are one curve with its phases marked, on their own tasks, and no step is scored twice", async () => {
    const lines = readMetrics(unbroken);
    expect(lines.map(({ phase }) => phase)).toEqual([undefined, 0, 0, 1, 1, 1]);
    const validated = played.filter(([, mode]) => mode === "val").map(([step]) => step);
    expect(validated).toEqual([0, 2, 4, 5].flatMap((step) => val.map(() => step)));
    expect(played.filter(([, mode, question]) => mode === "train" && !question.startsWith("harder"))).toEqual([]);
    expect(await readRun(unbroken)).toMatchObject({
      steps: 5,
      phases: [
        { name: "sft", start: 0, steps: 2 },
        { name: "grpo", start: 2, steps: 3, algorithm: { options: { klCoef: 0.1 } } },
      ],
    });
    expect(readdirSync(join(unbroken, "checkpoints"))).toContain("step-000002");
  });

  test("each get a paired verdict over the weights that they began with", async () => {
    const { before, phases } = summary;
    const [first, second] = phases.map(({ score }) => score);
    expect(phases).toMatchObject([
      { name: "sft", start: 0, end: 2 },
      { name: "grpo", start: 2, end: 5 },
    ]);
    expect(first.mean).toBeGreaterThan(before.mean);
    expect(second.mean).toBeGreaterThan(first.mean);
    expect(first.metrics["val/phaseGain"]).toBeCloseTo(first.mean - before.mean);
    expect(second.metrics["val/phaseGain"]).toBeCloseTo(second.mean - first.mean);
    expect(second.metrics["val/gain"]).toBeCloseTo(second.mean - before.mean);

    const { algorithm, lines } = lastPhase(await readRun(unbroken), readMetrics(unbroken));
    expect([algorithm.name, lines.map(({ step }) => step)]).toEqual(["grpo", [2, 3, 4, 5]]);
    expect(lines.map((line) => line["val/gain"]).at(-1)).toBe(second.metrics["val/phaseGain"]);
    expect(lines.at(-1)["val/drift"]).toBe(second.metrics["val/phaseDrift"]);
    expect(lines.at(-1)["val/drift"]).toBeGreaterThan(0);
    expect(lines.at(-1)["val/drift"]).not.toBe(second.metrics["val/drift"]);
    expect(Object.keys(lines[0]).filter((name) => /gain|drift|train/i.test(name))).toEqual([]);
  });

  test("do not share an optimizer, and KL starts from the warm start", () => {
    const [first, second] = readMetrics(unbroken).slice(3);
    expect([first["train/kl"], second["train/kl"] > 0]).toEqual([0, true]);
    expect(JSON.parse(weightsOf(unbroken, 5)).updates).toBe(3);
  });

  test.each([1, 2, 3])("end with the same weights and metrics when stopped after step %i", async (last) => {
    const [out, store, stop] = [folder(), memoryStore(), new AbortController()];
    let saved = false;
    const onEvent = (event) => {
      if (event.type === "step" && event.step === last) saved = true;
      else if (saved && event.phase !== "saving") stop.abort();
    };
    await expect(setUp({ algorithm: warm(), val, store, onEvent }).fit({ out, signal: stop.signal })).rejects.toThrow();
    expect((await readProgress(out)).step).toBeLessThan(5);
    await setUp({ algorithm: warm(), val, store }).fit({ out, resume: true });
    expect(untimed(out)).toEqual(untimed(unbroken));
    expect(weightsOf(out, 5) === weightsOf(unbroken, 5)).toBe(true);
    await store.close();
  });
});

test("each phase has its own steps, tasks, random streams and saved state", async () => {
  const seen = [];
  const out = folder();
  const phases = [spy(seen, 2), { algorithm: spy(seen), train: questions(3, "own") }];
  const { phases: names } = await setUp({ algorithm: sequence(...phases), val: [] }).fit({ out });
  expect(seen).toMatchObject([
    { step: 0, stepsBefore: 0, tasks: 40 },
    { step: 0, stepsBefore: 2, tasks: 3 },
  ]);
  expect(seen[0].random).not.toBe(seen[1].random);
  expect(names.map(({ name }) => name)).toEqual(["idle", "idle-2"]);
});

test("a phase never trains on the tasks that the run is scored on", async () => {
  const seen = [];
  await setUp({ algorithm: sequence({ algorithm: spy(seen), train: questions(40) }), val: 0.25 }).fit();
  expect(seen[0].tasks).toBe(30);
});

test("a finished run takes a further phase, and refuses a change to one that has ended", async () => {
  const out = folder();
  const fit = (algorithm) => setUp({ algorithm, val }).fit({ out, resume: true });
  await fit(idle(1));
  await expect(fit(sequence(grpo(), idle(1)))).rejects.toThrow("Phase 1 of the run was idle, and has begun");
  const { phases } = await fit(sequence(idle(1), idle(1)));
  expect(phases[1].score.metrics["val/phaseGain"]).toBe(0);
  await expect(fit(sequence(idle(2), idle(1)))).rejects.toThrow("was idle, of 1 steps, and has ended");
  await expect(fit(idle(1))).rejects.toThrow("Phase 2 of the run");

  rmSync(join(out, "checkpoints/step-000001"), { recursive: true });
  const { fit: resume, logger } = setUp({ algorithm: sequence(idle(1), idle(2)), val });
  expect(await resume({ out, resume: true })).toMatchObject({ steps: 3 });
  expect(logger.warn).toHaveBeenCalledWith(expect.stringContaining("KL is now measured from step 2"));
});

test("an override goes to the phase that it names, or else to the last", () => {
  const { options } = warm().with({ steps: 7, sft: { steps: 9 }, grpo: { groupSize: 2 } });
  expect(options).toMatchObject({ sft: { steps: 9 }, grpo: { steps: 7, groupSize: 2, tasksPerStep: 4 } });
  expect(() => warm().with({ sft: 3 })).toThrow("algorithm.sft.steps=3");
  expect(() => warm().with({ sft: { step: 3 } })).toThrow("Did you mean `steps`");
});

test("what cannot be a phase is refused before any rollout", async () => {
  expect(() => sequence()).toThrow("is empty");
  expect(() => sequence(idle(1), [idle(1)])).toThrow(/phase 2.*expected an algorithm/);
  expect(() => sequence({ algorithm: idle(1), tasks: [] })).toThrow("`tasks` is not an option");
  expect(() => sequence(warm())).toThrow("cannot hold another");
  const agent = () => expect.unreachable();
  await expect(setUp({ agent, algorithm: sequence(idle(1), sft({ from: "absent" })) }).fit()).rejects.toThrow("absent");
  const inner = warm();
  const wrapped = { ...inner, run: (ctx) => inner.run(ctx) };
  await expect(setUp({ algorithm: wrapped, val: [] }).fit()).rejects.toThrow("Wrap its phases");
});

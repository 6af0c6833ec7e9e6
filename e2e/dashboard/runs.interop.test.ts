// The table of runs, their curves and their validations, in Chromium.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { sequence } from "@agl/core";
import { describe, expect, test } from "vitest";
import { project, readMetrics, start, toyProject } from "../support/agl.js";
import { agent, ask, questions } from "../support/toy.js";
import { stepOf } from "../support/trainer.js";
import { canBrowse, chartOf, columnOf, eventually, labelsOf, rowsOf, serve, train, useBrowser } from "./support.js";

const small = (options) => ({ algorithm: grpo({ steps: 6, tasksPerStep: 4, groupSize: 4, ...options }) });
const figuresOf = async (page, label) => {
  const texts = await page.getByRole("region", { name: label }).locator("dl > div").allInnerTexts();
  return Object.fromEntries(texts.map((text) => text.split("\n")));
};

/** A copy of a run, with other metrics. */
function copyRun(dir, from, to, lines) {
  mkdirSync(join(dir, to), { recursive: true });
  cpSync(join(dir, from, "run.json"), join(dir, to, "run.json"));
  writeFileSync(join(dir, to, "metrics.jsonl"), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

describe.runIf(canBrowse())("the dashboard's runs", () => {
  const open = useBrowser();

  test("are running, finished, stopped, failed or dead, and a dead one has nothing under way", async () => {
    const dir = toyProject(`{
      steps: 30,
      valEvery: 5,
      agent: (task, ctx) => ctx.rollout.metadata["agl.step"] === 6 ? new Promise(() => {}) : agent(task, ctx),
    }`);
    const trainer = start(dir, ["train", "--out", "runs/killed"]);
    await train(dir, "runs/whole", { steps: 2 });
    const stop = new AbortController();
    const onEvent = ({ type, step }) => type === "step" && step === 2 && stop.abort();
    await expect(train(dir, "runs/halted", { onEvent }, { signal: stop.signal })).rejects.toThrow();
    const broken = { name: "broken", steps: 3, run: () => Promise.reject(new Error("The optimizer caught fire.")) };
    await expect(train(dir, "runs/burnt", { algorithm: broken })).rejects.toThrow();

    const page = await open(await serve(dir, ["runs"]));
    const row = (name) => rowsOf(page, "Runs").filter({ hasText: name }).innerText();
    await eventually(() => row("killed")).toMatch(/running\s+6 of 30/);
    expect(await row("whole")).toMatch(/finished\s+2 of 2/);
    expect(await row("halted")).toMatch(/stopped\s+2 of 6/);
    expect(await row("burnt")).toMatch(/failed.*0 of 3/s);

    await page.getByRole("link", { name: "killed" }).click();
    await page.getByText("The run is at step 6 of 30. So far,").waitFor();
    await page.getByRole("link", { name: "Queue" }).click();
    await eventually(async () => (await figuresOf(page, "Counts")).running).toBe("16");
    trainer.child.kill("SIGKILL");
    await page.getByRole("banner").getByText("dead").waitFor();
    await eventually(() => figuresOf(page, "Counts")).toEqual({
      interrupted: "16",
      succeeded: "136",
      failed: "0",
      cancelled: "0",
    });
    expect(await page.getByRole("main").innerText()).not.toMatch(/running|busy/);
    await page.getByRole("link", { name: "Overview" }).click();
    await page.getByText("The run died at step 6 of 30.").waitFor();
    await page.getByLabel("Run", { exact: true }).selectOption("runs/burnt");
    await page.getByRole("alert").getByText("The optimizer caught fire.").waitFor();
  });

  test("appear as they start, and a healthy one has no finding at step 0 or 3", async () => {
    const dir = project();
    const page = await open(await serve(dir, []));
    await page.getByText("There are no runs yet").waitFor();

    const release = {};
    const gates = Object.fromEntries(
      ["check", 0, 3].map((step) => [step, new Promise((resolve) => (release[step] = resolve))]),
    );
    async function slow(task, ctx) {
      if (ctx.rollout.mode === "train") await gates[ctx.rollout.id.includes("check") ? "check" : stepOf(ctx)];
      return agent(task, ctx);
    }
    const training = train(dir, "runs/new", { agent: slow, ...small({ steps: 12, learningRate: 0.5 }) });
    await page.getByRole("cell", { name: "starting" }).waitFor();
    await page.getByRole("link", { name: "new" }).click();
    release.check();
    const diagnosis = page.getByRole("region", { name: "Diagnosis" });
    await chartOf(page, "val/reward").waitFor();
    for (const step of [0, 3]) {
      await diagnosis.getByText(`The run is at step ${step} of 12. No validation shows yet`).waitFor();
      expect(await diagnosis.locator(".finding").count()).toBe(0);
      release[step]();
    }
    await training;
    await diagnosis.getByText(/^The model improved/).waitFor();
  });

  test("show their best score and the options that differ, sorted and searched, with links that last", async () => {
    const dir = project();
    await train(dir, "runs/good", small({ learningRate: 2 }));
    await train(dir, "runs/slow", small({ learningRate: 1e-9 }));
    const server = await serve(dir, ["runs/good", "./runs/slow/"]);
    const page = await open(server);
    await eventually(() => columnOf(page, "Runs", "Run")).toEqual(["slow", "good"]);
    expect(await page.getByRole("columnheader").allInnerTexts()).toEqual([
      "Run",
      "Status",
      "Steps",
      "First",
      "Best",
      "At step",
      "learningRate",
      "Started",
    ]);
    await page.getByRole("button", { name: "Best" }).click();
    await eventually(() => columnOf(page, "Runs", "learningRate")).toEqual(["2", "1e-9"]);
    expect((await columnOf(page, "Runs", "Best"))[0]).toBe(
      readMetrics(join(dir, "runs/good")).at(-1)["val/reward"].toFixed(3),
    );
    await page.getByLabel("Search runs").fill("learningrate=1e-9");
    await eventually(() => columnOf(page, "Runs", "Run")).toEqual(["slow"]);
    await page.getByRole("link", { name: "slow" }).click();
    await page.getByText("lr-low").waitFor();

    server.child.kill("SIGINT");
    await server.done;
    await page.getByText("does not answer").first().waitFor();
    await train(dir, "runs/another", { steps: 1 });
    await serve(dir, ["runs"], new URL(server.url).port);
    await page.reload();
    await page.getByText("lr-low").waitFor();
    expect(await page.getByLabel("Run", { exact: true }).inputValue()).toBe("runs/slow");
  });

  test("are shown despite a run that never began, a damaged one and a bad line", async () => {
    const dir = project({ "runs/damaged/run.json": "{", "runs/train.log": "Not a run." });
    await train(dir, "runs/sweep/a", { steps: 2 });
    await train(dir, "runs/torn", { steps: 2 });
    await expect(train(dir, "runs/unwired", { agent: () => Promise.reject(new Error("No")) })).rejects.toThrow();
    const file = join(dir, "runs/torn/metrics.jsonl");
    writeFileSync(file, readFileSync(file, "utf8").replace("\n", "\nnot JSON\nnull\n"));

    const page = await open(
      await serve(
        dir,
        ["damaged", "sweep", "torn", "train.log", "unwired"].map((name) => `runs/${name}`),
      ),
    );
    await eventually(() => columnOf(page, "Runs", "Run")).toEqual(["torn", "sweep/a", "damaged", "unwired"]);
    await chartOf(page, "train/reward").getByRole("img").hover();
    await eventually(() => chartOf(page, "train/reward").getByRole("listitem").count()).toBe(2);
    for (const [name, problem] of [
      ["torn", /Line 2 of .* is not JSON/],
      ["damaged", /missing or damaged/],
      ["unwired", /failed before it began/],
    ]) {
      await page.goto(`${page.url().split("#")[0]}#run=runs/${name}`);
      await page.getByRole("alert").filter({ hasText: problem }).waitFor();
      if (name === "torn") await chartOf(page, "train/reward").waitFor();
    }
  });

  test("show the new rollouts of a folder that is deleted and trained again", async () => {
    const dir = project();
    await train(dir, "runs/a", { steps: 1, val: undefined, train: questions(4, "old") });
    const page = await open(await serve(dir, ["runs"]), "#run=runs/a&view=rollouts");
    const kinds = async () => [
      ...new Set((await columnOf(page, "Rollouts", "Task")).map((task) => task.split(" ")[0])),
    ];
    await eventually(kinds).toEqual(["old"]);
    rmSync(join(dir, "runs/a"), { recursive: true });
    await train(dir, "runs/a", { steps: 2, val: undefined, train: questions(4, "new") });
    await eventually(kinds).toEqual(["new"]);
    await page.getByText("32 rollouts").waitFor();
  });

  test("have charts that are whole, true under the pointer, and the reader's to choose", async () => {
    const dir = project();
    await train(dir, "short", { steps: 3 });
    const long = (run) =>
      Array.from({ length: 101 }, (_, step) => ({
        step,
        "train/reward": run + step / 100,
        "train/gradNorm": -1.2345e-7 * step,
        "time/step": 123_456_789 * step,
        "train/entropy": 5.5551 + step * 1e-6,
        "train/tokens": step,
      }));
    for (let run = 0; run < 11; run++) copyRun(dir, "short", `long${run}`, long(run));
    const page = await open(await serve(dir, ["."]));
    await eventually(() => rowsOf(page, "Runs").count()).toBe(12);
    const colours = await rowsOf(page, "Runs")
      .locator(".dot")
      .evaluateAll((dots) => dots.map((dot) => getComputedStyle(dot).backgroundColor));
    expect(new Set(colours).size).toBe(12);

    await page.getByRole("button", { name: "Draw none" }).click();
    for (const name of ["long0", "short"]) await page.getByLabel(`Draw ${name}`).click();
    const chart = chartOf(page, "train/reward");
    const readingsAt = async (share) => {
      const area = chart.locator(".u-over");
      await area.hover({ position: { x: share * (await area.boundingBox()).width, y: 50 } });
      return [
        await chart.locator("figcaption .faint").innerText(),
        ...(await chart.getByRole("listitem").allInnerTexts()).sort(),
      ];
    };
    await eventually(() => readingsAt(0.02)).toEqual(["step 2", "long0\n0.02", expect.stringMatching(/^short\n/)]);
    await eventually(() => readingsAt(0.96)).toEqual(["step 96", "long0\n0.96"]);
    await page.getByLabel("Smooth").click();
    await eventually(() => readingsAt(0.96)).toEqual(["step 96", "long0\n0.94"]);

    await page.getByLabel("Draw short").click();
    await chartOf(page, "val/reward").waitFor({ state: "detached" });
    for (const width of [1280, 380]) {
      await page.setViewportSize({ width, height: 900 });
      for (const metric of ["train/gradNorm", "time/step", "train/entropy"]) {
        await eventually(async () => (await labelsOf(chartOf(page, metric))).length).toBeGreaterThan(5);
        const labels = await labelsOf(chartOf(page, metric));
        expect(labels.filter(({ fits }) => !fits)).toEqual([]);
        expect(new Set(labels.map(({ text }) => text)).size).toBeGreaterThanOrEqual(labels.length - 1);
      }
    }

    await page.getByLabel("Add a chart").selectOption("train/tokens");
    await page.getByLabel("Remove time/step").click();
    await page.goto(`${page.url().split("#")[0]}#run=long3`);
    await page.reload();
    const shown = () => page.locator("figcaption b").allInnerTexts();
    await eventually(shown).toEqual(["train/reward", "train/entropy", "train/gradNorm", "train/tokens"]);
    await page.getByLabel("Remove train/tokens").click();
    await eventually(shown).toHaveLength(3);

    for (const [address, answer] of [
      ["#view=nothing", "no such page"],
      ["#run=0", "no run named 0"],
      ["#run=short&view=constructor", "no such page"],
      ["#run=short&view=rollout&rollout=x", "no such rollout"],
    ]) {
      await page.goto(page.url().split("#")[0] + address);
      await page.getByText(answer).waitFor();
    }
  });

  test("mark where each phase of a sequence begins", async () => {
    const dir = project();
    const phase = (name) => ({ ...small({ steps: 2 }), name });
    await train(dir, "run", { algorithm: sequence(phase("warm"), phase("polish")) });
    const page = await open(await serve(dir, ["run"]), "#run=run");
    await eventually(() => labelsOf(chartOf(page, "val/reward"))).toEqual(
      expect.arrayContaining(["warm", "polish"].map((text) => ({ text, fits: true }))),
    );
  });

  test("are compared task by task, before and after, and with each other, however much has been pruned", async () => {
    const dir = project();
    // Each run solves the tasks that `solved` lists for a step, and none at any other.
    const scripted =
      (solved) =>
      async ({ index }, ctx) => {
        await ask(ctx.llm, "?");
        return solved[stepOf(ctx)]?.includes(index) ?? false;
      };
    const common = { steps: 6, valEvery: 2, keepRollouts: 24, val: questions(8, "held out") };
    await train(dir, "a", { ...common, agent: scripted({ 0: [0, 1], 2: [1, 2, 3, 4, 5] }) });
    await train(dir, "b", { ...common, agent: scripted({ 6: [0, 1, 2] }), seed: 7 });
    const page = await open(await serve(dir, ["a", "b"]), "#run=a&view=validation");
    await eventually(() => figuresOf(page, "Comparison")).toMatchObject({
      Before: "0.250",
      After: "0.625",
      "Difference on 8 tasks": "+0.375",
      Verdict: "no clear difference",
    });
    await page.getByRole("button", { name: "fixed 4" }).click();
    await eventually(() => columnOf(page, "Tasks", "Task")).toEqual(
      [2, 3, 4, 5].map((index) => expect.stringContaining(`held out ${index}`)),
    );
    await page.getByRole("button", { name: "broken 1" }).click();
    await eventually(() => columnOf(page, "Tasks", "Change")).toEqual(["-1"]);
    for (const [side, heading] of [
      ["Before", "Step 0, validation"],
      ["After", "Step 2, validation"],
    ]) {
      await page.locator(`td[data-title=${side}] a`).click();
      await page.getByRole("heading", { name: heading }).waitFor();
      await page.goBack();
    }
    await page.getByLabel("Step", { exact: true }).selectOption("4");
    await page.getByRole("alert").getByText("has kept 0 of the 8 rollouts that scored step 4").waitFor();

    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByRole("link", { name: "Compare these two" }).click();
    await eventually(() => figuresOf(page, "Comparison")).toMatchObject({
      a: "0.625",
      b: "0.375",
      "Difference on 8 tasks": "-0.250",
    });
    expect(await page.getByRole("region", { name: "Options that differ" }).locator("dl").innerText()).toBe(
      "seed\n0 → 7",
    );
    await page.getByRole("button", { name: "broken 3" }).waitFor();
  });
});

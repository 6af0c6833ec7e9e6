// Prints the tables of docs/performance.md. Name the parts to run, as in `npm run bench:train -- a b llama`.
import { availableParallelism, cpus, loadavg } from "node:os";
import { mean } from "@agl/internal";
import { prompt } from "../../examples/quickstart/agent.js";
import type { Job, Result } from "./engine.js";
import { largeModel } from "./large-model.js";
import { LLAMA_FORMATS, llamaSeconds } from "./llama.js";
import { operationsOf, peakRate } from "./products.js";
import { engine, firstTokenSeconds, peer } from "./programs.js";
import { roundingErrors } from "./rounding.js";
import { type Cost, groups, SCRIPTS, TITLES } from "./workloads.js";

const QUICKSTART_STEPS = 2;
const SAMPLERS = ["float32", "int8"] as const;

const seconds = (value: number) => `${value.toFixed(value < 10 ? 2 : 1)} s`;
const gigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(2)} GB`;
const percent = (share: number) => `${Math.round(100 * share)}%`;
const times = (ratio: number) => `${ratio.toFixed(ratio < 2 ? 2 : 1)}×`;
const row = (...cells: (string | number)[]) => console.log(`| ${cells.join(" | ")} |`);
function table(...headings: string[]): void {
  console.log();
  row(...headings);
  row(...headings.map((_, column) => (column === 0 ? "---" : "---:")));
}

const peak = await peakRate();
let precision: string | undefined;

/** Runs a job with each of our samplers, and then the peer's version of it. */
async function compare(workload: keyof typeof TITLES, job: Job, name: string, peerJob: (ours: Result) => object) {
  table(TITLES[workload], "Sampling", "Learning", "Step", "Peak memory");
  const results = SAMPLERS.map((samplerPrecision) => {
    const ours = engine({ ...job, samplerPrecision });
    const operations = mean(ours.rows.map((rows) => operationsOf(rows).needed));
    const learning = `${seconds(ours.learning)} (${percent(operations / ours.learning / peak)} of peak)`;
    row(`AGL, ${samplerPrecision}`, seconds(ours.sampling), learning, seconds(ours.step), gigabytes(ours.peakBytes));
    return ours;
  });
  precision ??= await peer<string>({ kind: "precision" });
  const theirs = await peer<Cost>({ ...peerJob(results[0] as Result), precision });
  const phases = ["sampling", "learning", "step"] as const;
  row(`${name}, ${precision}`, ...phases.map((phase) => seconds(theirs[phase])), gigabytes(theirs.peakBytes));
  for (const [i, ours] of results.entries()) {
    row(`Ratio, ${SAMPLERS[i]}`, ...[...phases, "peakBytes" as const].map((key) => times(theirs[key] / ours[key])));
  }
  return results[0] as Result;
}

const byHand = (workload: "c" | "d") =>
  compare(workload, { kind: "script", script: SCRIPTS[workload] }, "transformers + PEFT", () => SCRIPTS[workload]);

const PARTS: Record<string, () => Promise<unknown>> = {
  a: () =>
    compare("a", { kind: "quickstart", steps: QUICKSTART_STEPS }, "TRL", ({ tasks }) => ({
      kind: "quickstart",
      steps: QUICKSTART_STEPS,
      tasks: tasks.flat().map(({ question, answer }) => ({
        prompt: [...prompt, { role: "user", content: question }],
        answer,
      })),
    })),

  async b() {
    const peerJob = () => ({ kind: "group", ...SCRIPTS.b });
    const { rows } = await compare("b", { kind: "script", script: SCRIPTS.b }, "TRL", peerJob);
    const extra = mean(rows.map(operationsOf).map(({ needed, repeated }) => repeated / needed));
    console.log(`\nLearning also computes ${percent(extra)} more products a second time.`);
  },
  c: () => byHand("c"),
  d: () => byHand("d"),

  async lead() {
    const ours = engine({ kind: "quickstart", steps: QUICKSTART_STEPS });
    table("The quickstart's step", "Rows trained", "Sampling", "Learning", "Step");
    const show = (name: string, { rows, sampling, learning, step }: Result) =>
      row(name, mean(rows.map(({ length }) => length)), ...[sampling, learning, step].map(seconds));
    show("As it is", ours);
    show("Tied groups trained too", engine({ kind: "replay", prompts: ours.prompts, share: true }));
    show("And no prefix shared", engine({ kind: "replay", prompts: ours.prompts, share: false }));
  },

  async llama() {
    const ours = SAMPLERS.map((name) => `AGL ${name}`);
    table("Sampling 256 + 32", ...ours, ...LLAMA_FORMATS.map((format) => `llama.cpp ${format}`));
    for (const copies of [8, 64]) {
      const job = { kind: "script", script: groups(1, copies, 3), learn: false } as const;
      const results = SAMPLERS.map((samplerPrecision) => engine({ ...job, samplerPrecision }).sampling);
      for (const format of LLAMA_FORMATS) {
        const once = () => llamaSeconds(format, copies);
        results.push(mean([await once(), await once(), await once()]));
      }
      row(`${copies} copies`, ...results.map(seconds));
    }
  },

  async rounding() {
    const { tokens, mean, largest } = await roundingErrors();
    const errors = `${mean.toFixed(3)} nats on average and ${largest.toFixed(2)} at most`;
    console.log(`\nOver ${tokens} tokens, the 8-bit sampler's log-probs are off by ${errors}.`);
  },

  async scale() {
    table("Rollouts of 256 + 32", "Step", "Peak memory");
    const steps = [1, 10].map((tasks) => {
      const { step, peakBytes } = engine({ kind: "script", script: groups(tasks, 8, 2) });
      row(`${tasks} × 8`, seconds(step), gigabytes(peakBytes));
      return step;
    });
    row("Ratio", times(Math.max(...steps) / Math.min(...steps)), "");
  },

  async start() {
    console.log(`\nFrom the start of a process to its first token: ${seconds(firstTokenSeconds())}.`);
  },

  async large() {
    const { step, peakBytes } = engine({ kind: "script", script: groups(1, 8, 1), model: await largeModel() });
    console.log(`\nA step of (b) in the shape of Qwen2.5-1.5B: ${seconds(step)}, ${gigabytes(peakBytes)}.`);
  },
};

const asked = process.argv.length > 2 ? process.argv.slice(2) : ["a", "b", "c", "d"];
const parts = asked.map((name) => {
  if (PARTS[name]) return PARTS[name];
  console.error(`There is no part "${name}". Choose from ${Object.keys(PARTS).join(", ")}.`);
  return process.exit(2);
});
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}.`);
console.log(`Matrix products peak at ${(peak / 1e9).toFixed(0)} GFLOP/s.`);
for (const part of parts) await part();

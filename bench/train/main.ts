// Prints the tables of docs/performance.md. Name the parts to run, as in `npm run bench:train -- a b llama`.
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import type { DeviceName } from "@agl/gpu-core";
import { mean } from "@agl/utils";
import { prompt } from "../../examples/quickstart/agent.js";
import { median, row, runParts, table } from "../harness.js";
import type { Job, Result } from "./engine.js";
import { LLAMA_FORMATS, llamaSeconds } from "./llama.js";
import { CONSTRAINTS, maskCosts } from "./masks.js";
import { operationsOf, peakRate } from "./products.js";
import { check, engine, firstTokenSeconds, peer, python } from "./programs.js";
import { roundingErrors } from "./rounding.js";
import { type Cost, groups, PICTURES, SCRIPTS, TITLES } from "./workloads.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    /** Each figure is the median of this many. */
    runs: { type: "string", default: "3" },
    device: { type: "string", default: "cpu" },
    /** Times torchPolicy, in the peer's Python. */
    torch: { type: "boolean" },
    /** Another checkout, compiled, whose engine is measured too. */
    baseline: { type: "string" },
    /** The peer's. Unset, each part tries both. */
    precision: { type: "string" },
  },
});
const [RUNS, device] = [Number(flags.runs), flags.device as DeviceName];
const QUICKSTART = { kind: "quickstart", steps: 2, device } as const;
const FIGURES = ["sampling", "learning", "step", "peakBytes"] as const;

const seconds = (value: number) => `${value.toFixed(value < 10 ? 2 : 1)} s`;
const gigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(2)} GB`;
const percent = (share: number) => `${Math.round(100 * share)}%`;
const times = (ratio: number) => `${ratio.toFixed(ratio < 2 ? 2 : 1)}×`;

const torch = flags.torch ? { python: await python() } : undefined;
const { kernels, peak } = await peakRate(torch ? "cpu" : device);

const medians = (costs: Cost[]) =>
  Object.fromEntries(FIGURES.map((key) => [key, median(costs.map((cost) => cost[key]))])) as unknown as Cost;
const repeat = <T>(measure: () => T) => Array.from({ length: RUNS }, measure);

function ours(job: Job, checkout?: string): Result {
  const results = repeat(() => engine({ device, torch, ...job }, checkout));
  return { ...(results[0] as Result), ...medians(results) };
}

/** The peer in whichever precision is faster on this very job. The second is stopped once it has lost. */
async function theirs(job: object): Promise<Cost & { precision: string }> {
  const once = (precision: string, timeout?: number) => peer({ ...job, precision, gpu: device !== "cpu" }, timeout);
  const start = performance.now();
  const [likely, rival] = kernels.includes("bfloat16") ? ["bfloat16", "float32"] : ["float32", "bfloat16"];
  let precision = flags.precision ?? likely;
  let first = (await once(precision)) as Cost;
  const other = flags.precision ? undefined : await once(rival, Math.ceil(performance.now() - start));
  if (other && other.step < first.step) [precision, first] = [rival, other];
  const costs = [first];
  while (costs.length < RUNS) costs.push((await once(precision)) as Cost);
  return { ...medians(costs), precision };
}

/** Runs a job, and then the baseline's and the peer's versions of it. */
async function compare(workload: keyof typeof TITLES, job: Job, name: string, peerJob: (ours: Result) => object) {
  table(TITLES[workload], "Sampling", "Learning", "Step", "Peak memory");
  const own = ours(job);
  const share = percent(mean(own.rows.map(operationsOf)) / own.learning / peak);
  row(
    "AGL",
    seconds(own.sampling),
    torch ? seconds(own.learning) : `${seconds(own.learning)} (${share} of peak)`,
    seconds(own.step),
    gigabytes(own.peakBytes),
  );
  function beside(label: string, cost: Cost): void {
    const cell = (key: keyof Cost) =>
      `${(key === "peakBytes" ? gigabytes : seconds)(cost[key])} (${times(cost[key] / own[key])})`;
    row(label, ...FIGURES.map(cell));
  }
  if (flags.baseline) beside("The baseline", ours(job, flags.baseline));
  const cost = await theirs(peerJob(own));
  beside(`${name}, ${cost.precision}`, cost);
}

const byHand = (workload: "c" | "d") =>
  compare(workload, { kind: "script", script: SCRIPTS[workload] }, "transformers + PEFT", () => SCRIPTS[workload]);

const PARTS: Record<string, () => Promise<unknown>> = {
  a: () =>
    compare("a", QUICKSTART, "TRL", ({ tasks }) => ({
      ...QUICKSTART,
      tasks: tasks.flat().map(({ question, answer }) => ({
        prompt: [...prompt, { role: "user", content: question }],
        answer,
      })),
    })),

  b: () => compare("b", { kind: "script", script: SCRIPTS.b }, "TRL", () => ({ kind: "group", ...SCRIPTS.b })),
  c: () => byHand("c"),
  d: () => byHand("d"),
  e: () =>
    compare("e", { kind: "pictures", ...PICTURES }, "TRL", ({ rows }) => ({
      kind: "pictures",
      ...PICTURES,
      steps: 1,
      promptTokens: rows[0]?.[0]?.prompt.length,
    })),

  async lead() {
    const own = ours(QUICKSTART);
    table("The quickstart's step", "Rows trained", "Sampling", "Learning", "Step");
    const show = (name: string, { rows, sampling, learning, step }: Result) =>
      row(name, mean(rows.map(({ length }) => length)), ...[sampling, learning, step].map(seconds));
    show("As it is", own);
    show("Tied groups trained too", ours({ kind: "replay", prompts: own.prompts, share: true }));
    show("And no prefix shared", ours({ kind: "replay", prompts: own.prompts, share: false }));
  },

  async llama() {
    table("Sampling 256 + 32", "AGL", ...LLAMA_FORMATS.map((format) => `llama.cpp ${format}`));
    for (const copies of [8, 64]) {
      const own = ours({ kind: "script", script: groups(1, copies, 3), learn: false }).sampling;
      const cells = [];
      for (const format of LLAMA_FORMATS) {
        const results: number[] = [];
        while (results.length < RUNS) results.push(await llamaSeconds(format, copies));
        cells.push(`${seconds(median(results))} (${times(median(results) / own)})`);
      }
      row(`${copies} copies`, seconds(own), ...cells);
    }
  },

  async rounding() {
    table("Option", "Mean error", "Largest error", "Sampling 1 × (256 + 32)");
    for (const options of [
      { arithmetic: "float32" },
      { arithmetic: "bfloat16" },
      { samplerPrecision: "int8" },
      { weights: "int8" },
      { weights: "int4" },
    ] as const) {
      const { mean, largest } = await roundingErrors(options);
      const { sampling } = ours({ kind: "script", script: groups(1, 1, 2), learn: false, ...options });
      row(JSON.stringify(options), mean.toFixed(3), largest.toFixed(2), seconds(sampling));
    }
  },

  async masks() {
    table("Sampling 32 replies, for each token", "Without a mask", "With it", "Added");
    for (const [name, constraint] of Object.entries(CONSTRAINTS)) {
      const costs = await maskCosts(constraint, RUNS);
      const [free, masked] = [median(costs.map(({ free }) => free)), median(costs.map(({ masked }) => masked))];
      row(name, ...[free, masked].map((cost) => `${(1000 * cost).toFixed(2)} ms`), percent(masked / free - 1));
    }
  },

  async scale() {
    table("Rollouts of 256 + 32", "Step", "Peak memory");
    const steps = [1, 10].map((tasks) => {
      const { step, peakBytes } = ours({ kind: "script", script: groups(tasks, 8, 2) });
      row(`${tasks} × 8`, seconds(step), gigabytes(peakBytes));
      return step;
    });
    row("Ratio", times(Math.max(...steps) / Math.min(...steps)), "");
  },

  async start() {
    console.log(`\nFrom the start of a process to its first token: ${seconds(median(repeat(firstTokenSeconds)))}.`);
  },

  async large() {
    const { step, peakBytes } = ours({
      ...QUICKSTART,
      steps: 1,
      model: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
      weights: "int4",
    });
    console.log(`\nA step of (a) on SmolLM2-1.7B in int4: ${seconds(step)}, ${gigabytes(peakBytes)}.`);
  },

  async check() {
    console.log(`\nOn the ${device} device, against transformers and PEFT. ${check(device)}`);
  },
};

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}.`);
console.log(`With ${kernels}, matrix products peak at ${(peak / 1e9).toFixed(0)} GFLOP/s.`);
await runParts(PARTS, positionals.length > 0 ? positionals : ["a", "b", "c", "d", "e"]);

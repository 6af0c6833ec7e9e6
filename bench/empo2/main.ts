// What EMPO²'s memory costs: one search of a full slot, and its share of a training step on the quickstart's model.
import { fileURLToPath } from "node:url";
import { empo2 } from "@agl/algo-empo2";
import { Trainer } from "@agl/core";
import { localEmbedder } from "@agl/empo2-embedding";
import { launchMemory, tipMemory } from "@agl/empo2-memory";
import type { Memory, Metrics } from "@agl/types";
import { randomStream, sum } from "@agl/utils";
import quickstart from "../../examples/quickstart/agl.config.js";

const [ENTRIES, DIMENSIONS, SEARCHES] = [1000, 384, 1000];
const STEPS = 6;

/** Every key is distinct and passes the threshold, so each search scores and sorts the whole slot. */
async function timeSearch(memory: Memory) {
  const random = randomStream("search");
  const key = () => Float32Array.from({ length: DIMENSIONS }, random);
  for (let n = 0; n < ENTRIES; n++) await memory.add("slot", { key: key(), content: `Tip ${n}.`, score: random() });
  const times: number[] = [];
  for (const query of Array.from({ length: SEARCHES }, key)) {
    const began = performance.now();
    const { length } = await memory.search("slot", query);
    times.push(performance.now() - began);
    if (length !== 10) throw new Error(`A search gave ${length} tips.`);
  }
  await memory.close?.();
  times.sort((a, b) => a - b);
  return { "median ms": rounded(times[SEARCHES / 2]), "95th percentile ms": rounded(times[SEARCHES * 0.95]) };
}

async function trainSteps(): Promise<Metrics[]> {
  const steps: Metrics[] = [];
  const [memory, embedder] = [tipMemory(), localEmbedder()];
  await new Trainer({
    ...quickstart,
    val: undefined,
    algorithm: empo2({ memory, embedder, steps: STEPS, slot: () => "all", tipMaxTokens: 16 }),
    onEvent: (event) => event.type === "step" && steps.push(event.metrics),
  }).fit(quickstart.agent, { root: fileURLToPath(new URL("../../examples/quickstart", import.meta.url)) });
  return steps;
}

function describe(steps: Metrics[]) {
  const total = (name: string) => sum(steps.map((step) => step[name] ?? 0));
  const [tips, memory] = [total("time/tips"), total("time/memory")];
  const rest = total("time/step") - tips - memory;
  return {
    steps: steps.length,
    "sampling and update s": rounded(rest / steps.length),
    "writing tips s": rounded(tips / steps.length),
    "memory s": rounded(memory / steps.length),
    "memory adds %": rounded((100 * memory) / rest),
  };
}

const rounded = (value = Number.NaN) => Number(value.toFixed(2));

const parts = process.argv.length > 2 ? process.argv.slice(2) : ["search", "step"];

if (parts.includes("search")) {
  console.log(`A search of ${ENTRIES} entries of ${DIMENSIONS} numbers`);
  console.table({ "in process": await timeSearch(tipMemory()), "over HTTP": await timeSearch(await launchMemory()) });
}

if (parts.includes("step")) {
  console.log("A step of the quickstart");
  const steps = await trainSteps();
  const withTips = steps.filter((step) => "empo2/tipsSeen" in step);
  const without = steps.filter((step) => !withTips.includes(step));
  console.table({ all: describe(steps), "with tips": describe(withTips), "without tips": describe(without) });
}

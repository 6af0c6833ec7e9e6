// Prints the table of docs/algorithms.md: how soon each schedule reaches a validation reward when a few rollouts are slow.
import { setTimeout as sleep } from "node:timers/promises";
import { type GrpoOptions, grpo } from "@agl/algo-grpo";
import { defineAgent, Trainer } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import { mean, randomStream } from "@agl/utils";

const TOOL_MS = 1000;
const TARGET = 0.9;
const SEEDS = [1, 2, 3];
const MAX_STEPS = 60;
const CONTENDERS: Record<string, GrpoOptions> = {
  "`sync`": {},
  "`partial`": { schedule: "partial" },
  "`async`": { schedule: "async" },
  "`partial`, `poolSize: 32`": { schedule: "partial", poolSize: 32 },
  "`async`, `poolSize: 32`": { schedule: "async", poolSize: 32 },
  // A control, with as many rollouts in flight as that pool has.
  "`sync`, `tasksPerStep: 32`": { tasksPerStep: 32 },
};

/** A task ends in one of 36 signs. Each sign wants a byte from one eighth of the range, and must be learned by itself. */
const SIGNS = [..."abcdefghijklmnopqrstuvwxyz0123456789"];
const tasks = (name: string) => SIGNS.map((sign) => `${name} ${sign}`);

const agent = defineAgent(async (task: string, { llm, rollout, signal }) => {
  const response = await fetch(`${llm.baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${llm.apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({ model: llm.model, messages: [{ role: "user", content: task }], max_tokens: 1 }),
    signal,
  });
  const { choices } = (await response.json()) as { choices: [{ message: { content: string } }] };
  // Validation skips the tool, so that it gives the pool no free time.
  if (rollout.mode === "train")
    await sleep(randomStream(rollout.seed)() < 0.1 ? 10 * TOOL_MS : TOOL_MS, null, { signal });
  return choices[0].message.content.charCodeAt(0) >> 5 === SIGNS.indexOf(task.slice(-1)) % 8;
});

/** Wall time from the end of the first validation to the first that meets the target. */
async function race(options: GrpoOptions, seed: number): Promise<{ seconds: number; steps: number }> {
  const stop = new AbortController();
  let started = 0;
  let result: { seconds: number; steps: number } | undefined;
  const trainer = new Trainer({
    policy: bigramPolicy(),
    algorithm: grpo({ steps: MAX_STEPS, ...options }),
    ...{ seed, concurrency: 256, valEvery: 1 },
    onEvent(event) {
      if (event.type !== "step") return;
      if (event.step === 0) started = performance.now();
      if ((event.metrics["val/reward"] ?? 0) < TARGET) return;
      result = { seconds: (performance.now() - started) / 1000, steps: event.step };
      stop.abort();
    },
  });
  await trainer.fit(agent, { train: tasks("train"), val: tasks("val"), signal: stop.signal }).catch((error) => {
    if (!result) throw error;
  });
  if (result) return result;
  throw new Error(`${JSON.stringify(options)} did not reach ${TARGET} in ${MAX_STEPS} steps on seed ${seed}.`);
}

console.log(`| Schedule | Seconds to ${TARGET}, by seed | Mean steps | Seconds a step | Sooner than \`sync\` |`);
console.log("| --- | --- | ---: | ---: | ---: |");
let baseline: number | undefined;
for (const [name, options] of Object.entries(CONTENDERS)) {
  const results = [];
  for (const seed of SEEDS) results.push(await race(options, seed));
  const [seconds, steps] = [mean(results.map(({ seconds }) => seconds)), mean(results.map(({ steps }) => steps))];
  baseline ??= seconds;
  const each = results.map(({ seconds }) => seconds.toFixed(1)).join(", ");
  const cells = [name, each, steps.toFixed(1), (seconds / steps).toFixed(2), `${(baseline / seconds).toFixed(1)}×`];
  console.log(`| ${cells.join(" | ")} |`);
}

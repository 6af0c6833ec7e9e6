// Whether a long run slows down or swells: its last 1,000 rollouts of 10,000 against its second 1,000.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { defineAgent, Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { createSpan, type Store } from "@agl/types";
import OpenAI from "openai";

const WINDOW = 1000;
const WINDOWS = 10;
const STEP = { tasksPerStep: 25, groupSize: 8 };
const STEPS_PER_WINDOW = WINDOW / (STEP.tasksPerStep * STEP.groupSize);

/** The reward is noise, so that groups never tie and every step does the same work. */
const agent = defineAgent(async (content: string, { llm, rollout }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  await client.chat.completions.create({ model: llm.model, messages: [{ role: "user", content }], max_tokens: 16 });
  return (rollout.seed % 1000) / 1000;
});

async function fill(store: Store, count: number): Promise<void> {
  for (let filled = 0; filled < count; filled += WINDOW) {
    const rollouts = await store.enqueue(Array(WINDOW).fill({ input: "old", runId: "old", start: {} }));
    const attempts = rollouts.flatMap(({ attempt }) => attempt ?? []);
    await store.appendSpans(attempts.map((attempt) => createSpan(attempt, "old", { text: "x".repeat(1000) })));
    await Promise.all(attempts.map((attempt) => store.updateAttempt(attempt, { status: "succeeded" })));
  }
}

async function measure(alreadyStored: number) {
  const dir = mkdtempSync(join(tmpdir(), "agl-bench-"));
  const store = sqliteStore(join(dir, "store.sqlite"));
  const windows: { "rollouts/s": number; "heap MB": number; "RSS MB": number }[] = [];
  try {
    await fill(store, alreadyStored);
    let began = performance.now();
    const trainer = new Trainer({
      store,
      policy: bigramPolicy({ learningRate: 0.01 }),
      algorithm: grpo({ ...STEP, steps: WINDOWS * STEPS_PER_WINDOW }),
      onEvent(event) {
        if (event.type !== "step" || event.step % STEPS_PER_WINDOW !== 0) return;
        const rate = WINDOW / ((performance.now() - began) / 1000);
        globalThis.gc?.();
        const { heapUsed, rss } = process.memoryUsage();
        windows.push({ "rollouts/s": rate, "heap MB": heapUsed / 1e6, "RSS MB": rss / 1e6 });
        began = performance.now();
      },
    });
    const train = Array.from({ length: 500 }, (_, index) => `Task ${index}. ${"Some context. ".repeat(20)}`);
    await trainer.fit(agent, { train, out: join(dir, "run") });
  } finally {
    await store.close();
    rmSync(dir, { recursive: true });
  }
  return windows;
}

for (const alreadyStored of [0, 100_000]) {
  const windows = await measure(alreadyStored);
  // The first window also pays for compiling the code.
  const [early, late] = [windows[1], windows.at(-1)];
  if (!early || !late) throw new Error("The run ended early.");
  console.log(`On a store that starts with ${alreadyStored.toLocaleString("en")} rollouts`);
  const rows = (Object.keys(early) as (keyof typeof early)[]).map((name) => [
    name,
    {
      "at 2,000": Math.round(early[name]),
      "at 10,000": Math.round(late[name]),
      ratio: Number((late[name] / early[name]).toFixed(2)),
    },
  ]);
  console.table(Object.fromEntries(rows));
}

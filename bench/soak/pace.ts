// Whether a long run slows down or swells: its last 1,000 rollouts of 10,000 against its second 1,000.
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { defineAgent, Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { createSpan, type Store } from "@agl/types";
import OpenAI from "openai";
import { row, scratchFolder, table } from "../harness.js";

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
  const dir = scratchFolder();
  const store = sqliteStore(join(dir, "store.sqlite"));
  const windows: { rate: number; heap: number; resident: number }[] = [];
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
        windows.push({ rate, heap: heapUsed / 1e6, resident: rss / 1e6 });
        began = performance.now();
      },
    });
    const train = Array.from({ length: 500 }, (_, index) => `Task ${index}. ${"Some context. ".repeat(20)}`);
    await trainer.fit(agent, { train, out: join(dir, "run") });
  } finally {
    await store.close();
  }
  return windows;
}

export async function pace(): Promise<void> {
  table("Rollouts in the store at the start", "Rollouts/s", "Heap, MB", "Resident memory, MB");
  for (const alreadyStored of [0, 100_000]) {
    const windows = await measure(alreadyStored);
    // The first window also pays for compiling the code.
    const [early, late] = [windows[1], windows.at(-1)];
    if (!early || !late) throw new Error("The run ended early.");
    const change = (key: keyof typeof early) => `${Math.round(early[key])}, then ${Math.round(late[key])}`;
    row(alreadyStored, change("rate"), change("heap"), change("resident"));
  }
}

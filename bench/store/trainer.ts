import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { grpo } from "@agl/algo-grpo";
import { defineAgent, Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");

const agent = defineAgent(async (content: string, { llm }) => {
  const response = await fetch(`${llm.baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${llm.apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({ model: llm.model, messages: [{ role: "user", content }], max_tokens: 8 }),
  });
  if (!response.ok) throw new Error(await response.text());
  await response.json();
  // Noise, so that every group has advantages and every step does the same work.
  return Math.random();
});

/** Trains for 10,000 rollouts, and measures each thousand: its rate, and the memory still in use after it. */
export async function trainerByThousand(path: string): Promise<{ rate: number; megabytes: number }[]> {
  const thousands: { rate: number; megabytes: number }[] = [];
  const store = sqliteStore(path);
  let since = performance.now();
  const trainer = new Trainer<string>({
    store,
    policy: bigramPolicy(),
    algorithm: grpo({ steps: 100, tasksPerStep: 10, groupSize: 10 }),
    logger: { ...console, debug() {}, info() {} },
    onEvent(event) {
      if (event.type !== "step" || event.step !== 10 * (thousands.length + 1)) return;
      const rate = 1e6 / (performance.now() - since);
      collectGarbage();
      const { heapUsed, external } = process.memoryUsage();
      thousands.push({ rate, megabytes: (heapUsed + external) / 1e6 });
      since = performance.now();
    },
  });
  await trainer.fit(agent, { train: Array.from({ length: 100 }, (_, n) => `Task ${n}. ${"x".repeat(1000)}`) });
  await store.close();
  return thousands;
}

// How long each view takes to appear in Chromium, for a run of one step and for that step repeated 1,000 times.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { defineAgent, Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import OpenAI from "openai";
import { launch } from "../../e2e/support/browser.js";

const BIN = join(import.meta.dirname, "../../packages/cli/bin.js");
const LOADS = 5;
/** Each view's address, and what is on the page once it has loaded. */
const VIEWS = {
  curves: ["#view=curves", "canvas", "text=/The model|Whether the model/"],
  rollouts: ["#view=rollouts", ".token"],
  queue: ["#view=queue", "td a"],
};

const agent = defineAgent(async (content: string, { llm, rollout }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  await client.chat.completions.create({ model: llm.model, messages: [{ role: "user", content }], max_tokens: 32 });
  return rollout.seed % 2;
});

/** Trains one real step of 100 rollouts, and copies its rollouts and metrics until there are `steps`. */
async function writeRun(out: string, steps: number): Promise<void> {
  const store = sqliteStore(join(out, "store.sqlite"));
  const algorithm = grpo({ steps: 1, tasksPerStep: 10, groupSize: 10 });
  const train = Array.from({ length: 10 }, (_, index) => `Task ${index}. ${"Some context. ".repeat(20)}`);
  await new Trainer({ store, algorithm, policy: bigramPolicy() }).fit(agent, { train, out });
  const { items } = await store.listRollouts();
  const spans = await Promise.all(items.map(({ id }) => store.listSpans(id)));
  for (let step = 1; step < steps; step++) {
    const copies = await store.enqueue(
      items.map(({ id, input, mode, runId, groupId }) => {
        return {
          id: `${id}-${step}`,
          groupId: `${groupId}-${step}`,
          metadata: { "agl.step": step },
          input,
          mode,
          runId,
          start: {},
        };
      }),
    );
    const refs = copies.map(({ id, attempt }) => ({ rolloutId: id, attemptId: attempt?.attemptId ?? "" }));
    await store.appendSpans(refs.flatMap((ref, index) => spans[index]?.map((span) => ({ ...span, ...ref })) ?? []));
    await Promise.all(refs.map((ref) => store.updateAttempt(ref, { status: "succeeded" })));
  }
  await store.close();
  const path = join(out, "metrics.jsonl");
  const line = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(
    path,
    Array.from({ length: steps }, (_, step) => `${JSON.stringify({ ...line, step: step + 1 })}\n`).join(""),
  );
}

async function timeViews(out: string): Promise<Record<string, number>> {
  const server = spawn(process.execPath, [BIN, "dashboard", out, "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [url] = String(await once(server.stdout, "data")).match(/http:\S+/) ?? [];
  const browser = await launch();
  const medians: Record<string, number> = {};
  try {
    for (const [view, [hash, ...marks]] of Object.entries(VIEWS)) {
      const times: number[] = [];
      while (times.length < LOADS) {
        const page = await browser.newPage();
        const began = performance.now();
        await page.goto(`${url}${hash}`);
        for (const mark of marks) await page.locator(mark).first().waitFor();
        times.push(performance.now() - began);
        await page.close();
      }
      medians[view] = Math.round(times.sort((a, b) => a - b)[LOADS >> 1] ?? 0);
    }
  } finally {
    server.kill();
    await browser.close();
  }
  return medians;
}

const dir = mkdtempSync(join(tmpdir(), "agl-bench-"));
try {
  await writeRun(join(dir, "short"), 1);
  await writeRun(join(dir, "long"), 1000);
  const [short, long] = [await timeViews(join(dir, "short")), await timeViews(join(dir, "long"))];
  const rows = Object.entries(long).map(([view, ms]) => [
    view,
    {
      "100 rollouts, ms": short[view],
      "100,000 rollouts, ms": ms,
      ratio: Number((ms / (short[view] ?? ms)).toFixed(1)),
    },
  ]);
  console.table(Object.fromEntries(rows));
} finally {
  rmSync(dir, { recursive: true });
}

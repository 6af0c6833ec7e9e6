// How long each view takes to appear in Chromium, with 50 runs of 1,000 steps and 100,000 rollouts in one of them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { defineAgent, Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import OpenAI from "openai";
import { launch } from "../../e2e/support/browser.js";
import { median, row, scratchFolder, table } from "../harness.js";

const BIN = join(import.meta.dirname, "../../packages/cli/bin.js");
const [RUNS, STEPS, LOADS] = [50, 1000, 5];

const agent = defineAgent(async (content: string, { llm, rollout }) => {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  await client.chat.completions.create({ model: llm.model, messages: [{ role: "user", content }], max_tokens: 32 });
  return rollout.seed % 2;
});
const tasks = (count: number, name = "Task") =>
  Array.from({ length: count }, (_, index) => `${name} ${index}. ${"Some context. ".repeat(20)}`);

/** Trains one real step of 100 rollouts, and copies them to every later step. One in 100 fails. Gives one's id. */
async function writeRollouts(out: string): Promise<string> {
  const store = sqliteStore(join(out, "store.sqlite"));
  const algorithm = grpo({ steps: 1, tasksPerStep: 10, groupSize: 10 });
  await new Trainer({ store, algorithm, policy: bigramPolicy() }).fit(agent, {
    train: tasks(10),
    val: tasks(200, "Held out"),
    out,
  });
  const items = (await store.listRollouts()).items.filter(({ mode }) => mode === "train");
  const spans = await Promise.all(items.map(({ id }) => store.listSpans(id)));
  for (let step = 1; step < STEPS; step++) {
    const copies = await store.enqueue(
      items.map(({ id, input, mode, runId, groupId }) => {
        const place = { id: `${id}-${step}`, groupId: `${groupId}-${step}`, metadata: { "agl.step": step } };
        return { ...place, input, mode, runId, start: {} };
      }),
    );
    const refs = copies.map(({ id, attempt }) => ({ rolloutId: id, attemptId: attempt?.attemptId ?? "" }));
    await store.appendSpans(refs.flatMap((ref, index) => spans[index]?.map((span) => ({ ...span, ...ref })) ?? []));
    const failure = { status: "failed", error: { code: "AGL_AGENT_FAILED", message: `No row ${step}.` } } as const;
    await Promise.all(refs.map((ref, index) => store.updateAttempt(ref, index ? { status: "succeeded" } : failure)));
  }
  await store.close();
  return `${items[1]?.id}-500`;
}

/** Gives every run the real step's metrics at each of its steps, and a seed of its own. */
function writeRuns(folder: string): void {
  const read = (name: string) => readFileSync(join(folder, "0", name), "utf8");
  const [record, [first, second]] = [
    JSON.parse(read("run.json")),
    read("metrics.jsonl")
      .split("\n", 2)
      .map((line) => JSON.parse(line)),
  ];
  const training = Object.fromEntries(Object.entries(second).filter(([name]) => !name.startsWith("val/")));
  const later = Array.from({ length: STEPS - 1 }, (_, index) => ({ ...training, step: index + 2 }));
  writeFileSync(
    join(folder, "0/metrics.jsonl"),
    [first, second, ...later].map((line) => `${JSON.stringify(line)}\n`).join(""),
  );
  for (let seed = 1; seed < RUNS; seed++) {
    const dir = join(folder, String(seed));
    mkdirSync(dir);
    cpSync(join(folder, "0/metrics.jsonl"), join(dir, "metrics.jsonl"));
    writeFileSync(
      join(dir, "run.json"),
      JSON.stringify({ ...record, id: `r${seed}`, settings: { ...record.settings, seed } }),
    );
  }
}

const folder = scratchFolder();
const rollout = await writeRollouts(join(folder, "0"));
writeRuns(folder);

/** Each view's address, and what is on the page once it has loaded. */
const VIEWS = {
  Runs: ["", "td a", "canvas"],
  Overview: ["#run=0", "canvas", ".lead"],
  Validation: ["#run=0&view=validation", "td a"],
  Rollouts: ["#run=0&view=rollouts", "td a"],
  "One step's rollouts": ["#run=0&view=rollouts&step=500", "td a"],
  "One rollout": [`#run=0&view=rollout&rollout=${rollout}`, ".turn"],
  Errors: ["#run=0&view=errors", ".error"],
  Queue: ["#run=0&view=queue", "td a"],
};
const WHOLE = { "A sorted search, once all are read": ["#run=0&view=rollouts&search=task 3&sort=-reward", "td a"] };

const browser = await launch();

/** Each gets a new server, so that its first opening finds nothing remembered. */
async function measure(views: Record<string, string[]>, prepare?: (url: string) => Promise<void>): Promise<void> {
  for (const [view, [address, ...marks]] of Object.entries(views)) {
    const server = spawn(process.execPath, [BIN, "dashboard", ".", "--port", "0"], {
      cwd: folder,
      stdio: ["ignore", "pipe", "inherit"],
    });
    try {
      const [url = ""] = String(await once(server.stdout, "data")).match(/http:\S+/) ?? [];
      await prepare?.(url);
      const times: number[] = [];
      while (times.length < LOADS) {
        // The page's policy would refuse the check below, which runs at every frame.
        const page = await browser.newPage({ bypassCSP: true });
        const began = performance.now();
        await page.goto(url + address);
        await page.waitForFunction(`${JSON.stringify(marks)}.every((mark) => document.querySelector(mark))`);
        times.push(performance.now() - began);
        await page.close();
      }
      row(view, times[0] as number, median(times));
    } finally {
      server.kill();
    }
  }
}

let readingSeconds = 0;
async function readAll(url: string): Promise<void> {
  const began = performance.now();
  while (Object(await (await fetch(`${url}api/rollouts?run=0`)).json()).unread > 0);
  readingSeconds = (performance.now() - began) / 1000;
}

table("View", "First opening, ms", `Median of ${LOADS}, ms`);
await measure(VIEWS)
  .then(() => measure(WHOLE, readAll))
  .finally(() => browser.close());
console.log(`\nReading all the rollouts for a search took ${readingSeconds.toFixed(1)} s.`);

import { setTimeout as sleep } from "node:timers/promises";
import { baseline } from "@agl/algo-baseline";
import { Trainer } from "@agl/core";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import { createSpan } from "@agl/types";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";

function setUp(options = {}, config = {}) {
  const [lines, store] = [[], memoryStore()];
  const logger = { debug() {}, info: (line) => lines.push(line), warn: vi.fn(), error: vi.fn() };
  onTestFinished(() => store.close());
  const trainer = new Trainer({ algorithm: baseline(options), store, logger, ...config });
  return { trainer, store, logger, lines, having: (text) => lines.filter((line) => line.includes(text)) };
}

/** A hand-written runner, which knows only the store. `work` may return how the attempt ended. */
async function serve(store, count, work) {
  for (let served = 0; served < count; served++) {
    const [rollout] = await store.claim({ workerId: "by-hand", waitMs: 30_000 });
    await store.updateAttempt(rollout.attempt, { status: "succeeded", ...(await work(rollout)) });
  }
}

const unused = () => expect.unreachable();

describe("log lines", () => {
  test.each([
    ["keys", 'Attribute keys: ["stage"]'],
    ["key_values", 'Attributes: {"stage":"collect"}'],
    ["none", null],
  ])("at spanVerbosity %s", async (spanVerbosity, detail) => {
    vi.stubEnv("TZ", "Asia/Kolkata");
    onTestFinished(() => vi.unstubAllEnvs());
    const adapter = { adapt: (spans) => spans.map(({ name }) => name) };
    const { trainer, store, lines } = setUp(
      { spanVerbosity },
      { concurrency: 0, adapter, resources: { prompt: "Hi", search: { apiKey: "secret" } } },
    );
    const spanOf = ({ attempt }, name, rest) => ({
      ...createSpan(attempt, name, { stage: "collect" }),
      spanId: name,
      ...rest,
    });
    await Promise.all([
      trainer.fit(unused, { train: [{ q: 1 }] }),
      serve(store, 2, async (rollout) => {
        const isFirst = rollout.attempt.sequenceId === 1;
        const times = isFirst ? { startTime: 1e9, endTime: 1e9 + 1.5 } : { startTime: null, endTime: null };
        await store.appendSpans([spanOf(rollout, isFirst ? "lost" : "kept", times)]);
        await sleep(5);
        return isFirst ? { status: "unresponsive", error: { code: "AGL_CANCELLED", message: "It died." } } : {};
      }),
    ]);

    const [{ id, startTime, endTime }] = (await store.listRollouts()).items;
    const [first, second] = (await store.listAttempts(id)).map(({ attemptId }) => attemptId);
    const ifShown = (line) => (detail ? [`${line} seconds. ${detail}`] : []);
    expect(lines).toEqual([
      'Initial resources set: {"prompt":"Hi","search":{"apiKey":"[hidden]"}}',
      "Proceeding epoch 1/1.",
      "Processing index 0. 1 train indices and 0 val indices in total.",
      `Enqueued rollout ${id} in train mode with sample: {"q":1}`,
      "Waiting for 1 harvest tasks to complete...",
      `[Rollout ${id}] Finished with status succeeded in ${(endTime - startTime).toFixed(2)} seconds.`,
      `[Rollout ${id} | Attempt 1] ID: ${first}. Status: unresponsive. Worker: by-hand`,
      `[Rollout ${id} | Attempt 1] Error: It died.`,
      ...ifShown(
        `[Rollout ${id} | Attempt ${first} | Span lost] #1 (lost) From 2001-09-09T07:16:40.000, to 2001-09-09T07:16:41.500, 1.50`,
      ),
      `[Rollout ${id} | Attempt 2] ID: ${second}. Status: succeeded. Worker: by-hand`,
      ...ifShown(`[Rollout ${id} | Attempt ${second} | Span kept] #2 (kept) From unknown, to unknown, unknown`),
      `[Rollout ${id}] Adapted data: ["kept"]`,
      `[Rollout ${id}] Reward: none.`,
      "Finished 1 rollouts.",
    ]);
  });

  test.each([
    ["keys", /"prompt":"11 tokens","response":"\d tokens"/, 1],
    ["key_values", /"prompt":\[10,117,/, 1],
    ["none", /"prompt":"11 tokens"/, 0],
  ])("a model call at spanVerbosity %s", async (spanVerbosity, adapted, transcripts) => {
    const rewards = { short: ({ results }) => results.map(() => ({ value: 0.5, reason: "Brief." })) };
    const { trainer, having } = setUp({ spanVerbosity }, { policy: bigramPolicy(), rewards });
    const keys = [];
    const agent = async (content, { llm }) => {
      const { baseURL, apiKey, model } = llm.as("solver");
      keys.push(apiKey);
      await new OpenAI({ baseURL, apiKey }).chat.completions.create({
        model,
        messages: [{ role: "user", content }],
        max_tokens: 2,
      });
      return { reward: 1, output: { answer: 4 } };
    };
    await trainer.fit(agent, { train: ["2+\n2"] });
    expect(having("Adapted data")).toEqual([expect.stringMatching(adapted)]);
    expect(having('] user (solver): "2+\\n2"')).toHaveLength(transcripts);
    expect(having('] assistant (solver): "')).toHaveLength(transcripts);
    expect(having('] Score "short": 0.5. Reason: "Brief."')).toHaveLength(1);
    expect(having('] Reward: 1.5. Output: {"answer":4}')).toHaveLength(1);
    expect(having(keys[0])).toEqual([]);
  });

  test("an agent or an adapter that throws is reported, and the run goes on", async () => {
    const { trainer, having } = setUp({}, { adapter: { adapt: () => JSON.parse("{") } });
    await trainer.fit((task) => task.toFixed() === "1", { train: ["one", 1] });
    expect(having("Error: task.toFixed is not a function")).toHaveLength(1);
    expect(having("The adapter failed")).toHaveLength(2);
    expect(having("Finished 2 rollouts.")).toHaveLength(1);
  });

  test("with no tasks it logs an error and returns", async () => {
    const { trainer, logger, lines } = setUp();
    await trainer.fit(unused, {});
    expect(logger.error.mock.calls).toEqual([[expect.stringContaining("no tasks")]]);
    expect(lines).toEqual([]);
  });
});

describe("order", () => {
  test("five samples at maxQueueLength 1 arrive whole and in order, and at most two wait", async () => {
    const { trainer, store } = setUp({ maxQueueLength: 1, pollingIntervalSeconds: 0.01 }, { concurrency: 0 });
    const [samples, arrived, waiting] = [["alpha", "beta", { gamma: [3] }, 4, "alpha"], [], []];
    await Promise.all([
      trainer.fit(unused, { train: samples }),
      serve(store, 5, async ({ input }) => {
        arrived.push(input);
        await sleep(100);
        waiting.push((await store.listRollouts({ statuses: ["queuing"] })).total);
      }),
    ]);
    expect(arrived).toEqual(samples);
    expect(Math.max(...waiting)).toBe(2);
  });

  test("a full queue moves when a rollout finishes, without waiting for the next poll", async () => {
    const { trainer, having } = setUp({ maxQueueLength: 0, pollingIntervalSeconds: 3600 }, { concurrency: 1 });
    await trainer.fit(() => sleep(5, 1), { train: [1, 2, 3, 4, 5] });
    expect(having("Reward: 1.")).toHaveLength(5);
  });

  test("each epoch takes the training tasks and then the validation tasks, and ends before the next begins", async () => {
    const { trainer, lines } = setUp({ epochs: 2 }, { concurrency: 1 });
    const seen = [];
    await trainer.fit((task, { rollout }) => seen.push(`${rollout.mode} ${task}`), { train: ["a", "b"], val: ["c"] });
    expect(seen.join()).toBe("train a,train b,val c,train a,train b,val c");
    expect(lines[lines.indexOf("Proceeding epoch 2/2.") - 1]).toBe("Finished 3 rollouts.");
    expect(lines).toContain("Processing index 2. 2 train indices and 1 val indices in total.");
    expect(lines.at(-1)).toBe("Finished 6 rollouts.");
  });

  test("stops when told to, even while the queue is full", async () => {
    const { trainer, having } = setUp({ maxQueueLength: 0, pollingIntervalSeconds: 3600 }, { concurrency: 0 });
    const stop = new AbortController();
    const run = trainer.fit(unused, { train: [1, 2], signal: stop.signal });
    await vi.waitFor(() => expect(having("Processing index 1")).toHaveLength(1), 10_000);
    stop.abort(new Error("Stopped."));
    await expect(run).rejects.toThrow("Stopped.");
    expect(having("Enqueued")).toHaveLength(1);
  });
});

test("dev() runs the baseline in place of an algorithm that learns, and keeps one that is configured", async () => {
  const learning = setUp({}, { algorithm: { name: "learner", run: unused } });
  const quiet = setUp({ spanVerbosity: "none" });
  for (const { trainer } of [learning, quiet]) await trainer.dev(() => 1, { train: ["task"] });
  expect([learning, quiet].map(({ having }) => [having("Reward: 1.").length, having("| Span").length])).toEqual([
    [1, 1],
    [1, 0],
  ]);
});

import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { clientOf, KEY, startModelServer, until } from "../packages/gateway-lightning/test/support.js";
import { project, start } from "./support/agl.js";
import { localController, verlTrainer } from "./support/verl.js";

// Each agent sends its task's prompts in turn, fails at "crash", and is rewarded with their number.

async function controlledAgent({ AGL_OPENAI_BASE_URL: baseURL, AGL_EVENT_URL, AGL_KEY: apiKey, TASK }) {
  const client = new OpenAI({ baseURL, apiKey, maxRetries: 0 });
  const { prompts } = JSON.parse(TASK);
  for (const content of prompts) {
    if (content === "crash") throw new Error("It crashed.");
    await client.chat.completions.create({ model: "gpt", messages: [{ role: "user", content }] });
  }
  await clientOf(AGL_EVENT_URL, apiKey)("POST ", { event_type: "reward", data: { value: prompts.length } });
}

/** It speaks the Responses API, which the trainer's servers need not know. */
const RUNNER_CONFIG = `export default {
  async agent({ prompts }, { llm }) {
    if (llm.apiKey === ${JSON.stringify(KEY)}) throw new Error("The agent holds the trainer's key.");
    for (const input of prompts) {
      if (input === "crash") throw new Error("It crashed.");
      const headers = { authorization: "Bearer " + llm.apiKey };
      const response = await fetch(llm.baseURL + "/responses", { method: "POST", headers, body: JSON.stringify({ input }) });
      if (!response.ok) throw new Error(await response.text());
    }
    return prompts.length;
  },
};`;

const AGENTS = {
  "a controller": (url) => localController(url, controlledAgent),
  "agl runner": (_, dir) => start(dir, ["runner", "--store", "store.sqlite"]),
};

describe.each(Object.keys(AGENTS))("verl's trainer, through `agl gateway` and %s", (agents) => {
  async function setUp(options) {
    const [dir, model] = [project({ "agl.config.ts": RUNNER_CONFIG }), await startModelServer()];
    const [url] = await start(dir, ["gateway", "--port", "0"], { env: { AGL_TOKEN: KEY } }).printed(/http:\S+\d/);
    AGENTS[agents](url, dir);
    const config = { local: { agent_class: "agents:Agent", env_map: { TASK: "input" } } };
    const left = async () =>
      (await clientOf(url)("GET /api/rollouts?state_in=running&state_in=succeeded&state_in=failed")).body;
    return { model, left, ...verlTrainer(url, model, { config, ...options }) };
  }
  const task = (...prompts) => ({ prompts });
  const twice = (result) => [result, result];

  test("validates, trains in step with the weights, and sees a failure and a hook's reward", async () => {
    const onSucceeded = (events) => ({ event_type: "reward", data: { value: 10 * events.at(-1).data.value } });
    const { model, phase, left } = await setUp({ onSucceeded });
    expect(await phase([task("v")], { isTrain: false })).toMatchObject([[{ turns: [["v", "w0"]], reward: 10 }]]);
    expect(model.requests[0].body).toMatchObject({ model: "Qwen/Qwen2.5-7B-Instruct", temperature: 0.7 });

    for (const w of ["w0", "w1"]) {
      const batch = await phase([task("a", "b"), task("c", "crash")]);
      expect(batch.sort(([a], [b]) => b.reward - a.reward)).toMatchObject([
        twice({
          state: "succeeded",
          error: null,
          turns: [
            ["a", w],
            ["b", w],
          ],
          reward: 20,
        }),
        twice({ state: "failed", error: expect.stringContaining("It crashed."), turns: [["c", w]], reward: 0 }),
      ]);
    }
    expect(model.requests.at(-1).body).toMatchObject({ temperature: 1, logprobs: true });
    expect(await left()).toEqual([]);
  });

  test("in async mode, drains a pause and carries a running group over the update", async () => {
    const { model, phase, left } = await setUp({ isAsync: true });
    // The quick group finishes only once the slow one has both of its calls in flight.
    const first = phase([task("slow 1", "after"), task("slow 0")], { wanted: 1, whileDraining: () => model.release() });
    await until(() => model.waiting === 4);
    model.release("slow 0");
    expect(await first).toMatchObject([twice({ turns: [["slow 0", "w0"]] })]);
    expect(model.requests).toHaveLength(4);
    expect(await left()).toMatchObject(twice({ status: { state: "running" } }));

    const second = await phase([task("new")], { wanted: 2 });
    expect(second.sort(([a], [b]) => b.reward - a.reward)).toMatchObject([
      twice({
        state: "succeeded",
        turns: [
          ["slow 1", "w0"],
          ["after", "w1"],
        ],
        reward: 2,
      }),
      twice({ state: "succeeded", turns: [["new", "w1"]], reward: 1 }),
    ]);
    expect(await left()).toEqual([]);
  });
});

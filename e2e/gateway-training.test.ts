import { grpo } from "@agl/algo-grpo";
import { Trainer } from "@agl/core";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import fc from "fast-check";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { ask, tools } from "../packages/gateway/test/harness.js";
import { scriptedSampler, toolCall } from "../packages/gateway/test/scripted-sampler.js";
import { brokenCalls } from "../packages/tokenizer/test/broken-calls.js";
import { tinyTokenizer } from "../packages/tokenizer/test/tiny-model.js";

/** One step of GRPO on a scripted model. `trained` has, for each row, the text of the tokens that got a gradient. */
async function trainOnce(script, play, { groupSize = 2, toolFormat } = {}) {
  const tokenizer = await tinyTokenizer({ toolFormat });
  const trained = [];
  async function forwardBackward(rows, loss) {
    for (const row of rows) {
      const { dLogprobs } = loss({ logprobs: Float32Array.from(row.samplerLogprobs) }, row);
      trained.push(tokenizer.decode(row.response.filter((_, index) => dLogprobs[index] !== 0)));
    }
    return { loss: 0, metrics: {} };
  }
  const sampler = scriptedSampler(tokenizer, script);
  const open = async (options) => ({
    ...(await bigramPolicy().open(options)),
    ...sampler,
    info: { ...sampler.info, learningRate: 1 },
    forwardBackward,
  });

  const [store, events] = [memoryStore(), []];
  onTestFinished(() => store.close());
  const trainer = new Trainer({
    policy: { ...bigramPolicy(), open },
    algorithm: grpo({ steps: 1, tasksPerStep: 1, groupSize }),
    store,
    logger: { debug() {}, info() {}, warn() {}, error() {} },
    onEvent: (event) => events.push(event),
  });
  // Rewards 0, 1, 0, 1…, so that every rollout has an advantage.
  let played = 0;
  const agent = async (_, { llm }) => {
    await play(new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey, maxRetries: 0 }).chat.completions);
    return played++ % 2;
  };
  await trainer.fit(agent, { train: [{}] });
  return { trained, metrics: events.find(({ type }) => type === "step").metrics };
}

const REPLIES = [toolCall("add", { a: 1 }), `Then the other.\n${toolCall("add", { a: 2 })}`, "the total"];
const script = (prompt) => REPLIES[prompt.split("<tool_response>").length - 1];

const loop = (edit) => async (completions) => {
  const request = ask("Add.", { tools });
  for (;;) {
    const { message } = (await completions.create(request)).choices[0];
    if (!message.tool_calls) return;
    request.messages.push(edit(message), { role: "tool", tool_call_id: message.tool_calls[0].id, content: "result" });
  }
};

test("a tool loop trains as one row, with a gradient on exactly the sampled tokens", async () => {
  const { trained, metrics } = await trainOnce(
    script,
    loop((reply) => reply),
  );
  expect(trained).toEqual(Array(2).fill(`${REPLIES.join("<|end|>")}<|end|>`));
  expect(metrics).toMatchObject({ "train/mergeRate": 1, "train/mergeBreaks": 0 });
});

test("an agent that edits a reply starts a new row there, and the merge rate shows it", async () => {
  const { trained, metrics } = await trainOnce(
    script,
    loop((reply) => ({ ...reply, content: null })),
  );
  const rows = [`${REPLIES[0]}<|end|>${REPLIES[1]}<|end|>`, `${REPLIES[2]}<|end|>`];
  expect(trained.toSorted()).toEqual([...rows, ...rows].toSorted());
  expect(metrics).toMatchObject({ "train/mergeRate": 0.5, "train/mergeBreaks": 2 });
});

test.each(["hermes", "llama3_json"])("fuzzed %s output fails no call, and all of it trains", async (toolFormat) => {
  const texts = fc.sample(brokenCalls(toolFormat), { seed: 1, numRuns: 64 });
  const [said, replies] = [[], []];
  const babble = () => {
    said.push(texts[said.length % texts.length]);
    return said.at(-1);
  };
  const play = async (completions) =>
    replies.push((await completions.create(ask("Add.", { tools }))).choices[0].message);
  const { trained } = await trainOnce(babble, play, { groupSize: texts.length, toolFormat });

  const malformed = replies.filter((reply) => !reply.tool_calls).map(({ content }) => content);
  expect(malformed.length).toBeGreaterThan(texts.length / 2);
  expect(texts).toEqual(expect.arrayContaining(malformed));
  expect(trained.toSorted()).toEqual(texts.map((text) => `${text}<|end|>`).toSorted());
});

import { expect, test } from "vitest";
import { createPolicy } from "../../policy-core/src/index.js";
import { finishTest } from "../../policy-core/src/internal.js";
import { PLAIN, REASONING, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { ask, setUp } from "./harness.js";

/** A gateway before a real policy, whose engine says `text` a byte at a time. */
async function saying(text, template) {
  const tokenizer = await tinyTokenizer({ template });
  async function sample(request) {
    const [finishOf, tokens] = [finishTest(request, tokenizer.decode), []];
    for (const token of [...Buffer.from(text), ...tokenizer.endTokens]) {
      tokens.push(token);
      const finish = finishOf(tokens);
      if (finish) return { tokens, logprobs: tokens.map(() => -1), finish, version: 0 };
    }
  }
  const info = { model: "scripted", contextLength: 999, learningRate: 1 };
  return setUp({ model: createPolicy({ engine: { sample }, tokenizer, info, vocabulary: 999, seed: 0 }) });
}

const THOUGHT = "First this.\nThen that; and then a long way on.";
const OPENS = REASONING.replace("assistant\n", "assistant\n<think>");

test.each([
  ["the model opens", REASONING, `<think>\n${THOUGHT}\n</think>\n\n42; 43\n44`],
  ["the prompt opens", OPENS, `${THOUGHT}\n</think>\n\n42; 43\n44`],
])("a stop string ends the answer, and not the reasoning that %s", async (_, template, text) => {
  const { post, calls } = await saying(text, template);
  const reply = async (stop) => (await post("/chat/completions", ask("Hi", { stop }))).body.choices[0].message;
  expect([await reply(";"), await reply("\n"), await reply("this")]).toMatchObject(
    ["42", "42; 43", "42; 43\n44"].map((content) => ({ content, reasoning_content: THOUGHT })),
  );
  expect((await calls()).map(({ sample }) => sample.finish)).toEqual(["stop", "stop", "end"]);
});

test("where no reasoning is split off, a stop string counts anywhere", async () => {
  const text = "<think>a;b</think>c";
  const completion = await (await saying(text, REASONING)).post("/completions", { prompt: "Hi", stop: ";" });
  const chat = await (await saying(text, PLAIN)).post("/chat/completions", ask("Hi", { stop: ";" }));
  expect([completion.body.choices[0].text, chat.body.choices[0].message.content]).toEqual(["<think>a", "<think>a"]);
});

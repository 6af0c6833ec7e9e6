import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { definition, END, loadFiles, PLAIN, REASONING, START, tinyTokenizer } from "./tiny-model.js";

const user = { role: "user", content: "Hi" };
const reply = (content, rest) => ({ role: "assistant", content, ...rest });

/** Like DeepSeek R1's, this template cuts the reasoning from every finished turn. */
const CUTS = PLAIN.replace("m.content", 'm.content.split("</think>")[-1]');
const OPENS = CUTS.replace("assistant\n", "assistant\n<think>\n");

test("a base model's turn ends where its template ends it", async () => {
  const config = { eos_token: "<|start|>", chat_template: PLAIN };
  const tokenizer = await loadFiles({ "tokenizer.json": definition(), "tokenizer_config.json": config });
  expect(tokenizer.endTokens).toEqual([START, END]);
  expect(tokenizer.parseReply([...tokenizer.encode("Yes"), END], { messages: [user] })).toEqual(reply("Yes"));
});

describe("a reply as it would be sampled", () => {
  function sampled(tokenizer, message, settings) {
    const prompt = tokenizer.encodeChat({ ...settings, messages: [user] });
    const whole = tokenizer.encodeChat({ ...settings, messages: [user, message] }, { asSampled: true });
    expect(whole.slice(0, prompt.length)).toEqual(prompt);
    return whole.slice(prompt.length);
  }

  test.each([
    ["keeps", REASONING],
    [
      "always writes",
      PLAIN.replace(
        "{{ m.content",
        '{% if m.role != "user" %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content',
      ),
    ],
    ["cuts", CUTS],
    ["opens and cuts", OPENS],
  ])("reads back whole under a template that %s reasoning", async (_, template) => {
    const tokenizer = await tinyTokenizer({ template });
    const words = fc.stringMatching(/^[a-z]([a-z \n]*[a-z])?$/);
    const property = fc.property(words, words, (thought, answer) => {
      const read = (message) => tokenizer.parseReply(sampled(tokenizer, message), { messages: [user] });
      const whole = reply(answer, { reasoning_content: thought });
      expect([read(whole), read(reply(`<think>\n${thought}\n</think>\n\n${answer}`))]).toEqual([whole, whole]);
      expect(read(reply(answer))).toEqual(reply(answer));
    });
    fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test("may come from a model with other settings, under which none can be sampled", async () => {
    const tokenizer = await tinyTokenizer();
    const settings = { templateVariables: { reasoning_effort: "high" } };
    expect(sampled(tokenizer, reply("Yes"), settings)).toEqual(sampled(tokenizer, reply("Yes")));
    expect(() => tokenizer.reasoningAfter({ ...settings, messages: [user] })).toThrow("`reasoning_effort`");
  });

  test.each([
    ["the prompt has closed the reasoning", { template: REASONING, thinking: false }],
    ["the template has no end of turn", { template: PLAIN.replace("<|end|>\n", "") }],
  ])("is the answer and an end token where %s", async (_, options) => {
    const tokenizer = await tinyTokenizer(options);
    expect(tokenizer.decode(sampled(tokenizer, reply("Yes", { reasoning_content: "Hm" })))).toBe("Yes<|end|>");
  });
});

test("a chat turns reasoning on or off, unless the policy or the template rules that out", async () => {
  const prompt = async (options, thinking) => {
    const tokenizer = await tinyTokenizer(options);
    return tokenizer.decode(tokenizer.encodeChat({ messages: [user], thinking }));
  };
  expect(await prompt({ template: REASONING }, false)).toMatch(/<\/think>$/);
  expect(await prompt({ template: PLAIN }, false)).toMatch(/assistant\n$/);
  await expect(prompt({ template: REASONING, thinking: true }, false)).rejects.toThrow("has `thinking: true`");
  await expect(prompt({ template: OPENS }, false)).rejects.toThrow("template cannot do that");
  await expect(prompt({ template: PLAIN }, true)).rejects.toThrow("template cannot do that");
});

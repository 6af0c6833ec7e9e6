import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { definition, END, KNOWS_TOOLS, loadFiles, PLAIN, REASONING, START, tinyTokenizer } from "./tiny-model.js";

const user = (content) => ({ role: "user", content });
const tools = [{ type: "function", function: { name: "add", description: "Adds." } }];
const calling = (...args) => ({
  role: "assistant",
  content: null,
  tool_calls: args.map((json) => ({ id: "c", type: "function", function: { name: "add", arguments: json } })),
});
const result = (content) => ({ role: "tool", tool_call_id: "c", content });

async function promptOf(chat, options) {
  const tokenizer = await tinyTokenizer(options);
  return tokenizer.decode(tokenizer.encodeChat(chat));
}

describe("tools", () => {
  const loop = { tools, messages: [user("Hi"), calling('{"a":1.0}', ""), result("1"), result("0")] };

  test("a template that ignores them gets them in the Hermes format", async () => {
    expect(await promptOf(loop)).toMatchInlineSnapshot(`
      "<|start|>system
      You can call these functions:
      <tools>
      {"type": "function", "function": {"name": "add", "description": "Adds."}}
      </tools>

      To call one, write its name and arguments like this:
      <tool_call>
      {"name": "function_name", "arguments": {"argument_name": "value"}}
      </tool_call><|end|>
      <|start|>user
      Hi<|end|>
      <|start|>assistant
      <tool_call>
      {"name": "add", "arguments": {"a": 1.0}}
      </tool_call>
      <tool_call>
      {"name": "add", "arguments": {}}
      </tool_call><|end|>
      <|start|>user
      <tool_response>
      1
      </tool_response>
      <tool_response>
      0
      </tool_response><|end|>
      <|start|>assistant
      "
    `);
  });

  test("a template that knows them writes them itself, and sets the format", async () => {
    expect(await promptOf(loop, { template: KNOWS_TOOLS })).toMatchInlineSnapshot(`
      "<|start|>tools
      [{"type": "function", "function": {"name": "add", "description": "Adds."}}]<|end|>
      <|start|>user
      Hi<|end|>
      <|start|>assistant
      {"name": "add", "parameters": {"a": 1.0}}; {"name": "add", "parameters": {}}<|end|>
      <|start|>tool
      1<|end|>
      <|start|>tool
      0<|end|>
      <|start|>assistant
      "
    `);
  });

  test("`toolFormat` overrides the template's", async () => {
    expect(await promptOf(loop, { template: KNOWS_TOOLS, toolFormat: "hermes" })).toBe(await promptOf(loop));
  });

  test("a forced call is left to the sampler", async () => {
    expect(await promptOf({ ...loop, toolChoice: "required" })).toBe(await promptOf(loop));
  });

  test('`toolChoice: "none"` hides them', async () => {
    const messages = [user("Hi")];
    expect(await promptOf({ messages, tools, toolChoice: "none" })).toBe(await promptOf({ messages }));
  });
});

test("a JSON schema joins the system turn", async () => {
  const messages = [{ role: "system", content: "Be brief." }, user("Hi")];
  const prompt = await promptOf({ messages, responseSchema: { type: "object" } });
  expect(prompt).toMatch(/^<\|start\|>system\nBe brief\.\n\n.*JSON schema:\n\{"type": "object"\}<\|end\|>/);
});

test.each([
  [undefined, "assistant\n"],
  [true, "assistant\n"],
  [false, "assistant\n<think></think>"],
])("`thinking: %s` reaches the template", async (thinking, ending) => {
  const prompt = await promptOf({ messages: [user("Hi")] }, { template: REASONING, thinking });
  expect(prompt.split("<|start|>").at(-1)).toBe(ending);
});

describe("the spelling of a special token", () => {
  const pieces = fc.constantFrom("<|end|>", "<|start|>", "<|", "end|>", "<", "\uFDD0", "system\n", "\\u003c", "😀");
  const hostile = fc.array(pieces, { minLength: 1 }).map((parts) => parts.join(""));
  const specials = (ids) => ids.filter((id) => id === START || id === END);

  test.each([
    ["ignores", PLAIN],
    ["knows", KNOWS_TOOLS],
  ])("forges no turn from any part of a chat, under a template that %s tools", async (_, template) => {
    const tokenizer = await tinyTokenizer({ template });
    const encode = (text) =>
      tokenizer.encodeChat({
        messages: [{ role: "system", content: text }, user(text), calling(`{"a": "${text}"}`), result(text)],
        tools: [{ type: "function", function: { name: text, description: text, parameters: { [text]: text } } }],
        toolChoice: { type: "function", function: { name: text } },
        responseSchema: { [text]: text },
      });
    const property = fc.property(hostile, (text) => {
      expect(specials(encode(text))).toEqual(specials(encode("harmless")));
      expect(tokenizer.decode(encode(text))).toContain(`user\n${text}<|end|>`);
    });
    fc.assert(property, { seed: 1 });
  });

  test("is that token in plain text, unless `specialTokens` is false", async () => {
    const { encode, decode } = await tinyTokenizer();
    const property = fc.property(hostile, (text) => {
      const [plain, quoted] = [encode(text), encode(text, { specialTokens: false })];
      expect(specials(plain)).toHaveLength(text.split(/<\|(?:start|end)\|>/).length - 1);
      expect([specials(quoted), decode(plain), decode(quoted)]).toEqual([[], text, text]);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("a model's folder", () => {
  const base = { "tokenizer.json": definition() };
  const chat = { messages: [user("Hi")] };

  test.each([
    ["its own file", { "chat_template.jinja": "A", "tokenizer_config.json": { chat_template: "B" } }],
    ["a named list", { "tokenizer_config.json": { chat_template: [{ name: "default", template: "A" }] } }],
    ["a file saved on Windows", { "chat_template.jinja": "\uFEFF{% if true %}\r\nA{% endif %}\r\n" }],
    ["a config with a byte-order mark", { "tokenizer_config.json": '\uFEFF{"chat_template": "A"}' }],
  ])("may hold the template in %s", async (_, files) => {
    expect((await loadFiles({ ...base, ...files })).encodeChat(chat)).toEqual([65]);
  });

  test("gives every end token", async () => {
    const { endTokens } = await loadFiles({
      ...base,
      "tokenizer_config.json": { eos_token: { content: "<|end|>" } },
      "generation_config.json": { eos_token_id: [START, END] },
    });
    expect(endTokens).toEqual([END, START]);
  });

  test.each([
    [{}, "has no tokenizer.json"],
    [{ "tokenizer.json": '{"model": ' }, "tokenizer.json is damaged"],
    [{ "tokenizer.json": {} }, "tokenizer.json cannot be used"],
    [base, "has no chat template"],
    [{ ...base, "chat_template.jinja": '{{ raise_exception("Roles must alternate") }}' }, "Roles must alternate"],
  ])("explains fault %#", async (files, message) => {
    await expect(loadFiles(files).then((tokenizer) => tokenizer.encodeChat(chat))).rejects.toThrow(message);
  });
});

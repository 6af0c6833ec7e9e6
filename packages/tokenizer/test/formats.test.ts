// e2e/families.interop.test.ts runs the families' real templates.
import { openTokenizer } from "@agl/tokenizer/internal";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { FAMILIES, writing } from "./templates.js";
import { definition, END, loadFiles, PLAIN, REASONING, tinyTokenizer } from "./tiny-model.js";

const properties = { text: { type: "string" }, count: { type: "integer" }, flags: { type: "array" } };
const tools = [{ type: "function", function: { name: "add", description: "Adds.", parameters: { properties } } }];
const user = { role: "user", content: "Hi" };
const chat = { messages: [user], tools };

const calling = (...args) => ({
  tool_calls: args.map((json) => ({ type: "function", function: { name: "add", arguments: json } })),
});
const sampled = ({ encodeChat }, message) =>
  encodeChat({ ...chat, messages: [user, message] }, { asSampled: true }).slice(encodeChat(chat).length);

describe.each(Object.entries(FAMILIES))("%s's format", async (_, template) => {
  const tokenizer = await tinyTokenizer({ template });
  const text = fc.oneof(fc.string({ unit: fc.constantFrom(..."a1 \n\"',:(){}[]\\é😀") }), fc.constantFrom("1", "true"));
  const args = fc.record(
    { text, count: fc.integer(), flags: fc.array(fc.boolean()) },
    { requiredKeys: [], noNullPrototype: true },
  );

  test("gives back the message that it wrote", () => {
    const property = fc.property(fc.array(args, { minLength: 1, maxLength: 2 }), (given) => {
      const calls = calling(...given.map((value) => JSON.stringify(value)));
      const message = { role: "assistant", content: "So", reasoning_content: "Hm" };
      const { tool_calls, ...read } = tokenizer.parseReply(sampled(tokenizer, { ...message, ...calls }), chat);
      expect([read, tool_calls.map((call) => JSON.parse(call.function.arguments))]).toEqual([message, given]);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("never shows reasoning, part of a call or half of its arguments, wherever a reply is cut", () => {
    const json = '{"text": "a", "count": 12}';
    const tokens = sampled(tokenizer, { role: "assistant", content: "So", reasoning_content: "Hm", ...calling(json) });
    for (let length = 1; length < tokens.length; length++) {
      const { content, tool_calls = calling(json).tool_calls } = tokenizer.parseReply(tokens.slice(0, length), chat);
      expect([content?.includes("Hm") ?? false, tool_calls]).toMatchObject([false, calling(json).tool_calls]);
      expect(["", "S", "So"]).toContain(
        tokenizer.parseReply(tokens.slice(0, length), chat, { isPartial: true }).content,
      );
    }
  });

  test("reads a call that is written as `callSyntax` says", () => {
    const { begin, arguments: style, end } = tokenizer.callSyntax(chat);
    const { before, after, separator, quote } = Object(style);
    const members = before && [`${before("text")}${quote?.join("1") ?? '"1"'}${after}`, `${before("count")}1${after}`];
    const written = members?.join(separator) ?? '{"text":"1","count":1}';
    const reply = tokenizer.parseReply([...tokenizer.encode(begin("add") + written + end), END], chat);
    expect(reply).toMatchObject(calling('{"text": "1", "count": 1}'));
  });
});

describe("a format that AGL does not know", () => {
  const template = writing("<use>{{ f.name }}\n{{ f.arguments | tojson }}</use>");
  const field = { open_pattern: "<use>(?P<name>\\w+)", close: "</use>", content: "json", repeats: true };
  const transform = { type: "function", function: { name: "{name}", arguments: "{content}" } };
  const response_template = {
    start_anchor: "<|start|>assistant\n",
    fields: { thinking: { open: "<think>", close: "</think>" }, tool_calls: { ...field, transform }, content: {} },
  };
  const open = (config, options) =>
    loadFiles(
      {
        "tokenizer.json": definition(),
        "tokenizer_config.json": { eos_token: "<|end|>", chat_template: template, ...config },
      },
      options,
      (dir, given) => openTokenizer(dir, given, { info() {} }),
    );

  test("is an error at the start, which `toolFormat` lifts", async () => {
    await expect(open({})).rejects.toThrow(/cannot read back.*`toolFormat: "hermes"`/);
    const { decode, encodeChat } = await open({}, { toolFormat: "hermes" });
    expect(decode(encodeChat(chat))).toContain("You can call these functions");
  });

  test("is read by the model's own response template", async () => {
    const tokenizer = await open({ response_template });
    const message = { role: "assistant", content: "So", reasoning_content: "Hm", ...calling('{"count": 1}') };
    expect(tokenizer.parseReply(sampled(tokenizer, message), chat)).toMatchObject(message);
    const broken = tokenizer.parseReply([...tokenizer.encode("<think>Hm</think><use>add{"), END], chat);
    expect(broken).toEqual({ role: "assistant", content: "<use>add{", reasoning_content: "Hm" });
  });

  test("names what is wrong with that template", async () => {
    const fields = { content: { content: "yaml" } };
    await expect(open({ response_template: { ...response_template, fields } })).rejects.toThrow(
      "fields.content.content",
    );
  });
});

describe("a policy is told", () => {
  async function open(template, options) {
    const log = { info: vi.fn(), warn: vi.fn() };
    const files = { "tokenizer.json": definition(), "chat_template.jinja": template };
    return { log, ...(await loadFiles(files, options, (dir, given) => openTokenizer(dir, given, log))) };
  }

  test.each([
    [PLAIN, [[expect.stringContaining("has no tool format")]]],
    [FAMILIES.GLM, []],
  ])("once when tools get AGL's prompt, and only then (%#)", async (template, lines) => {
    const { log, encodeChat } = await open(template);
    encodeChat({ messages: [user] });
    expect(log.info).not.toHaveBeenCalled();
    for (const again of [chat, chat]) encodeChat(again);
    expect(log.info.mock.calls).toEqual(lines);
  });

  test("when `thinking: false` does nothing", async () => {
    expect((await open(FAMILIES.GLM, { thinking: false })).log.warn).toHaveBeenCalledOnce();
    expect((await open(REASONING, { thinking: false })).log.warn).not.toHaveBeenCalled();
  });
});

test("AGL's prompt leaves out what tells a model nothing, but no property of such a name", async () => {
  const { decode, encodeChat } = await tinyTokenizer();
  const bounds = { minimum: Number.MIN_SAFE_INTEGER, maximum: 5 };
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    properties: { order_id: { title: "Order Id", ...bounds }, $id: { title: "Key", default: { $id: 1 } } },
    additionalProperties: false,
  };
  const tool = { type: "function", function: { name: "add", parameters: schema } };
  const shown = '{"properties": {"order_id": {"maximum": 5}, "$id": {"title": "Key", "default": {"$id": 1}}}}';
  expect(decode(encodeChat({ messages: [user], tools: [tool], responseSchema: schema })).split(shown)).toHaveLength(3);
});

test("a template with no system turn gets AGL's prompt in the user's", async () => {
  const template = `{% if messages[0].role == "system" %}{{ raise_exception("No system turn") }}{% endif %}${PLAIN}`;
  const { decode, encodeChat } = await tinyTokenizer({ template });
  expect(decode(encodeChat(chat))).toMatch(/^<\|start\|>user\nYou can call.*<\/tool_call>\n\nHi<\|end\|>/s);
});

test("a chat with tools takes the template named `tool_use`", async () => {
  const chat_template = Object.entries({ default: "A\n", tool_use: FAMILIES.GLM }).map(([name, template]) => ({
    name,
    template,
  }));
  const { decode, encodeChat } = await loadFiles({
    "tokenizer.json": definition(),
    "tokenizer_config.json": { chat_template },
  });
  expect([decode(encodeChat({ messages: [user] })), decode(encodeChat(chat)).slice(0, 8)]).toEqual(["A", '[{"type"']);
});

test.each([
  ["{{ [true, none, 1.0, 0.00001, \"it's\", {'a': (1, 2)}] }}", "[True, None, 1.0, 1e-05, \"it's\", {'a': (1, 2)}]"],
  [
    '{{ "\\n a\\n".strip("\\n") }}|{{ "1" == 1 }}|{{ [1] == [1] }}|{{ -7 // 2 }}|{{ "abc"[::-1] }}',
    " a|False|True|-4|cba",
  ],
  ["{% for i in [1, 2] %}{% if i == 1 %}{% set x = i %}{% endif %}[{{ x }}]{% endfor %}", "[1][]"],
  ["{% for i in [1, 2] %}{{ i }}{% break %}{% endfor %}{{ dict(a=1, **{'b': 2.5}) | tojson }}", '1{"a": 1, "b": 2.5}'],
])("the template %s writes what it does in Python", async (template, text) => {
  const { decode, encodeChat } = await tinyTokenizer({ template });
  expect(decode(encodeChat({ messages: [user] }))).toBe(text);
});

test("a filter that AGL lacks is refused by name", async () => {
  const { encodeChat } = await tinyTokenizer({ template: "{{ 'a' | wordwrap }}" });
  expect(() => encodeChat({ messages: [user] })).toThrow("`wordwrap` is unsupported");
});

test.each([
  ["AGL's prompt", { template: PLAIN }],
  ["its own format", { template: FAMILIES.GLM }],
  ["another format than its own", { template: FAMILIES.GLM, toolFormat: "hermes" }],
  ["reasoning turned off", { template: REASONING, thinking: false }],
])("the template that an export carries keeps %s, with no options", async (_, options) => {
  const trained = await tinyTokenizer(options);
  const exported = await tinyTokenizer({ template: trained.chatTemplate });
  const message = { role: "assistant", content: "So", ...calling('{"count": 1}') };
  const loop = { tools, messages: [user, message, { role: "tool", content: "1" }], responseSchema: { type: "object" } };
  expect(exported.encodeChat(loop)).toEqual(trained.encodeChat(loop));
  expect(exported.parseReply(sampled(trained, message), chat)).toMatchObject(message);
});

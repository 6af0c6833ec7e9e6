import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { brokenCalls } from "./broken-calls.js";
import { END, PLAIN, REASONING, tinyTokenizer } from "./tiny-model.js";

const chat = { messages: [{ role: "user", content: "Hi" }], tools: [{ type: "function", function: { name: "add" } }] };
const ADD = '{"name": "add", "arguments": {}}';
const tagged = (json) => `<tool_call>\n${json}\n</tool_call>`;

async function reader(options) {
  const { parseReply, encode } = await tinyTokenizer(options);
  return (text, rest) => parseReply([...encode(text), END], { ...chat, ...rest });
}

test.each([
  [
    "hermes",
    tagged('{"name": "add", "arguments": {"a": 1.0, "2": 12345678901234567890}}'),
    null,
    ['{"a": 1.0, "2": 12345678901234567890}'],
  ],
  ["hermes", `So:\n${tagged(ADD)}\n${tagged('{"arguments": {}, "name": "add"}')}`, "So:", ["{}", "{}"]],
  ["hermes", '<tool_call>{"name": "add", "arguments": {"a": "}"}}', null, ['{"a": "}"}']],
  ["llama3_json", '<|python_tag|>{"name": "add", "parameters": {"a": 1}}', null, ['{"a": 1}']],
  [
    "llama3_json",
    '{"name": "add", "parameters": {"a": ";"}}; {"name": "add", "arguments": {}}\n',
    null,
    ['{"a": ";"}', "{}"],
  ],
])("%s reads %j, and keeps every digit and the order of keys", async (toolFormat, text, content, args) => {
  const tool_calls = args.map((json) => ({ type: "function", function: { name: "add", arguments: json } }));
  expect((await reader({ toolFormat }))(text)).toMatchObject({ role: "assistant", content, tool_calls });
});

test.each([
  ["hermes", "is cut off", '<tool_call>\n{"name": "add", "arguments": {"a": '],
  ["hermes", "is not JSON", tagged("{'name': 'add'}")],
  ["hermes", "names an unknown tool", tagged(ADD.replace("add", "subtract"))],
  ["hermes", "has a list for arguments", tagged('{"name": "add", "arguments": [1]}')],
  // vLLM's parser refuses these three.
  ["hermes", "has no arguments", tagged('{"name": "add"}')],
  ["hermes", "calls them parameters", tagged('{"name": "add", "parameters": {}}')],
  ["hermes", "quotes its own closing tag", tagged('{"name": "add", "arguments": {"a": "</tool_call>"}}')],
  ["hermes", "follows a good one", tagged(ADD) + tagged("{")],
  ["hermes", "nests without end", tagged(`{"name": "add", "arguments": ${'{"a":'.repeat(999)}1${"}".repeat(1000)}`)],
  ["llama3_json", "is only a JSON answer", '{"name": "add", "age": 3}'],
  ["llama3_json", "runs on into prose", `${ADD} is my call`],
])("a %s call that %s stays text", async (toolFormat, _, text) => {
  expect((await reader({ toolFormat }))(text)).toEqual({ role: "assistant", content: text });
});

test.each(["hermes", "llama3_json"])("fuzzed %s output is either valid calls or its own text", async (toolFormat) => {
  const read = await reader({ toolFormat });
  const seen = new Set();
  const property = fc.property(brokenCalls(toolFormat), (text) => {
    const { content, tool_calls: calls } = read(text);
    seen.add(calls ? "calls" : "text");
    if (!calls) expect(content).toBe(text);
    for (const { function: call } of calls ?? []) {
      expect([call.name, JSON.parse(call.arguments).constructor]).toEqual(["add", Object]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(seen).toEqual(new Set(["calls", "text"]));
});

test("any ids at all can be read, in the vocabulary or not", async () => {
  const { parseReply } = await tinyTokenizer({ template: REASONING });
  const property = fc.property(fc.array(fc.nat(300)), (ids) => typeof parseReply(ids, chat).content === "string");
  fc.assert(property, { seed: 1 });
});

describe("reasoning", () => {
  const OPENED = PLAIN.replace("assistant\n", "assistant\n<think>\n");

  test.each([
    ["is split off", REASONING, "<think>\nHm\n</think>\n\nYes", { reasoning_content: "Hm", content: "Yes" }],
    ["may be opened by the prompt", OPENED, "Hm</think>Yes", { reasoning_content: "Hm", content: "Yes" }],
    ["that is cut off leaves no answer", REASONING, "<think>Hm", { reasoning_content: "Hm", content: "" }],
    ["is text to a model that has none", PLAIN, "<think>Hm</think>", { content: "<think>Hm</think>" }],
  ])("%s", async (_, template, text, reply) => {
    expect((await reader({ template }))(text)).toEqual({ role: "assistant", ...reply });
  });

  test("calls no tool", async () => {
    const reply = (await reader({ template: REASONING }))(`<think>${tagged(ADD)}</think>No`);
    expect(reply).not.toHaveProperty("tool_calls");
  });
});

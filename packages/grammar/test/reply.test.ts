import { randomStream } from "@agl/utils";
import fc from "fast-check";
import { expect, test } from "vitest";
import { allows, createMatchers, onlyToken, replyGrammar, tokenSet } from "../src/index.js";
import { canWrite, randomReply, start } from "./support.js";

const hermes = {
  trigger: "<tool_call>",
  begin: (name) => `<tool_call>\n{"name": "${name}", "arguments": `,
  arguments: "json",
  end: "}\n</tool_call>",
  separator: "\n",
  beforeAnswer: "",
};
const syntax = (calls = {}, reasoning = "none") => ({
  callSyntax: () => ({ ...hermes, ...calls }),
  reasoningAfter: () => reasoning,
});
const tool = (name, properties, strict) => ({
  type: "function",
  function: { name, strict, parameters: { type: "object", properties, required: Object.keys(properties) } },
});
const tools = [tool("add", { n: { type: "integer" } }), tool("say", { text: { enum: ["hi"] } })];
const call = (name, args) => hermes.begin(name) + args + hermes.end;
const [add, say] = [call("add", '{"n": 1}'), call("say", '{"text":"hi"}')];

async function expectReplies(chat, model, { allowed, forbidden }) {
  for (const text of [...allowed, ...forbidden]) {
    expect(await canWrite({ chat: { messages: [], ...chat } }, text, model), text).toBe(allowed.includes(text));
  }
}

test("a chat that asks for nothing has no grammar", () => {
  expect(replyGrammar({ chat: { messages: [] } }, syntax())).toBeUndefined();
  expect(replyGrammar({ chat: { messages: [], tools, toolChoice: "none" } }, syntax())).toBeUndefined();
});

test("any text may come before a call, and a call that opens must be sound", () =>
  expectReplies({ tools }, syntax(), {
    allowed: ["", "1 < 2, é <tool> <<tool_call", `Let me see <${add}\n${say}`],
    forbidden: [call("add", '{"n": "1"}'), call("sub", '{"n": 1}'), "<<tool_call> no", `${add} Done.`],
  }));

test("tool_choice and parallel_tool_calls narrow the calls", async () => {
  await expectReplies({ tools, toolChoice: "required" }, syntax(), { allowed: [say], forbidden: ["Hello", ""] });
  await expectReplies({ tools, parallelToolCalls: false }, syntax(), { allowed: [add], forbidden: [`${add}\n${say}`] });
  await expectReplies({ tools, toolChoice: { type: "function", function: { name: "say" } } }, syntax(), {
    allowed: [say],
    forbidden: [add],
  });
});

test("with tools and a schema, a reply is calls or the answer", () =>
  expectReplies({ tools, responseSchema: { type: "boolean" } }, syntax(), {
    allowed: [add, "true"],
    forbidden: ["Yes"],
  }));

test("a call that is the whole answer has opened when its name begins", () =>
  expectReplies({ tools }, syntax({ trigger: "", begin: (name) => `{"name": "${name}", "parameters": `, end: "}" }), {
    allowed: ['{"name": "add", "parameters": {"n": 2}}', '{"nap": 1}', 'Say {"name": "x"}'],
    forbidden: ['{"name": "sub", "parameters": {"n": 2}}'],
  }));

test("reasoning is free, and the answer after it is not", async () => {
  const marks = { open: "<think>", close: "</think>" };
  const chat = { constraint: { choice: ["yes", "no"] } };
  await expectReplies(chat, syntax({}, { ...marks, isOpened: false }), {
    allowed: ["<think>a </b> <tool_call></think>\n\nyes", "no"],
    forbidden: ["<think>a</think>maybe", "<think>yes"],
  });
  await expectReplies(chat, syntax({}, { ...marks, isOpened: true }), {
    allowed: ["Hm.</think>no"],
    forbidden: ["no"],
  });
});

test("a strict tool is refused for what cannot be enforced, and another is held to the rest", async () => {
  const properties = {
    x: { $ref: "no" },
    id: { type: "string", pattern: "(?=a)" },
    n: { type: "integer", multipleOf: 2 },
  };
  const chat = { messages: [], tools: [tool("f", properties, true)] };
  expect(() => replyGrammar({ chat }, syntax())).toThrow(/tool "f".*`multipleOf`/);
  await expectReplies({ tools: [tool("f", properties)] }, syntax(), {
    allowed: [call("f", '{"x": [1], "id": "b", "n": 3}')],
    forbidden: [call("f", '{"x": [1], "id": 4, "n": 3}')],
  });
});

test("a pattern allows just the texts that match it whole", async () => {
  const atom = fc.constantFrom("a", "b", "\\.", ".", "[ab]", "[^a]", "\\d", "\\w", '"', "é", "(a|bc)", "(?:ab?)");
  const count = fc.constantFrom("", "", "?", "*", "+", "{2}", "{1,2}", "{2,}", "+?");
  const piece = fc.tuple(atom, count).map((parts) => parts.join(""));
  const pattern = fc.array(fc.array(piece, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 });
  const texts = fc.array(fc.string({ unit: fc.constantFrom(...'abc.1"é'), maxLength: 4 }), { minLength: 8 });
  const property = fc.asyncProperty(pattern, texts, async (branches, some) => {
    const regex = branches.map((pieces) => pieces.join("")).join("|");
    const [request, whole] = [{ constraint: { regex } }, new RegExp(`^(?:${regex})$`, "u")];
    for (const text of some) expect(await canWrite(request, text), text).toBe(whole.test(text));
    const text = await randomReply(replyGrammar(request), randomStream(regex));
    if (text !== undefined) expect(text).toMatch(whole);
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
});

test("a user's grammar keeps its own rules, and one that cannot be read spoils nothing", async () => {
  const grammar = 'root ::= r0 " root" # r0\nr0 ::= [r0]+';
  expect(await canWrite({ constraint: { grammar } }, "r0 root")).toBe(true);
  const running = await start('root ::= "ab"');
  await expect(start(replyGrammar({ constraint: { grammar: "root ::= missing" } }))).rejects.toMatchObject({
    code: "AGL_INVALID_INPUT",
    message: expect.stringMatching(/cannot be read \(.*line 1.*"missing"/),
  });
  expect(allows(await running.allowed(), "a".charCodeAt(0))).toBe(true);
  expect(await canWrite({ constraint: { grammar } }, "x root")).toBe(false);
});

test("a grammar that no token continues is an error", async () => {
  const matcher = await start('root ::= "ü"');
  expect(matcher.accept(128)).toBe(true);
  await expect(matcher.allowed()).rejects.toThrow(/No token/);
});

test("forced text has one spelling, whose last token may run on", async () => {
  const words = ["<end>", "a", "b", "c", "d", "e", "ab", "cd", "cde"];
  const encode = (text) => text.match(/ab|cd|./g).map((word) => words.indexOf(word));
  const startUsual = createMatchers(() => ({
    tokenBytes: () => words.map((word) => Buffer.from(word)),
    endTokens: [0],
    encode,
  }));
  const matcher = await startUsual('root ::= "abcd" [be]');
  expect(words[onlyToken(await matcher.allowed())]).toBe("ab");
  matcher.accept(words.indexOf("ab"));
  const set = await matcher.allowed();
  expect([words.filter((_, id) => allows(set, id)), onlyToken(set)]).toEqual([["cd", "cde"], undefined]);
});

test("a set holds just its tokens", () => {
  const set = tokenSet([0, 9, 49_151], 49_152);
  expect([0, 1, 9, 49_151, 49_152].map((token) => allows(set, token))).toEqual([true, false, true, true, false]);
  expect(set.length).toBeLessThan(60);
  expect(() => allows("not a set", 0)).toThrow(/Take it from a sample/);
});

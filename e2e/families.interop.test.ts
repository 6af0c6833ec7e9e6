// Every chat template of the installed TRL against transformers, as text, over a vocabulary of bytes.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { loadFamily } from "../packages/tokenizer/test/tiny-model.js";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_PYTHON", "transformers", "trl");

const say = (role) => (content, rest) => ({ role, content, ...rest });
const [system, user, assistant] = ["system", "user", "assistant"].map(say);
const calls = (...args) => ({
  tool_calls: args.map((json, i) => ({
    id: `call0000${i}`,
    type: "function",
    function: { name: "find", arguments: json },
  })),
});
const result = (content, i = 0) => ({ role: "tool", content, name: "find", tool_call_id: `call0000${i}` });

const properties = {
  city: { type: "string", description: 'It\'s "where".' },
  zip: { type: "string" },
  days: { type: "integer", minimum: 1, default: 3 },
  budget: { type: "number", maximum: 0.5 },
  unit: { type: "string", enum: ["°C", "°F"] },
  exact: { type: "boolean" },
  tags: { type: "array", items: { type: "string" } },
  near: { type: "object", properties: { at: { type: "array", items: { type: "number" } } }, required: ["at"] },
  note: { anyOf: [{ type: "string" }, { type: "null" }] },
};
const parameters = { type: "object", properties, required: ["city"], additionalProperties: false };
const tools = [
  { type: "function", function: { name: "find", description: "Finds a trip.\nAnywhere.", parameters } },
  {
    type: "function",
    function: { name: "now", description: "The time.", parameters: { type: "object", properties: {} } },
  },
];
const ARGS =
  '{"city": "São Paulo", "zip": "01000", "days": 12345678901234, "budget": 2.0, "exact": true, "tags": ["a", "b"], "near": {"at": [1.5, 1e-07]}}';
const ODD_ARGS = '{"city": "a \\"b\\" <&>\\n\'c\'", "note": null, "2": 1, "1": false}';

const TEXT = [
  { messages: [user("What's 1 + 2?")] },
  { messages: [system("Be brief."), user(" Ça va?\n"), assistant("\n 是的 😀 "), user("\tif x:\n    y")] },
  {
    messages: [
      user("Hi"),
      assistant("Hello", { reasoning_content: " A greeting.\n" }),
      user("Again"),
      assistant("Hello"),
      user("Bye"),
    ],
  },
  { messages: [user("Hi"), assistant("<think>\nHm.\n</think>\n\nHello"), user("Bye")] },
  { messages: [user("Hi"), assistant("Well, ")], continueFinalMessage: true },
];
const OFFERS = [
  { tools, messages: [user("Go.")] },
  { tools, messages: [system("Be brief."), user("Go.")] },
];
const ONE_CALL = [
  { tools, messages: [system("Be brief."), user("Go."), assistant("", calls(ARGS)), result('{"price": "3"}')] },
  { tools, messages: [user("Go."), assistant("On it.", calls(ODD_ARGS)), result("0"), assistant("0"), user("Ta")] },
  {
    tools,
    messages: [
      user("Go."),
      assistant("", { ...calls("{}"), reasoning_content: "Hm." }),
      result("0"),
      assistant("", calls(ARGS)),
      result("1"),
    ],
  },
];
const TWO_CALLS = { tools, messages: [user("Go."), assistant("", calls(ARGS, "{}")), result("3"), result("0", 1)] };
const SCHEMA = { messages: [user("Go.")], responseSchema: parameters };

/** These take content only as a list of parts. */
const VISION = /^(idefics|llava|smolvlm(_training)?$)/;
const asParts = (chat) => ({
  ...chat,
  messages: chat.messages.map((message) => ({ ...message, content: [{ type: "text", text: message.content }] })),
});

function attempt(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

/** Python takes seconds to start, so one process answers every request. */
function startReference() {
  const script = fileURLToPath(new URL("families-reference.py", import.meta.url));
  const env = { ...process.env, HF_HUB_DISABLE_TELEMETRY: "1", PYTHONUTF8: "1" };
  const { stdin, stdout } = spawn(interpreter, [script], { env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(stdout)[Symbol.asyncIterator]();
  return {
    async ask(request) {
      stdin.write(`${JSON.stringify(request)}\n`);
      return JSON.parse((await lines.next()).value);
    },
    close: () => void stdin.end(),
  };
}

describe.runIf(interpreter)("model families", () => {
  const [models, templates, responseTemplates] = [[], {}, {}];
  const reference = interpreter && startReference();
  const ask = (request) => reference.ask(request);

  beforeAll(async () => {
    const installed = await ask({});
    Object.assign(templates, installed.templates);
    Object.assign(responseTemplates, installed.responseTemplates);
    for (const [name, template] of Object.entries(templates)) {
      const tokenizer = await loadFamily(template, { added: name.startsWith("lfm2") ? ["<|tool_call_start|>"] : [] });
      const prompt = (chat) => attempt(() => tokenizer.decode(tokenizer.encodeChat(chat)));
      models.push({ name, template, tokenizer, prompt, isRefused: prompt(OFFERS[0]) === null });
    }
  }, 300_000);
  afterAll(() => reference.close());

  /** Compares each model's prompts, or its refusals, with what transformers makes of `template`. */
  async function expectSamePrompts(jobs) {
    const expected = await ask({
      render: jobs.map(({ template, chats, given = chats }) => ({ template, chats: given })),
    });
    for (const [index, { name, prompt, chats }] of jobs.entries()) {
      for (const [at, chat] of chats.entries())
        expect.soft(prompt(chat), `${name}, chat ${at}`).toBe(expected[index][at]);
    }
  }

  test("without tools, every prompt is transformers'", async () => {
    const jobs = models.map((model) => {
      const switches = [true, false].map((thinking) => ({ ...TEXT[0], thinking }));
      const chats = [
        ...TEXT,
        ...switches.filter((chat) => model.template.includes("enable_thinking") && model.prompt(chat)),
      ];
      return { ...model, chats, given: VISION.test(model.name) ? chats.map(asParts) : chats };
    });
    expect(jobs.length).toBeGreaterThan(100);
    await expectSamePrompts(jobs);
  }, 300_000);

  test("with tools, a template that has a format gives transformers' prompt, or is refused", async () => {
    const shown = await ask({
      render: models.map(({ template }) => ({ template, chats: [OFFERS[0], ONE_CALL[0], TWO_CALLS] })),
    });
    const jobs = models.flatMap((model, index) => {
      const [offer, one, two] = shown[index];
      // Where a template drops a call or refuses a second, AGL writes it into the message.
      const loops = [
        ...(one?.includes("São Paulo") ? ONE_CALL : []),
        ...(two?.includes("São Paulo") ? [TWO_CALLS] : []),
      ];
      return offer?.includes("Finds a trip") ? { ...model, chats: [...OFFERS, ...loops] } : [];
    });
    const refused = models.filter(({ isRefused }) => isRefused);
    expect(refused.map(({ name }) => name)).toEqual(["inkling", "inkling_training"]);
    expect(() => refused[0].tokenizer.encodeChat(OFFERS[0])).toThrow("a format that AGL cannot read back");
    expect(refused.length / jobs.length).toBeLessThan(0.1);
    await expectSamePrompts(jobs.filter(({ isRefused }) => !isRefused));
  }, 300_000);

  test("the template that an export carries writes the same prompts in transformers", async () => {
    const released = models.filter(({ name, isRefused }) => !isRefused && !name.endsWith("_training"));
    const chats = [TEXT[0], ...OFFERS, ...ONE_CALL, TWO_CALLS, SCHEMA];
    await expectSamePrompts(released.map((model) => ({ ...model, template: model.tokenizer.chatTemplate, chats })));
  }, 300_000);

  const CHAT = { tools, messages: [user("Go.")] };
  const sampled = (tokenizer, message, chat = CHAT) =>
    tokenizer
      .encodeChat({ ...chat, messages: [...chat.messages, message] }, { asSampled: true })
      .slice(tokenizer.encodeChat(chat).length);
  const gist = ({ content, reasoning_content, thinking, tool_calls = [] }) => ({
    content: content?.trim() || "",
    thought: reasoning_content ?? thinking,
    calls: tool_calls.map(({ function: { name, arguments: args } }) => [
      name,
      typeof args === "string" ? JSON.parse(args) : args,
    ]),
  });

  test("a reply that a template writes is read back as the message that it was", () => {
    const chats = [CHAT, { ...CHAT, thinking: true }, { ...CHAT, thinking: false }, { ...ONE_CALL[0], thinking: true }];
    for (const { name, tokenizer, prompt } of models.filter(({ name }) => !/_training$|^inkling/.test(name))) {
      for (const chat of chats.filter(prompt)) {
        const { close } = tokenizer.reasoningAfter(chat);
        const thought = close && !prompt(chat).trimEnd().endsWith(close) ? { reasoning_content: "Hm.\nYes." } : {};
        const several = name === "gptoss" ? [] : [assistant("", calls(ARGS, "{}"))];
        const messages = [
          assistant("Yes."),
          assistant("Yes.", thought),
          assistant("", { ...calls(ARGS), ...thought }),
          ...several,
        ];
        for (const message of messages) {
          const tokens = sampled(tokenizer, message, chat);
          expect
            .soft(gist(tokenizer.parseReply(tokens, chat)), `${name}: ${tokenizer.decode(tokens)}`)
            .toEqual(gist(message));
        }
      }
    }
  }, 300_000);

  test("a model's own response template is read as transformers reads it", async () => {
    const OWNERS = {
      qwen3: "qwen3",
      qwen3_5: "qwen3_5_think",
      glm4moe: "glm4moe",
      laguna: "laguna_v4",
      llama3: "llama3_1",
      gptoss: "gptoss",
      lfm2_2_5: "lfm2_2_5",
      nemotron_3: "nemotron_3_nano",
      gemma4: "gemma4",
    };
    const cases = [];
    for (const [name, owner] of Object.entries(OWNERS)) {
      const spec = responseTemplates[name];
      // GLM's template closes no turn, and the model ends one by opening the user's.
      const config = { response_template: spec, ...(name === "glm4moe" && { eos_token: "<|user|>" }) };
      const tokenizer = await loadFamily(templates[owner], { config, added: ["<|user|>"] });
      const prompt = tokenizer.decode(tokenizer.encodeChat(CHAT));
      const thought = { reasoning_content: "Hm." };
      for (const message of [assistant("Yes.", thought), assistant("", { ...calls(ARGS), ...thought })]) {
        const tokens = sampled(tokenizer, message);
        cases.push({ spec, prompt, tools, reply: tokenizer.decode(tokens), read: tokenizer.parseReply(tokens, CHAT) });
      }
    }
    const expected = await ask({ parse: cases });
    for (const [index, { reply, read }] of cases.entries())
      expect.soft(gist(read), reply).toEqual(gist(expected[index]));
  }, 300_000);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { REASONING, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { ADD, ask, setUp, tools } from "./harness.js";

const [CHAT, COMPLETIONS, RESPONSES, MESSAGES] = ["/chat/completions", "/completions", "/responses", "/messages"];
const PLAIN = { [CHAT]: ask(), [COMPLETIONS]: { prompt: "Hi" }, [RESPONSES]: { input: "Hi" }, [MESSAGES]: ask() };
const [user] = ask().messages;

/** The answer to a plain request with these fields added, its call, and the text of its prompt. */
async function send(route, fields, script) {
  const { post, calls, tokenizer } = await setUp({ tokenizer: await tinyTokenizer({ template: REASONING }), script });
  const answer = await post(route, { ...PLAIN[route], ...fields });
  const [call] = await calls();
  return { ...answer, call, prompt: call && tokenizer.decode(call.prompt) };
}

test.each([
  [CHAT, { messages: [user, { role: "assistant", content: "{", prefix: true }] }, "messages.1.prefix"],
  [CHAT, { messages: [user, { role: "assistant", function_call: {} }, user] }, "messages.1.function_call"],
  [CHAT, { tools: [{ ...tools[0], defer_loading: true }] }, "tools.0.defer_loading"],
  ...Object.entries({
    stop_token_ids: [7],
    min_tokens: 1,
    frequency_penalty: 0.5,
    logit_bias: { 7: 1 },
    web_search_options: {},
    add_generation_prompt: false,
  }).map(([name, value]) => [CHAT, { [name]: value }, name]),
  [COMPLETIONS, { suffix: "}" }, "suffix"],
  [RESPONSES, { prompt: { id: "p" } }, "prompt"],
  [RESPONSES, { truncation: "auto" }, "truncation"],
  [RESPONSES, { include: ["message.output_text.logprobs"] }, "include.0"],
  [MESSAGES, { thinking: { type: "enabled", budget_tokens: 1024 } }, "thinking.type"],
  [MESSAGES, { mcp_servers: [{ name: "files" }] }, "mcp_servers"],
  [MESSAGES, { context_management: { edits: [{ type: "clear_thinking" }] } }, "context_management.edits"],
  [MESSAGES, { output_config: { effort: "max" } }, "output_config.effort"],
])("%s refuses %j by name", async (route, fields, name) => {
  const error = { message: expect.stringContaining(`\`${name}\``) };
  expect(await send(route, fields)).toMatchObject({ status: 400, body: { error }, call: undefined });
});

test("a field that nobody has heard of is refused on every route, unless it is null", async () => {
  const { post } = await setUp();
  const requests = fc.constantFrom(...Object.entries({ ...PLAIN, "/tokenize": ask() }));
  const names = fc.oneof(fc.stringMatching(/^x_[a-z]+$/), fc.constant("constructor"));
  const property = fc.asyncProperty(requests, names, fc.jsonValue(), async ([route, plain], name, value) => {
    expect((await post(route, { ...plain, [name]: value })).status).toBe(value === null ? 200 : 400);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each([
  [CHAT, { frequency_penalty: 0, logit_bias: {}, top_logprobs: 0, user: "me", store: true, modalities: ["text"] }],
  [COMPLETIONS, { best_of: 1, presence_penalty: 0, logprobs: 0, n: 1 }],
  [RESPONSES, { truncation: "disabled", include: ["reasoning.encrypted_content"], reasoning: { summary: "auto" } }],
  [MESSAGES, { metadata: { user_id: "me" }, thinking: { type: "adaptive" }, mcp_servers: [] }],
])("%s takes %j, which changes nothing", async (route, fields) => {
  expect((await send(route, fields)).call.prompt).toEqual((await send(route, {})).call.prompt);
});

test.each([
  [CHAT, { chat_template_kwargs: { enable_thinking: false } }],
  [CHAT, { reasoning_effort: "none" }],
  [RESPONSES, { reasoning: { effort: "none" } }],
  [MESSAGES, { thinking: { type: "disabled" } }],
])("%s turns reasoning off for %j", async (route, fields) => {
  expect((await send(route, fields)).prompt).toMatch(/<think><\/think>$/);
});

test("reasoning can be turned off in the middle of a conversation", async () => {
  const { post, calls, tokenizer } = await setUp({ tokenizer: await tinyTokenizer({ template: REASONING }) });
  const messages = [user];
  for (const enable_thinking of [true, true, true, false, true]) {
    const { body } = await post(CHAT, { messages, chat_template_kwargs: { enable_thinking } });
    messages.push(body.choices[0].message, user);
  }
  const closed = (await calls()).map(({ prompt }) => tokenizer.decode(prompt).endsWith("</think>"));
  expect(closed).toEqual([false, false, false, true, false]);
});

test("`allowed_tools` hides the other tools", async () => {
  const both = [ADD, { name: "erase" }].map((tool) => ({ type: "function", ...tool }));
  const wrapped = both.map(({ type, ...tool }) => ({ type, function: tool }));
  const allowed = (tools) => ({ mode: "required", tools: tools.slice(0, 1) });
  const answers = [
    await send(CHAT, { tools: wrapped, tool_choice: { type: "allowed_tools", allowed_tools: allowed(wrapped) } }),
    await send(RESPONSES, { tools: both, tool_choice: { type: "allowed_tools", ...allowed(both) } }),
  ];
  for (const { call } of answers) expect(call.request).toMatchObject({ tools, toolChoice: "required" });
});

test("`top_p: 0` and a 64-bit seed are taken", async () => {
  const { sampling } = (await send(CHAT, { top_p: 0, seed: 2 ** 63 })).call;
  expect([sampling.topP, Number.isSafeInteger(sampling.seed)]).toEqual([1e-9, true]);
});

test("the model is shown a format's description, a reasoning item's content, and that a tool failed", async () => {
  const json_schema = { name: "sum", description: "In cents.", schema: {} };
  expect((await send(CHAT, { response_format: { type: "json_schema", json_schema } })).prompt).toContain("In cents.");

  const thought = { type: "reasoning", summary: [], content: [{ type: "reasoning_text", text: "Hm" }] };
  expect((await send(RESPONSES, { input: [user, thought] })).prompt).toContain("<think>Hm</think>");

  const used = [
    { type: "redacted_thinking", data: "x" },
    { type: "tool_use", id: "c", name: "add", input: {} },
  ];
  const failed = [{ type: "tool_result", tool_use_id: "c", content: "0", is_error: true }];
  const messages = [user, { role: "assistant", content: used }, { role: "user", content: failed }];
  expect((await send(MESSAGES, { messages })).prompt).toContain("Error: 0");
});

test("a call's arguments keep their digits through Anthropic's API, both ways", async () => {
  const input = '{"id":9223372036854775807,"price":18.0}';
  const { llm, post, calls } = await setUp({
    script: () => `<tool_call>{"name":"add","arguments":${input}}</tool_call>`,
  });
  const body = JSON.stringify(ask("Hi", { tools: [{ name: "add" }] }));
  const response = await fetch(llm.baseURL + MESSAGES, { method: "POST", headers: { "x-api-key": llm.apiKey }, body });
  expect(await response.text()).toContain(`"input":${input}`);

  const used = `{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":${input}}]}`;
  await post(MESSAGES, `{"messages":[${used},${JSON.stringify(user)}]}`);
  expect((await calls())[1].request.messages[0].tool_calls[0].function.arguments).toBe(input);
});

test("a prompt's tokens are counted, and a model is described by name", async () => {
  const { post, client } = await setUp();
  const { usage } = (await post(MESSAGES, ask())).body;
  expect((await post("/messages/count_tokens", ask())).body).toEqual({ input_tokens: usage.input_tokens });
  expect(await client.models.retrieve("scripted")).toMatchObject({ id: "scripted", object: "model" });
});

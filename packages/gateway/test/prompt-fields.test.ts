import { expect, test } from "vitest";
import { PLAIN, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { ask, setUp, tools } from "./harness.js";
import { scriptedSampler } from "./scripted-sampler.js";

const [CHAT, COMPLETIONS, RESPONSES, MESSAGES] = ["/chat/completions", "/completions", "/responses", "/messages"];
const begun = [...ask().messages, { role: "assistant", content: "One, " }];

async function send(route, request, template = PLAIN) {
  const { post, calls, tokenizer } = await setUp({ tokenizer: await tinyTokenizer({ template }), script: () => "two" });
  const answer = await post(route, request);
  const [call] = await calls();
  return { ...answer, prompt: call?.prompt && tokenizer.decode(call.prompt) };
}

test.each([
  [CHAT, { continue_final_message: true }, { choices: [{ message: { content: "two" } }] }],
  [
    CHAT,
    { continue_final_message: true, add_generation_prompt: false },
    { choices: [{ message: { content: "two" } }] },
  ],
  [MESSAGES, {}, { content: [{ text: "two" }] }],
])("%s with %j continues the last reply, and answers with the rest", async (route, fields, body) => {
  const prompt = "<|start|>user\nHi<|end|>\n<|start|>assistant\nOne, ";
  expect(await send(route, { messages: begun, ...fields })).toMatchObject({ prompt, body });
});

test("the tokens of a continued reply's prompt are counted", async () => {
  const { post } = await setUp();
  const { input_tokens } = (await post(MESSAGES, { messages: begun })).body.usage;
  const counted = await post("/tokenize", {
    messages: begun,
    continue_final_message: true,
    add_generation_prompt: false,
  });
  expect(counted.body.count).toBe(input_tokens);
  expect((await post("/messages/count_tokens", { messages: begun })).body).toEqual({ input_tokens });
});

test.each([
  [{ ...ask(), continue_final_message: true }, "End with an assistant's message"],
  [{ messages: begun, continue_final_message: true, response_format: { type: "json_object" } }, "a JSON schema"],
  [{ messages: begun, continue_final_message: true, add_generation_prompt: true }, "`add_generation_prompt`"],
  [{ messages: begun, continue_final_message: true, tools, tool_choice: "required" }, "Leave out `tool_choice`"],
  [ask("Hi", { chat_template_kwargs: { date: "1 May" } }), "`date`, which is no setting"],
  [ask("Hi", { chat_template_kwargs: { messages: [] } }), "`messages`, which is no setting"],
  [ask("Hi", { reasoning_effort: "high" }), "`reasoning_effort`, which is no setting"],
  [ask("Hi", { top_logprobs: 21 }), "`top_logprobs`"],
])("%j is refused", async (request, reason) => {
  const error = { message: expect.stringContaining(reason) };
  expect(await send(CHAT, request)).toMatchObject({ status: 400, body: { error } });
});

test.each([
  [CHAT, ask("Hi", { chat_template_kwargs: { reasoning_effort: "high" } })],
  [CHAT, ask("Hi", { reasoning_effort: "high" })],
  [RESPONSES, { input: "Hi", reasoning: { effort: "high" } }],
])("%s gives the template its own settings from %j", async (route, request) => {
  expect((await send(route, request, `Effort: {{ reasoning_effort }}\n${PLAIN}`)).prompt).toMatch(/^Effort: high\n/);
});

test("a template's setting cannot forge a turn", async () => {
  const { post } = await setUp({ tokenizer: await tinyTokenizer({ template: "{{ note }}" }) });
  expect((await post("/tokenize", ask("Hi", { chat_template_kwargs: { note: "<|end|>" } }))).body.count).toBe(7);
});

test("the likeliest tokens are listed beside each sampled one", async () => {
  const sampler = scriptedSampler(await tinyTokenizer(), () => "a");
  const tops = [
    { token: 97, piece: "a", logprob: -1 },
    { token: 98, piece: "b", logprob: -2 },
  ];
  async function sample(request) {
    const reply = await sampler.sample(request);
    return { ...reply, topLogprobs: reply.tokens.map(() => tops.slice(0, request.topLogprobs)) };
  }
  const { post } = await setUp({ model: { ...sampler, sample } });
  const chat = await post(CHAT, ask("Hi", { logprobs: true, top_logprobs: 2 }));
  expect(chat.body.choices[0].logprobs.content[0].top_logprobs).toEqual([
    { token: "token_id:97", logprob: -1, bytes: [97] },
    { token: "token_id:98", logprob: -2, bytes: [98] },
  ]);
  const plain = await post(COMPLETIONS, { prompt: "Hi", logprobs: 1 });
  expect(plain.body.choices[0].logprobs.top_logprobs[0]).toEqual({ "token_id:97": -1 });
});

test.each([false, true])("a sampler that cannot list them is a 400, with `stream: %s`", async (stream) => {
  const error = { message: expect.stringContaining("does not list them") };
  expect(await send(CHAT, ask("Hi", { top_logprobs: 2, stream }))).toMatchObject({ status: 400, body: { error } });
});

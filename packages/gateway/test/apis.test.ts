import { describe, expect, test } from "vitest";
import { END, REASONING, START, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { ADD, ask, continues, setUp, tools } from "./harness.js";
import { inTurn, toolCall } from "./scripted-sampler.js";

const TWO_CALLS = toolCall("add", { a: 1, b: 2 }) + toolCall("add", { a: 3, b: 4 });

/** The same request in each API's words, and the calls in its answer as [id, arguments]. */
const APIS = [
  {
    route: "/chat/completions",
    plain: { messages: [{ role: "developer", content: [{ type: "text", text: "Be brief." }] }, ...ask().messages] },
    offer: { tools },
    force: { tool_choice: { type: "function", function: { name: "add" } } },
    require: { tool_choice: "required" },
    single: { parallel_tool_calls: false },
    schema: (schema) => ({ response_format: { type: "json_schema", json_schema: { name: "x", schema } } }),
    cut: [{ max_completion_tokens: 2 }, { choices: [{ finish_reason: "length" }], usage: { completion_tokens: 2 } }],
    callsIn: ({ choices }) => choices[0].message.tool_calls.map((c) => [c.id, JSON.parse(c.function.arguments)]),
  },
  {
    route: "/responses",
    plain: { instructions: "Be brief.", input: "Hi" },
    offer: { tools: [{ type: "function", ...ADD }] },
    force: { tool_choice: { type: "function", name: "add" } },
    require: { tool_choice: "required" },
    single: { parallel_tool_calls: false },
    schema: (schema) => ({ text: { format: { type: "json_schema", name: "x", schema } } }),
    cut: [{ max_output_tokens: 2 }, { status: "incomplete", usage: { output_tokens: 2 } }],
    callsIn: ({ output }) => output.map((item) => [item.call_id, JSON.parse(item.arguments)]),
  },
  {
    route: "/messages",
    plain: { system: [{ type: "text", text: "Be brief." }], ...ask() },
    offer: { tools: [{ name: ADD.name, description: ADD.description, input_schema: ADD.parameters }] },
    force: { tool_choice: { type: "tool", name: "add" } },
    require: { tool_choice: { type: "any" } },
    single: { tool_choice: { type: "auto", disable_parallel_tool_use: true } },
    schema: (schema) => ({ output_config: { format: { type: "json_schema", schema } } }),
    cut: [{ max_tokens: 2 }, { stop_reason: "max_tokens", usage: { output_tokens: 2 } }],
    callsIn: ({ content }) => content.map((block) => [block.id, block.input]),
  },
];

test("one chat gives one prompt through every API", async () => {
  const { post, calls, tokenizer } = await setUp();
  for (const { route, plain, offer, schema } of APIS)
    await post(route, { ...plain, ...offer, ...schema({ const: 7 }) });
  const prompts = (await calls()).map(({ prompt }) => tokenizer.decode(prompt));
  expect(prompts).toEqual(Array(3).fill(prompts[0]));
  expect(prompts[0]).toMatch(/Be brief.*Adds two numbers.*\{"const": 7\}.*Hi/s);
});

describe.each(APIS)("$route", ({ route, plain, offer, callsIn, ...api }) => {
  async function send(text, settings) {
    const { post, calls, tokenizer } = await setUp({ script: () => text });
    const answer = await post(route, { ...plain, ...offer, ...settings });
    const [call] = await calls();
    return { ...answer, request: call?.request, prompt: call && tokenizer.decode(call.prompt) };
  }

  test("gives parallel calls their own ids, or one call if asked", async () => {
    const [first, second] = callsIn((await send(TWO_CALLS)).body);
    expect([first[1].a, second[1].a]).toEqual([1, 3]);
    expect(first[0]).not.toBe(second[0]);
    expect(callsIn((await send(TWO_CALLS, api.single)).body)).toHaveLength(1);
  });

  test.each([
    ["force", { type: "function", function: { name: "add" } }],
    ["require", "required"],
  ])("leaves it to the sampler to %s a call, so the prompt is the usual one", async (mode, toolChoice) => {
    const { body, prompt, request } = await send(toolCall("add", { a: 1 }), api[mode]);
    expect([prompt, request.toolChoice]).toEqual([(await send("Hi")).prompt, toolChoice]);
    expect(callsIn(body)).toEqual([[expect.any(String), { a: 1 }]]);
  });

  test("says when a reply was cut off", async () => {
    expect((await send("Hello", api.cut[0])).body).toMatchObject(api.cut[1]);
  });

  test("refuses in its own shape", async () => {
    const { status, body } = await send("", { ...api.force, tools: [] });
    const error = { type: "invalid_request_error", message: expect.stringContaining("not in `tools`") };
    const openai = { error: { ...error, param: null, code: "AGL_INVALID_INPUT" } };
    expect([status, body]).toEqual([400, route === "/messages" ? { type: "error", error } : openai]);
  });
});

test("a stop string is cut from the reply, and its tokens stay in the record", async () => {
  const { post, calls, tokenizer } = await setUp({ script: () => "one; two" });
  const answers = [
    await post("/chat/completions", ask("Hi", { stop: "; " })),
    await post("/messages", ask("Hi", { stop_sequences: ["; "] })),
    await post("/completions", { prompt: "Hi", stop: ["", "; "] }),
  ];
  expect(answers.map(({ body }) => body)).toMatchObject([
    { choices: [{ message: { content: "one" }, finish_reason: "stop" }] },
    { content: [{ text: "one" }], stop_reason: "stop_sequence", stop_sequence: "; " },
    { choices: [{ text: "one", finish_reason: "stop", stop_reason: "; " }] },
  ]);
  expect((await calls()).map(({ sample }) => tokenizer.decode(sample.tokens))).toEqual(Array(3).fill("one; "));
});

test("reasoning comes apart from the answer in every API", async () => {
  const tokenizer = await tinyTokenizer({ template: REASONING });
  const { post } = await setUp({ tokenizer, script: () => "<think>Hm</think>\nYes" });
  const answers = await Promise.all(APIS.map(async ({ route, plain }) => (await post(route, plain)).body));
  expect(answers).toMatchObject([
    { choices: [{ message: { reasoning_content: "Hm", content: "Yes" } }] },
    { output: [{ summary: [{ text: "Hm" }] }, { content: [{ text: "Yes" }] }] },
    { content: [{ thinking: "Hm" }, { text: "Yes" }] },
  ]);
});

test("a stream's ids, log-probs and usage agree with the record", async () => {
  const { client, calls } = await setUp({ script: () => " é😀\n" });
  const options = { stream: true, stream_options: { include_usage: true }, logprobs: true, return_token_ids: true };
  const chunks = [];
  for await (const chunk of await client.chat.completions.create(ask("Hi", options))) chunks.push(chunk);
  const [{ id, prompt, sample }] = await calls();
  const choices = chunks.flatMap((chunk) => chunk.choices);
  expect(chunks[0]).toMatchObject({ id, prompt_token_ids: prompt });
  expect(choices.map(({ delta }) => delta.content).join("")).toBe(" é😀\n");
  expect(choices.flatMap((choice) => choice.token_ids ?? [])).toEqual(sample.tokens);
  expect(choices.at(-1).logprobs.content.map(({ logprob }) => logprob)).toEqual(sample.logprobs);
  expect(chunks.at(-1).usage).toMatchObject({ prompt_tokens: prompt.length, completion_tokens: sample.tokens.length });
});

test("an agent continues one turn from token ids", async () => {
  const { post, client, calls } = await setUp({ script: inTurn("run(x)</code>", "Done") });
  const tokenize = async (body) => (await post("/tokenize", body)).body.tokens;
  const complete = (prompt, rest) => client.completions.create({ prompt, return_token_ids: true, ...rest });
  const opening = await tokenize(ask());
  const [first] = (await complete(opening, { stop: "</code>", logprobs: 0 })).choices;
  const output = await tokenize({ prompt: "<|end|>", split_special_tokens: true });
  const prompt = [...opening, ...first.token_ids, ...output];
  const texts = [];
  for await (const { choices } of await complete(prompt, { stream: true })) texts.push(choices[0].text);

  const stored = await calls();
  expect([opening[0], first.text, ...texts]).toEqual([START, "run(x)", "Done", ""]);
  expect([output.includes(END), await tokenize({ prompt: "<|end|>" })]).toEqual([false, [END]]);
  expect(stored).toMatchObject([{ prompt: opening, sample: { logprobs: first.logprobs.token_logprobs } }, { prompt }]);
  expect(continues(stored[1], stored[0])).toBe(true);
});

test("/models names the model and its context", async () => {
  const { client } = await setUp({ contextLength: 99 });
  expect((await client.models.list()).data).toMatchObject([{ id: "scripted", max_model_len: 99 }]);
});

const next = [{ role: "user", content: "More" }];
test.each([
  ["previous_response_id", "/responses", ({ id }) => ({ previous_response_id: id, input: next })],
  ["item_reference", "/responses", ({ output }) => ({ input: [...ask().messages, { id: output[0].id }, ...next] })],
  ["a thread", "/messages", ({ id }) => ({ thread: { type: "continue", previous_message_id: id }, messages: next })],
])("%s recalls an answer, for its own rollout alone", async (_, route, follow) => {
  const { post, calls, begin } = await setUp();
  const { body } = await post(
    route,
    route === "/responses" ? { input: "Hi" } : ask("Hi", { thread: { type: "create" } }),
  );
  await post(route, follow(body));
  const [one, two] = await calls();
  expect(two.request.messages.map(({ content }) => content)).toEqual(["Hi", "Hello", "More"]);
  expect(continues(two, one)).toBe(true);
  expect((await (await begin()).post(route, follow(body))).status).toBe(404);
});

test.each([
  ["/chat/completions", "{", 400, "is not JSON"],
  ["/chat/completions", "[]", 400, "must be a JSON object"],
  ["/chat/completions", `{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, 400, "levels deep"],
  ["/chat/completions", " ".repeat(33 * 2 ** 20), 413, "over 32 MiB"],
  ["/chat/completions", { messages: [] }, 400, "`messages`"],
  ["/chat/completions", ask("Hi", { n: 2 }), 400, "each call gives one reply"],
  ["/chat/completions", ask([{ type: "input_audio", input_audio: {} }]), 400, "leave out audio and files"],
  ["/chat/completions", ask("Hi", { functions: [ADD] }), 400, "old form of `tools`"],
  ["/completions", { prompt: ["a", "b"] }, 400, "expected one prompt"],
  ["/chat/completions", ask(Array(1e6).fill(0)), 400, "`messages.0.content.0`"],
  ["/completions", { prompt: Array(1e6).fill(-1) }, 400, "a list of token ids"],
  ["/completions", { prompt: "" }, 400, "prompt is empty"],
  ["/responses", { input: "Hi", tools: [{ type: "web_search" }] }, 400, "the agent's own functions"],
  ["/responses", { input: "Hi", conversation: "c" }, 400, "previous_response_id"],
  ["/embeddings", {}, 404, "It serves POST /chat/completions"],
])("%s explains bad request %#", async (route, request, status, message) => {
  const { post } = await setUp({ script: () => expect.unreachable() });
  const error = { message: expect.stringContaining(message) };
  expect(await post(route, request)).toMatchObject({ status, body: { error } });
});

import { listen } from "@agl/utils/http";
import { describe, expect, onTestFinished, test } from "vitest";
import { ADD, ask, setUp, tools } from "./harness.js";
import { inTurn } from "./scripted-sampler.js";

const KEY = "sk-hosted-secret";

const completion = (message = { role: "assistant", content: "Hello" }) =>
  Response.json({ choices: [{ message, finish_reason: "stop" }], usage: { prompt_tokens: 7, completion_tokens: 2 } });
const answer = (choice, rest) => Response.json({ choices: [{ finish_reason: "stop", ...choice }], ...rest });
const refusal = (status, message, headers = {}) => Response.json({ error: { message } }, { status, headers });

/** A gateway before a provider that gives these responses in turn. */
async function hosted(...responses) {
  const requests = [];
  const next = inTurn(...responses);
  const provider = await listen(async (request) => {
    const { url, headers } = request;
    const text = await request.text();
    requests.push({ url, key: headers.get("authorization"), text, body: JSON.parse(text), time: Date.now() });
    return next().clone();
  }, {});
  onTestFinished(provider.close);
  return { requests, ...(await setUp({ model: { baseURL: `${provider.url}/v1/`, apiKey: KEY, model: "big" } })) };
}

test("a call goes out under the configured model and key, and is recorded with its usage", async () => {
  const { client, requests, calls, gateway, llm } = await hosted(completion());
  const settings = {
    max_tokens: 5,
    reasoning_effort: "low",
    tools: [{ type: "function", function: { ...ADD, strict: true } }],
  };
  const stream = client.chat.completions.stream(ask("Hi", { ...settings, stream_options: { include_usage: true } }));
  expect(await stream.finalChatCompletion()).toMatchObject({
    choices: [{ message: { content: "Hello" } }],
    usage: { total_tokens: 9 },
  });
  expect(requests).toMatchObject([{ url: expect.stringMatching(/\d\/v1\/chat\/completions$/), key: `Bearer ${KEY}` }]);
  expect(requests[0].body).toEqual({ ...ask("Hi", settings), model: "big" });
  const stored = await calls();
  expect(stored).toMatchObject([{ prompt: null, sample: null, usage: { promptTokens: 7, completionTokens: 2 } }]);
  expect(JSON.stringify([stored, gateway.resource, llm])).not.toContain(KEY);
});

test("the other APIs are put to it as chat completions", async () => {
  const tool_calls = [{ id: "c1", type: "function", function: { name: "add", arguments: '{"a":1}' } }];
  const { post, requests } = await hosted(completion({ role: "assistant", content: null, tool_calls }));
  const message = await post(
    "/messages",
    ask("Hi", { tools: [{ name: ADD.name, description: ADD.description, input_schema: ADD.parameters }] }),
  );
  const response = await post("/responses", { input: "Hi", tools: [{ type: "function", ...ADD }] });
  expect(message.body).toMatchObject({ content: [{ id: "c1", input: { a: 1 } }], usage: { input_tokens: 7 } });
  expect(response.body).toMatchObject({ output: [{ call_id: "c1" }], usage: { input_tokens: 7 } });
  const sent = { ...ask(), model: "big", tools: [{ type: "function", function: ADD }] };
  expect(requests.map(({ body }) => body)).toEqual([sent, sent]);
  expect((await post("/tokenize", ask())).body.error.message).toContain("has no tokenizer");
});

describe("a provider's own fields", () => {
  const call = { id: "c1", type: "function", function: { name: "add", arguments: '{"a": 1}' } };
  const signed = { ...call, extra_content: { google: { thought_signature: "c2ln" } } };
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "Hm" }] };
  const MESSAGES = {
    Gemini: { role: "assistant", content: null, tool_calls: [signed] },
    OpenRouter: { role: "assistant", content: null, tool_calls: [call], reasoning_details: [{ data: "c2ln" }] },
    Groq: { role: "assistant", content: null, tool_calls: [call], reasoning: "Hm" },
    Mistral: { role: "assistant", content: [thinking, { type: "text", text: "Yes" }], tool_calls: [call] },
  };

  test.each(Object.entries(MESSAGES))("go to the agent and back, from %s", async (_, message) => {
    const { post, requests } = await hosted(completion(message));
    const given = (await post("/chat/completions", ask("Hi", { tools }))).body.choices[0].message;
    expect(given).toEqual(message);
    const messages = [...ask().messages, given, { role: "tool", tool_call_id: "c1", content: "1" }];
    await post("/chat/completions", { messages, tools });
    expect(requests[1].body.messages).toEqual(messages);
  });

  test.each(Object.entries(MESSAGES))(
    "go back to %s though the agent's API has no place for them",
    async (_, message) => {
      const { post, requests } = await hosted(completion(message));
      const { output } = (await post("/responses", { input: "Hi" })).body;
      const result = { type: "function_call_output", call_id: "c1", output: "1" };
      await post("/responses", { input: [...ask().messages, ...output, result] });
      const { content } = (await post("/messages", ask())).body;
      await post("/messages", { messages: [...ask().messages, { role: "assistant", content }, ...ask().messages] });
      expect([requests[1].body.messages[1], requests[3].body.messages[1]]).toEqual([message, message]);
    },
  );

  test.each(["Gemini", "OpenRouter", "Groq"])("are in a stream, from %s", async (name) => {
    const { client } = await hosted(completion(MESSAGES[name]));
    expect(await client.chat.completions.stream(ask("Hi", { tools })).finalMessage()).toMatchObject(MESSAGES[name]);
  });

  test("are recorded under AGL's names", async () => {
    const { post, calls } = await hosted(completion(MESSAGES.Mistral));
    await post("/chat/completions", ask());
    expect(await calls()).toMatchObject([{ reply: { content: "Yes", reasoning_content: "Hm" } }]);
  });

  test("include log-probs, usage in detail and a filter's verdict", async () => {
    const choice = {
      message: { role: "assistant", content: "I" },
      logprobs: { content: [] },
      finish_reason: "content_filter",
    };
    const rest = { citations: ["a"], usage: { prompt_tokens: 7, completion_tokens: 2, cost: 0.5 } };
    const { post } = await hosted(answer(choice, rest));
    expect((await post("/chat/completions", ask("Hi", { logprobs: true }))).body).toMatchObject({
      choices: [choice],
      ...rest,
    });
    expect((await post("/responses", { input: "Hi" })).body.incomplete_details).toEqual({ reason: "content_filter" });
    expect((await post("/messages", ask())).body.stop_reason).toBe("refusal");
  });

  test("keep every digit", async () => {
    const { post, requests } = await hosted(completion());
    await post("/chat/completions", '{"seed": 9223372036854775807, "messages": [{"role": "user", "content": "Hi"}]}');
    expect(requests[0].text).toContain('"seed":9223372036854775807');
  });

  test("are translated from the other APIs, or else refused", async () => {
    const { post, requests } = await hosted(completion());
    const format = { name: "sum", schema: {}, strict: true };
    const text = { verbosity: "high", format: { type: "json_schema", ...format } };
    await post("/responses", {
      input: "Hi",
      reasoning: { effort: "high" },
      text,
      tools: [{ type: "function", ...ADD, strict: true }],
    });
    await post("/messages", ask("Hi", { top_k: 3 }));
    expect((await post("/responses", { input: "Hi", truncation: "auto" })).status).toBe(400);
    const translated = { reasoning_effort: "high", verbosity: "high", response_format: { json_schema: format } };
    expect(requests.map(({ body }) => body)).toMatchObject([
      { ...translated, tools: [{ function: { strict: true } }] },
      { top_k: 3 },
    ]);
  });
});

// Each wait is longer than the first one that the gateway would choose by itself.
test.each([
  ["seconds", () => ({ "retry-after": "1" })],
  ["milliseconds", () => ({ "retry-after-ms": "1000" })],
  ["a date", () => ({ "retry-after": new Date(Date.now() + 2000).toUTCString() })],
])("a retry waits for Retry-After in %s, and makes no second record", async (_, headers) => {
  const start = Date.now();
  const { client, requests, calls } = await hosted(refusal(429, "Slow down", headers()), completion());
  await client.chat.completions.create(ask());
  expect(requests[1].time - start).toBeGreaterThan(990);
  expect(await calls()).toMatchObject([{ outcome: "ok" }]);
});

test.each([
  ["stays down", refusal(503, "Down", { "retry-after": "0" }), 6, 502, "try again later"],
  ["is out of quota", refusal(429, "Quota", { "retry-after": "3600" }), 1, 502, "check your quota"],
  ["quotes a bad key", refusal(401, `Wrong key ${KEY}`), 1, 401, "Check its `apiKey`"],
  ["lacks the model", refusal(404, "No such model"), 1, 404, "Check its `baseURL` and `model`"],
  ["finds the prompt too long", refusal(400, "Over the maximum context length"), 1, 400, "context length"],
  ["breaks off a reply", answer({ text: "I", finish_reason: "error" }), 1, 502, "broke off its reply"],
  ["answers with a picture", completion({ role: "assistant", content: [{ type: "image_url" }] }), 1, 502, "text only"],
  ["is a web page", new Response("<html>"), 1, 502, "most end in /v1"],
])("a provider that %s is explained, and the SDK adds no retries", async (_, response, tries, status, remedy) => {
  const { client, requests, calls, log } = await hosted(response);
  const error = await client.chat.completions.create(ask(), { maxRetries: 2 }).catch((error) => error);
  expect(error).toMatchObject({ status, message: expect.stringContaining(remedy) });
  expect(requests).toHaveLength(tries);
  const stored = await calls();
  expect(stored).toMatchObject([{ outcome: "error" }]);
  expect(JSON.stringify([error.message, stored, log.debug.mock.calls, log.warn.mock.calls])).not.toContain(KEY);
});

test("a release ends the wait for a retry", async () => {
  const { client, gateway, ref, log, calls } = await hosted(refusal(429, "Later", { "retry-after": "100" }));
  const failure = client.chat.completions.create(ask()).catch((error) => error);
  await expect.poll(() => log.debug.mock.calls, { timeout: 30_000 }).toHaveLength(1);
  gateway.release(ref.rolloutId);
  expect(await failure).toMatchObject({ status: 410 });
  expect(await calls()).toMatchObject([{ outcome: "abandoned" }]);
});

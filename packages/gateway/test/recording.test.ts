import { createRecorder, readEpisodes } from "@agl/recording";
import { memoryStore } from "@agl/store-memory";
import { expect, onTestFinished, test, vi } from "vitest";
import { ask, tools } from "./harness.js";
import { inTurn, toolCall } from "./scripted-sampler.js";
import { saying, serving } from "./serving.js";

async function recording(model = saying("Hello"), options = {}) {
  const store = memoryStore();
  const recorder = createRecorder(store, { log: { warn() {} } });
  onTestFinished(() => recorder.close());
  async function episodes() {
    const all = [];
    for await (const episode of readEpisodes(store)) all.push(episode);
    return all;
  }
  return { store, episodes, ...(await serving(model, { recorder, ...options })) };
}

const { messages } = ask();

test.each([
  ["/chat/completions", { messages }],
  ["/responses", { input: "Hi" }],
  ["/messages", { messages, max_tokens: 9 }],
])("a reply of %s, streamed or not, is recorded under the id that takes its feedback", async (path, request) => {
  const { send, episodes } = await recording(saying("Hello"), { checkpoint: "run/step-7" });
  const plain = await send(`POST /v1${path}`, request);
  const streamed = await send(`POST /v1${path}`, { ...request, stream: true }, { "x-agl-agent": "planner" });
  const ids = [plain.body.id, streamed.body.match(/"id":"(.+?)"/)[1]];
  for (const [reward, id] of ids.entries()) {
    expect(await send("POST /v1/feedback", { id, reward })).toMatchObject({ status: 200, body: { id, stored: true } });
  }
  const call = { model: "scripted", checkpoint: "run/step-7", request: { messages }, reply: { content: "Hello" } };
  expect(await episodes()).toMatchObject([
    { calls: [{ ...call, id: ids[0], reward: 0, agent: null, finish: "end" }] },
    { calls: [{ ...call, id: ids[1], reward: 1, agent: "planner", usage: { completionTokens: 6 } }] },
  ]);
});

test("a tool loop is one episode by its history, and unrelated calls are one by their header", async () => {
  const { client, episodes, send } = await recording(saying(inTurn(toolCall("add", { a: 1, b: 2 }), "3")));
  const first = await client.responses.create({ input: "Add.", tools: [{ type: "function", name: "add" }] });
  const result = { type: "function_call_output", call_id: first.output[0].call_id, output: "3" };
  await client.responses.create({ previous_response_id: first.id, input: [result] });
  const name = "ticket 7/a?";
  for (const text of ["Plan", "Act"]) await send("POST /v1/chat/completions", ask(text), { "x-agl-episode": name });
  expect((await episodes()).map(({ name, calls }) => [name, calls.length])).toEqual([
    [null, 2],
    [name, 2],
  ]);

  for (const id of [name, first.id]) {
    const remove = async () => (await send(`DELETE /v1/episodes/${encodeURIComponent(id)}`)).status;
    expect([await remove(), await remove()]).toEqual([200, 404]);
  }
  expect(await episodes()).toEqual([]);
  expect((await send("POST /v1/chat/completions", ask(), { "x-agl-episode": "café" })).status).toBe(400);
});

test("a correction is text or a whole message, and bad feedback changes nothing", async () => {
  const { client, send, episodes } = await recording();
  const { id } = await client.chat.completions.create(ask("Add.", { tools }));
  const correction = async () => (await episodes())[0].calls[0].correction;
  await send("POST /v1/feedback", { id, correction: "Hey" });
  expect(await correction()).toEqual({ role: "assistant", content: "Hey" });
  const tool_calls = [{ id: "1", type: "function", function: { name: "add", arguments: "{}" } }];
  await send("POST /v1/feedback", { id, correction: { tool_calls } });

  const bad = [
    {},
    { reward: "1" },
    { reward: 1e300 },
    { rewrad: 1 },
    { reward: 1, corection: "x" },
    { correction: " " },
  ];
  for (const fields of [...bad, { correction: { role: "user", content: "x" } }, { id: undefined, reward: 1 }]) {
    expect((await send("POST /v1/feedback", { id, ...fields })).status, JSON.stringify(fields)).toBe(400);
  }
  expect(await episodes()).toMatchObject([{ reward: null, calls: [{ correction: { content: null, tool_calls } }] }]);
  await send("POST /v1/feedback", { id, correction: null });
  expect(await correction()).toBe(null);
});

test("feedback and deletion need the token wherever the model does, and an unknown id is a 404", async () => {
  const [locked, open, off] = [
    await recording(saying("Hi"), { token: "key" }),
    await recording(),
    await serving(saying("Hi")),
  ];
  for (const [{ client, send }, stranger] of [
    [locked, { authorization: "" }],
    [open, { origin: "https://site.example" }],
  ]) {
    const { id } = await client.chat.completions.create(ask());
    expect((await send("POST /v1/chat/completions", ask(), stranger)).status).toBe(401);
    expect((await send("POST /v1/feedback", { id, reward: 1 }, stranger)).status).toBe(401);
    expect((await send(`DELETE /v1/episodes/${id}`, undefined, stranger)).status).toBe(401);
    expect((await send("POST /v1/feedback", { id: "chatcmpl-unknown", reward: 1 })).status).toBe(404);
  }
  expect(await locked.episodes()).toMatchObject([{ reward: null }]);
  const { id } = await off.client.chat.completions.create(ask());
  const refusal = { status: 404, body: { error: { message: expect.stringContaining("--record") } } };
  expect(await off.send("POST /v1/feedback", { id, reward: 1 })).toMatchObject(refusal);
});

test("a hosted model is recorded, and neither its key nor the server's token is, even from a prompt", async () => {
  const [apiKey, token] = ["provider-key-0123", "server-token-4567"];
  const provider = await serving(saying("Hello"), { token: apiKey });
  const { client, send, store, episodes } = await recording(
    { baseURL: provider.server.url, apiKey, model: "large" },
    { token },
  );
  const { id, choices } = await client.chat.completions.create(ask(`Is it ${apiKey} or ${token}?`));
  await send("POST /v1/feedback", { id, correction: `It is ${token}.` });
  const [episode] = await episodes();
  expect(choices[0].message.content).toBe("Hello");
  expect(episode.calls).toMatchObject([{ id, model: "large", checkpoint: null, reply: { content: "Hello" } }]);
  expect(episode.calls[0].request.messages[0].content).toBe("Is it [apiKey] or [token]?");
  expect(JSON.stringify([await store.listRollouts(), await store.listSpans(episode.id)])).not.toMatch(/-0123|-4567/);
});

test("a failing store fails no call, its losses are a metric, and feedback is told to come again", async () => {
  const { client, send, store } = await recording();
  const { id } = await client.chat.completions.create(ask());
  for (const verb of Object.keys(store)) vi.spyOn(store, verb).mockRejectedValue(new Error("The disk is full."));
  const next = { model: "any", messages: [...messages, { role: "assistant", content: "Hello" }, ...messages] };
  for (const request of [ask(), next]) expect((await send("POST /v1/chat/completions", request)).status).toBe(200);
  expect((await send("GET /metrics")).body).toContain("\nagl_recording_lost_total 2\n");
  expect((await send("POST /v1/feedback", { id, reward: 1 })).status).toBe(503);
});

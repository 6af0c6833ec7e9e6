import OpenAI from "openai";
import { expect, test } from "vitest";
import { dataUrl, png } from "../../utils/test/pictures.js";
import { idsOf, KEY, startGateway, startModelServer, until } from "./support.js";

const base = (id = "a", mode = "train") => `/proxy/rollout/${id}/attempt/0/mode/${mode}/openai/v1`;
const chat = (content) => ({ model: "any", messages: [{ role: "user", content }] });

async function serving(options = {}) {
  const [gateway, model] = [await startGateway(options), await startModelServer()];
  const { call } = gateway;
  const register = () => call("POST /api/models", [{ model: "m", endpoint: `${model.endpoint}/`, version: 3 }]);
  await register();
  await call("POST /api/rollouts", [{ rollout_id: "a", input: 1 }]);
  const ask = (content, more = {}) => call(`POST ${base()}/chat/completions`, chat(content), more);
  const events = async (query = "") => (await call(`GET /api/rollouts/a/events${query}`)).body.map(({ data }) => data);
  const inflight = async () => (await call("GET /proxy/state")).body.inflight;
  return { ...gateway, model, register, ask, events, inflight };
}

test("a request is rewritten for its mode, sent without the agent's key, and recorded", async () => {
  const { call, model, events } = await serving();
  const { body } = await call(`POST ${base()}/chat/completions`, { ...chat("hi"), temperature: 0, top_p: 0.9 });
  await call(`POST ${base("a", "val")}/completions`, { prompt: "yo" });
  await call(`POST ${base()}/completions`, { prompt: "ho" });
  const sent = { ...chat("hi"), model: "m", temperature: 1, top_p: 0.9, return_token_ids: true, logprobs: true };
  expect(model.requests.map(({ path, body }) => [path, body])).toEqual([
    ["/v1/chat/completions", sent],
    ["/v1/completions", { prompt: "yo", model: "m", temperature: 0.7, return_token_ids: true }],
    ["/v1/completions", { prompt: "ho", model: "m", temperature: 1, return_token_ids: true, logprobs: 1 }],
  ]);
  expect(model.requests[0].headers.authorization).toBeUndefined();
  expect((await events())[0]).toMatchObject({ request: sent, response: body, model_version: 3, finish_reason: "stop" });
  const triplet = {
    response_token_ids: idsOf("w0"),
    server: { model: "m", version: 3 },
    http_status: 200,
    status: "ok",
  };
  expect(await events("?format=triplet")).toEqual([
    { ...triplet, prompt_token_ids: idsOf("hi"), response_log_probs: [-1.19, -0.48] },
    { ...triplet, prompt_token_ids: idsOf("yo"), response_log_probs: null },
    { ...triplet, prompt_token_ids: idsOf("ho"), response_log_probs: [-1.19, -0.48] },
  ]);
});

test("calls that differ only in an image are not taken for retries, and each image is stored once", async () => {
  const { call, events, store } = await serving();
  const shown = (shade) => ({
    role: "user",
    content: [{ type: "image_url", image_url: { url: dataUrl(png(shade)) } }],
  });
  const requests = [0, 1, 1].map((shade) => ({ messages: [shown(shade), ...chat("hi").messages] }));
  for (const request of requests) await call(`POST ${base()}/chat/completions`, request);
  expect(await events()).toMatchObject(requests.map((request) => ({ request })));
  expect(await events("?format=triplet")).toHaveLength(2);
  expect(JSON.stringify(await store.listSpans("a"))).not.toContain("base64");
});

test("a passing fault is tried again, and the last answer is recorded and passed on", async () => {
  const { model, ask, events } = await serving();
  model.statuses.push(503, 429, 200, 400, ...Array(6).fill(500));
  for (const status of [200, 400, 500]) expect((await ask("hi")).status).toBe(status);
  expect(await events()).toMatchObject([
    { status: "ok", retry_count: 2 },
    { status: "error", http_status: 400, retry_count: 0, response: { error: { message: "No." } } },
    { status: "error", http_status: 500, retry_count: 5 },
  ]);
});

test("a stream is recorded whole, and replayed so that the OpenAI client reads it", async () => {
  const { url, events } = await serving();
  const client = new OpenAI({ baseURL: url + base(), apiKey: KEY });
  const tools = [{ type: "function", function: { name: "look" } }];
  const stream = client.chat.completions.stream({ ...chat("hi"), tools, stream_options: { include_usage: true } });
  expect(await stream.finalChatCompletion()).toMatchObject({
    choices: [{ message: { content: "w0", tool_calls: [{ function: { name: "look", arguments: "{}" } }] } }],
    usage: { completion_tokens: 2 },
  });
  let text = "";
  for await (const { choices } of await client.completions.create({ model: "any", prompt: "yo", stream: true }))
    text += choices[0].text;
  expect(text).toBe("w0");
  expect(await events("?format=triplet")).toMatchObject([1, 2].map(() => ({ response_token_ids: idsOf("w0") })));
});

test("refuses a bad path, an unknown or ended rollout, a bad body, and a model that nobody serves", async () => {
  const { call, ask } = await serving({ model: "other" });
  for (const path of [`${base("a", "test")}/completions`, `${base()}/embeddings`, `${base("b")}/completions`]) {
    expect((await call(`POST ${path}`, {})).status).toBe(404);
  }
  for (const body of ["{", "[]"]) expect((await call(`POST ${base()}/completions`, body)).status).toBe(400);
  expect(await ask("hi")).toMatchObject({
    status: 503,
    body: { detail: expect.stringMatching(/other.*registered m\b/) },
  });
  await call("PATCH /api/rollouts/a", { status: { state: "failed" } });
  expect((await ask("hi")).status).toBe(410);
});

test("a pause drains what is in flight, and holds the rest until there is a server again", async () => {
  const { call, model, register, ask, inflight } = await serving();
  const early = ask("slow");
  await until(() => model.waiting === 1);
  const paused = await call("POST /proxy/pause", { reason: "update" });
  expect(paused.body).toEqual({ paused: true, retry_after_seconds: 5, reason: "update", inflight: 1 });
  const held = ask("hi");
  model.release();
  expect((await early).body.choices[0].message.content).toBe("w0");
  expect(await inflight()).toBe(0);

  await call("DELETE /api/models");
  expect((await call("POST /proxy/resume")).body).toMatchObject({ paused: false, reason: null });
  const between = ask("hi");
  expect([await inflight(), model.requests.length]).toEqual([0, 1]);
  model.weights = 1;
  await register();
  for (const { body } of [await held, await between]) expect(body.choices[0].message.content).toBe("w1");
});

test("`refuseWhenPaused` answers 429, as Agent Lightning's own gateway does", async () => {
  const { call, ask } = await serving({ refuseWhenPaused: true });
  await call("POST /proxy/pause", { retry_after_seconds: 2, reason: "update" });
  const { status, headers, body } = await ask("hi");
  expect([status, headers.get("retry-after"), headers.get("x-agl-paused")]).toEqual([429, "2", "true"]);
  expect(body).toEqual({ error: "gateway paused", reason: "update" });
});

test("a request stops counting when its agent hangs up, and gets 404 if its rollout is deleted", async () => {
  const { call, model, ask, events, inflight } = await serving();
  const stop = new AbortController();
  const [abandoned, orphan] = [ask("slow", { signal: stop.signal }).catch(() => {}), ask("slow")];
  await until(() => model.waiting === 2);
  stop.abort();
  await abandoned;
  await until(async () => (await inflight()) === 1);
  expect(await events()).toEqual([]);
  await call("DELETE /api/rollouts/a");
  model.release();
  expect([(await orphan).status, await inflight()]).toEqual([404, 0]);
});

test("each rollout stays on one server, chosen by the hash of its id", async () => {
  const { call } = await startGateway();
  const models = [await startModelServer(), await startModelServer()].sort((a, b) =>
    a.endpoint < b.endpoint ? 1 : -1,
  );
  await call(
    "POST /api/models",
    models.map(({ endpoint }) => ({ model: "m", endpoint })),
  );
  await call(
    "POST /api/rollouts",
    ["a", "d"].map((id) => ({ rollout_id: id, input: 1 })),
  );
  for (const id of "adda") await call(`POST ${base(id)}/completions`, { prompt: id });
  // The eighth byte of SHA-256 is 0xca for "a" and 0x89 for "d".
  expect(models.map(({ requests }) => requests.map(({ body }) => body.prompt).join(""))).toEqual(["dd", "aa"]);
});

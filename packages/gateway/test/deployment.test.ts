import { serveModel, serveModels } from "@agl/gateway";
import { AglError } from "@agl/types";
import { listen } from "@agl/utils/http";
import { expect, onTestFinished, test } from "vitest";
import { ask, heldScript } from "./harness.js";
import { saying, serving } from "./serving.js";

const CHAT = "POST /v1/chat/completions";
const ANYONE = { authorization: "" };

test("`model` chooses among several, each with its own temperature and checkpoint", async () => {
  const telling = (name) => saying((_, { temperature }) => `${name} ${temperature}`);
  const models = {
    old: { model: telling("Old"), temperature: 0, checkpoint: "first/step-1" },
    "team/new": { model: telling("New"), checkpoint: "deuxième/step-2" },
  };
  const { send, client } = await serving(models, {}, serveModels);
  expect(await send(CHAT, ask("Hi", { model: "old" }))).toMatchObject({
    headers: { "x-agl-checkpoint": "first/step-1" },
    body: { model: "old", system_fingerprint: "first/step-1", choices: [{ message: { content: "Old 0" } }] },
  });
  expect(await client.chat.completions.stream(ask("Hi", { model: "team/new" })).finalChatCompletion()).toMatchObject({
    model: "team/new",
    system_fingerprint: "deuxième/step-2",
    choices: [{ message: { content: "New 1" } }],
  });
  const { headers } = await send("POST /v1/messages", ask("Hi", { model: "team/new", max_tokens: 9, stream: true }));
  expect(decodeURI(headers["x-agl-checkpoint"])).toBe("deuxième/step-2");
  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["old", "team/new"]);
  expect(await client.models.retrieve("team/new")).toMatchObject({ checkpoint: "deuxième/step-2" });
  for (const model of ["other", undefined]) {
    await expect(client.chat.completions.create(ask("Hi", { model }))).rejects.toThrow(/404.*one of old, team\/new/);
  }
});

test("the log and the metrics count each request, and hold nothing that a caller wrote", async () => {
  const logged = [];
  const options = { token: "SECRET", checkpoint: "run/step-7", onRequest: (request) => logged.push(request) };
  const { send } = await serving(saying("Hello"), options);
  const { body } = await send("POST /t/SECRET/v1/chat/completions", ask("SECRET", { model: "SECRET" }), ANYONE);
  await send(CHAT, ask(), ANYONE);
  await send("GET /SECRET");
  expect((await send("GET /health", undefined, ANYONE)).body).toEqual({ status: "ok" });
  expect((await send("GET /metrics", undefined, ANYONE)).status).toBe(401);
  const metrics = await send("GET /metrics");

  const { prompt_tokens: promptTokens } = body.usage;
  const route = "POST /chat/completions";
  expect(logged).toMatchObject([
    { route, status: 200, model: "scripted", checkpoint: "run/step-7", id: body.id, promptTokens, completionTokens: 6 },
    { route, status: 401 },
    { route: "other", status: 404 },
  ]);
  expect(metrics.headers["content-type"]).toMatch(/^text\/plain; version=0.0.4/);
  expect(metrics.body.split("\n")).toEqual(
    expect.arrayContaining([
      `agl_requests_total{route="${route}",model="scripted",status="200"} 1`,
      `agl_requests_total{route="${route}",model="",status="401"} 1`,
      `agl_request_duration_seconds_count{route="${route}",model="scripted"} 1`,
      `agl_tokens_total{model="scripted",kind="prompt"} ${promptTokens}`,
      'agl_model_info{model="scripted",checkpoint="run/step-7"} 1',
      "agl_queued_calls 0",
    ]),
  );
  expect(JSON.stringify(logged) + metrics.body).not.toContain("SECRET");
});

test("a full queue answers 429 until a call ends or its client leaves", async () => {
  const logged = [];
  const { script, asked, say } = heldScript();
  const { send, client } = await serving(saying(script), {
    maxQueue: 1,
    onRequest: ({ status }) => logged.push(status),
  });
  const leave = new AbortController();
  const held = client.chat.completions.create(ask(), { signal: leave.signal }).catch(() => "left");
  await asked;
  const refusal = { status: 429, headers: { "retry-after": "1" }, body: { error: { type: "rate_limit_error" } } };
  expect(await send(CHAT, ask())).toMatchObject(refusal);
  expect((await send("GET /metrics")).body).toContain("\nagl_queued_calls 1\n");
  expect((await send("GET /v1/models")).status).toBe(200);

  leave.abort();
  await held;
  await expect.poll(() => logged).toEqual([429, 200, 499]);
  say("Hello");
  for (const _ of [1, 2]) expect((await send(CHAT, ask())).status).toBe(200);
});

test("a drain lets a running call end, and refuses new ones", async () => {
  const { script, asked, say } = heldScript();
  const { server, send, client } = await serving(saying(script));
  const running = client.chat.completions.stream(ask()).finalContent();
  await asked;
  const drained = server.drain();
  expect(await send("GET /health")).toMatchObject({ status: 503, body: { status: "draining" } });
  expect((await send(CHAT, ask())).status).toBe(503);
  say("To the last word");
  expect([await running, await drained]).toEqual(["To the last word", 0]);
  await expect(send("GET /health")).rejects.toThrow("fetch failed");
});

test("a drain cuts off what outlasts it, and stops its sampling", async () => {
  const { script, asked } = heldScript();
  const { server, send } = await serving(saying(script), { drainSeconds: 0 });
  const running = send(CHAT, ask()).catch(() => "cut off");
  const { signal } = await asked;
  expect([await server.drain(), await running]).toEqual([1, "cut off"]);
  await expect.poll(() => signal.aborted).toBe(true);
});

test("/health fails while the model's engine is gone, and recovers with it", async () => {
  let isGone = true;
  const { send } = await serving(
    saying(() => (isGone ? Promise.reject(new AglError("AGL_UNAVAILABLE", "Gone.")) : "Hi")),
  );
  expect((await send(CHAT, ask())).status).toBe(503);
  expect(await send("GET /health")).toMatchObject({ status: 503, body: { status: "failing" } });
  isGone = false;
  expect((await send("GET /health")).status).toBe(200);
});

test("only the pages of allowed sites may call, and they still need the token", async () => {
  const [app, other] = [{ origin: "https://app.example" }, { origin: "https://app.example.other.example" }];
  const allowed = { "access-control-allow-origin": app.origin, vary: "origin" };
  const allowOrigins = ["https://App.example/"];
  const [open, locked] = [
    await serving(saying("Hi"), { allowOrigins }),
    await serving(saying("Hi"), { allowOrigins, token: "key" }),
  ];
  const preflight = { ...ANYONE, "access-control-request-headers": "authorization, x-agl-episode" };
  for (const { send } of [open, locked]) {
    expect(await send("OPTIONS /v1/feedback", undefined, { ...preflight, ...app })).toMatchObject({
      status: 204,
      headers: { ...allowed, "access-control-allow-headers": "authorization, x-agl-episode" },
    });
    expect(await send(CHAT, ask(), app)).toMatchObject({ status: 200, headers: allowed });
    expect((await send("OPTIONS /v1/feedback", undefined, { ...preflight, ...other })).status).toBe(401);
    expect((await send(CHAT, ask(), other)).headers).not.toHaveProperty("access-control-allow-origin");
  }
  expect((await open.send(CHAT, ask(), other)).status).toBe(401);
  expect(await locked.send(CHAT, ask(), { ...app, ...ANYONE })).toMatchObject({ status: 401, headers: allowed });

  const everyone = await serving(saying("Hi"), { allowOrigins: ["*"], token: "key" });
  expect((await everyone.send(CHAT, ask(), app)).headers).toMatchObject(allowed);
  await expect(serveModel(saying("Hi"), { allowOrigins: ["*"] })).rejects.toThrow(/set a token/);
  await expect(serveModel(saying("Hi"), { allowOrigins: ["app.example"] })).rejects.toThrow(/such as https:/);
});

test("a hosted model gets its own fields back with a reply, and never those of another user's", async () => {
  const received = [];
  const tool_calls = [{ id: "call_0", type: "function", function: { name: "look", arguments: "{}" } }];
  const provider = await listen(async (request) => {
    const { messages } = await request.json();
    received.push(messages);
    const message = { role: "assistant", content: null, tool_calls, signature: messages[0].content };
    return Response.json({ choices: [{ message }] });
  }, {});
  onTestFinished(provider.close);
  const { client } = await serving({ baseURL: provider.url, model: "large" });
  const replies = [await client.responses.create({ input: "Ada" }), await client.responses.create({ input: "Bob" })];
  const input = [{ type: "function_call_output", call_id: "call_0", output: "Done" }];
  for (const { id } of replies) await client.responses.create({ previous_response_id: id, input });
  expect(received.slice(2).map(([, reply]) => reply.signature)).toEqual(["Ada", "Bob"]);
});

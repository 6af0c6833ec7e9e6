import { setTimeout as sleep } from "node:timers/promises";
import { bindLlm } from "@agl/gateway";
import { randomStream } from "@agl/utils";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { ask, continues, setUp } from "./harness.js";

const call = (baseURL, apiKey) => new OpenAI({ baseURL, apiKey, maxRetries: 0 }).chat.completions.create(ask());

describe("bindLlm", () => {
  const ref = { rolloutId: "r", attemptId: "a" };

  test.each([
    ["http://h/v1", "http://h/rollout/r/attempt/a/v1"],
    ["http://h/base/v1/", "http://h/base/rollout/r/attempt/a/v1"],
    ["http://h/", "http://h/rollout/r/attempt/a"],
  ])("binds %s", (endpoint, baseURL) => {
    expect(bindLlm({ resourceType: "proxy_llm", endpoint, model: "m" }, ref).baseURL).toBe(baseURL);
  });

  test("leaves a plain model as it is", () => {
    const llm = bindLlm({ resourceType: "llm", endpoint: "http://h/v1", model: "m", apiKey: "k" }, ref);
    expect(llm.as("planner")).toMatchObject({ baseURL: "http://h/v1", apiKey: "k", model: "m" });
  });

  test("agents are sent to the public URL", async () => {
    const { gateway } = await setUp({ publicUrl: "https://train.example/agl/" });
    expect(gateway.resource.endpoint).toBe("https://train.example/agl/v1");
  });
});

test("a role is named by its URL or by a header, in any characters", async () => {
  const { begin } = await setUp();
  const { llm, post, calls } = await begin({ id: "run 1/é$1" });
  await call(llm.as("first").as("plan/ñer $&").baseURL, llm.apiKey);
  await post("/chat/completions", ask(), { "x-agl-agent": "critic" });
  await call(llm.baseURL, llm.apiKey);
  expect((await calls()).map(({ agent }) => agent)).toEqual(["plan/ñer $&", "critic", null]);
  expect(() => llm.as("")).toThrow("needs the name of a role");
});

test("an attempt is named by its URL or its key, with or without /v1", async () => {
  const { gateway, llm, calls } = await setUp();
  await call(`${gateway.url}/v1`, llm.apiKey);
  await call(llm.baseURL, gateway.resource.apiKey);
  await call(llm.baseURL.replace(/v1$/, ""), llm.apiKey);
  await call(`${gateway.url}/t/${llm.apiKey}/v1`, "unused");
  expect(await calls()).toHaveLength(4);
});

test("a key opens only its own attempt at its own gateway", async () => {
  const { gateway, llm, ref, begin, calls } = await setUp();
  const other = await begin();
  const elsewhere = bindLlm((await setUp()).gateway.resource, ref);
  const renamed = llm.apiKey.replace(/[^.]+$/, other.llm.apiKey.split(".").at(-1));
  for (const key of ["sk-other", other.llm.apiKey, elsewhere.apiKey, renamed]) {
    await expect(call(llm.baseURL, key)).rejects.toMatchObject({ status: 401 });
  }
  await expect(call(gateway.url, renamed)).rejects.toMatchObject({ status: 401 });
  await expect(call(gateway.url, gateway.resource.apiKey)).rejects.toThrow(/^400 .*names a rollout/);
  expect([await calls(), await other.calls()]).toEqual([[], []]);
});

test.each([
  ["has succeeded", (store, ref) => store.updateAttempt(ref, { status: "succeeded" })],
  ["was cancelled", (store, ref) => store.updateRollout(ref.rolloutId, { status: "cancelled" })],
  ["was replaced", (store, ref) => store.claim({ rolloutId: ref.rolloutId, force: true })],
  ["was deleted", (store, ref) => store.deleteRollouts([ref.rolloutId])],
])("an attempt that %s is refused", async (_, end) => {
  const { store, ref, llm } = await setUp({ script: () => expect.unreachable() });
  await end(store, ref);
  await expect(call(llm.baseURL, llm.apiKey)).rejects.toMatchObject({ status: 410 });
});

test("200 interleaved rollouts that share one client never mix", async () => {
  const random = randomStream("delays");
  const script = (prompt) => sleep(random() * 30, `the ${/task \d+/.exec(prompt)[0]}`);
  const { gateway, begin } = await setUp({ script });
  const client = new OpenAI({ baseURL: gateway.resource.endpoint, apiKey: "unused", maxRetries: 0 });

  async function rollOut(_, index) {
    const { llm, calls } = await begin();
    const messages = [];
    const ids = [];
    for (let turn = 0; turn < 3; turn++) {
      messages.push({ role: "user", content: `task ${index}` });
      const headers = { authorization: `Bearer ${llm.apiKey}` };
      const reply = await client.chat.completions.create({ model: llm.model, messages }, { headers });
      messages.push(reply.choices[0].message);
      ids.push(reply.id);
    }
    const stored = await calls();
    expect(stored).toMatchObject(ids.map((id) => ({ id, reply: { content: `the task ${index}` } })));
    expect(continues(stored[2], stored[1])).toBe(true);
  }
  await Promise.all(Array.from({ length: 200 }, rollOut));
});

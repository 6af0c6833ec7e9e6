import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { memoryStore } from "@agl/store-memory";
import { readReward } from "@agl/types";
import { expect, test } from "vitest";
import { serveLightningGateway } from "../src/index.js";
import { clientOf, KEY, startGateway, until } from "./support.js";

async function withRollouts(...ids) {
  const gateway = await startGateway();
  const { call } = gateway;
  await call(
    "POST /api/rollouts",
    ids.map((id) => ({ rollout_id: id, input: { data_id: `data ${id}` } })),
  );
  const patch = (id, status) => call(`PATCH /api/rollouts/${id}`, { status });
  const post = (id, event_type, data, attempt = "0") =>
    call(`POST /api/rollouts/${id}/attempt/${attempt}/events`, { event_type, data });
  return { ...gateway, patch, post };
}

test("every route but /healthz needs the key, and so does listening beyond loopback", async () => {
  const { url } = await startGateway();
  const stranger = clientOf(url, "wrong");
  expect(await stranger("GET /healthz")).toMatchObject({ status: 200, body: { status: "ok" } });
  for (const route of ["GET /proxy/state", "DELETE /api/models", "GET /api/rollouts/terminal"]) {
    expect(await stranger(route)).toMatchObject({ status: 401, body: { detail: "Invalid or missing API key" } });
  }
  expect((await stranger("GET /proxy/state", undefined, { headers: { "x-api-key": KEY } })).status).toBe(200);
  await expect(serveLightningGateway(memoryStore(), { host: "0.0.0.0" })).rejects.toThrow(/Set a token/);
});

test("a new rollout has the protocol's defaults, and a known id returns the stored one", async () => {
  const { call } = await startGateway();
  const given = {
    rollout_id: "a",
    input: 1,
    is_train: false,
    config: { local: { agent_class: "m:A" } },
    metadata: { x: 2 },
  };
  const { status, body } = await call("POST /api/rollouts", [{ input: null, config: null }, given]);
  expect(status).toBe(201);
  expect(body[0]).toEqual({
    rollout_id: expect.stringMatching(/^[0-9a-f]{32}$/),
    input: null,
    is_train: true,
    config: { timeout_seconds: 3600, local: null, k8s: null },
    metadata: { batch_idx: null, sample_idx_in_batch: null },
    status: {
      ...{ state: "queuing", k8s_job_name: null, last_attempt_id: null, error_message: null, version: 1 },
      ...{ created_at: expect.any(Number), updated_at: body[0].status.created_at },
    },
  });
  expect(body[1]).toMatchObject({ ...given, config: { local: { agent_class: "m:A", env_map: {} } } });
  expect((await call("POST /api/rollouts", [{ rollout_id: "a", input: "other" }])).body).toEqual([body[1]]);
});

test.each([
  ["POST /api/rollouts", { input: 1 }],
  ["POST /api/rollouts", [{}]],
  ["POST /api/rollouts", "[{"],
  ["POST /api/rollouts", `[{"input": ${"[".repeat(200)}${"]".repeat(200)}}]`],
  ["GET /api/rollouts", undefined],
  ["GET /api/rollouts?state_in=cancelled", undefined],
  ["PATCH /api/rollouts/a", { status: { state: "cancelled" } }],
  ["PATCH /api/rollouts/a", { status: { version: 7 } }],
  ["POST /api/models", [{ model: "m", endpoint: "no url" }]],
  ["POST /proxy/pause", undefined],
])("%s refuses a bad request (%#)", async (route, body) => {
  const { call } = await withRollouts("a");
  expect(await call(route, body)).toMatchObject({ status: 422, body: { detail: [{ msg: expect.any(String) }] } });
});

test("refuses a huge body by its stated length, before it is sent", async () => {
  const { url } = await startGateway();
  const headers = { authorization: `Bearer ${KEY}`, "content-length": 129 * 2 ** 20 };
  const upload = request(`${url}/api/rollouts`, { method: "POST", headers });
  upload.flushHeaders();
  const [response] = await once(upload, "response");
  expect([response.statusCode, await json(response)]).toEqual([413, { detail: expect.stringMatching(/128 MiB/) }]);
  upload.destroy();
});

test("a PATCH applies the keys that it has, and only the allowed transitions", async () => {
  const { patch } = await withRollouts("a", "b");
  const statusAfter = async (id, status) => (await patch(id, status)).body.status;
  expect((await patch("a", { state: "succeeded", error_message: "x" })).body.detail).toBe(
    "Rollout a: cannot transition queuing -> succeeded",
  );
  expect(await statusAfter("a", {})).toMatchObject({ version: 1, error_message: null });

  const racing = await Promise.all(
    [1, 2].map(() => patch("a", { state: "running", last_attempt_id: "0", k8s_job_name: "job" })),
  );
  expect(racing.map(({ status }) => status).sort()).toEqual([200, 409]);
  for (const state of [null, "queuing"]) expect((await patch("a", { state })).status).toBe(409);
  expect(await statusAfter("a", { state: "succeeded" })).toMatchObject({
    version: 3,
    last_attempt_id: "0",
    k8s_job_name: "job",
  });
  expect(await statusAfter("a", { k8s_job_name: null })).toMatchObject({
    state: "succeeded",
    version: 4,
    k8s_job_name: null,
  });
  expect(await statusAfter("b", { state: "failed", error_message: "No class." })).toMatchObject({
    state: "failed",
    error_message: "No class.",
  });
  expect(await patch("c", {})).toMatchObject({ status: 404, body: { detail: "Rollout not found: c" } });
});

test("the store ends a rollout that passes its timeout, even if its controller has gone", async () => {
  const { call } = await startGateway();
  await call("POST /api/rollouts", [{ rollout_id: "a", input: 1, config: { timeout_seconds: 1 } }]);
  await call("PATCH /api/rollouts/a", { status: { state: "running" } });
  const status = async () => (await call("GET /api/rollouts/a")).body.rollout.status;
  await until(async () => (await status()).state === "failed");
  expect(await status()).toMatchObject({ version: 3, error_message: expect.stringMatching(/limit of 1 s/) });
});

test("the rollouts of other runs in the store cannot be listed, read or deleted", async () => {
  const { call, store } = await withRollouts("a", "b", "c");
  await store.enqueue([{ id: "other", input: 1 }]);
  const { body } = await call("GET /api/rollouts?state_in=queuing&state_in=running&limit=2");
  expect(body.map(({ rollout_id }) => rollout_id)).toEqual(["a", "b"]);
  expect((await call("GET /api/rollouts/other")).status).toBe(404);
  expect((await call("POST /api/rollouts", [{ rollout_id: "other", input: 1 }])).status).toBe(409);
  expect((await call("DELETE /api/rollouts/other")).status).toBe(204);
  expect((await store.listRollouts()).total).toBe(4);
});

test("the terminal log is in order of ending, and a deleted rollout keeps its position", async () => {
  const { call, patch } = await withRollouts("a", "b", "c", "d");
  for (const id of ["c", "a", "b"]) await patch(id, { state: "failed" });
  await call("DELETE /api/rollouts/a");
  const page = async (query) => (await call(`GET /api/rollouts/terminal?${query}`)).body;
  const item = (id) => ({ rollout_id: id, state: "failed", data_id: `data ${id}`, is_train: true });
  expect(await page("after=-1&limit=2")).toEqual({ items: [item("c")], next_after: 2, total_terminal: 3 });
  expect(await page("after=2&limit=0")).toEqual({ items: [item("b")], next_after: 3, total_terminal: 3 });
  expect(await page("after=3")).toEqual({ items: [], next_after: 3, total_terminal: 3 });
});

test("events are kept whole in any state, by attempt, and a reward is one to the store too", async () => {
  const { call, patch, post, store } = await withRollouts("a");
  const data = { nested: [null, { text: "é\u0000" }] };
  const early = (await post("a", "note", data)).body;
  await post("a", "note", {}, "1");
  await patch("a", { state: "failed" });
  const late = (await post("a", "reward", { value: 0.5, message: "late" })).body;
  expect(early).toEqual({ event_type: "note", rollout_id: "a", attempt_id: "0", timestamp: expect.any(Number), data });
  expect((await call("GET /api/rollouts/a/events")).body).toEqual([early, late]);
  expect((await call("GET /api/rollouts/a/events?event_type=reward")).body).toEqual([late]);
  expect((await call("GET /api/rollouts/a")).body.attempts).toEqual(["0", "1"]);
  expect((await store.listSpans("a")).map(readReward)).toEqual([null, null, 0.5]);
});

test("triplets keep the last call with each prompt, whatever form its response has", async () => {
  const { call, post } = await withRollouts("a");
  const chunk = (token) => ({ prompt_token_ids: token === 7 ? [2] : [], choices: [{ token_ids: [token] }] });
  const plain = (logprob) => ({
    choices: [{ prompt_token_ids: [1], token_ids: [5], logprobs: { token_logprobs: [logprob] } }],
  });
  for (const response of [plain(-1), [chunk(7), chunk(8)], plain(null), { error: "No." }])
    await post("a", "model_request", { response });
  await post("a", "reward", { message: "dropped", source: "judge" });
  const short = { response_log_probs: null, server: { model: null, version: null } };
  expect((await call("GET /api/rollouts/a/events?format=triplet")).body.map(({ data }) => data)).toEqual([
    { ...short, prompt_token_ids: [2], response_token_ids: [7, 8] },
    { ...short, prompt_token_ids: [1], response_token_ids: [5] },
    { ...short, prompt_token_ids: [], response_token_ids: [], error: "No." },
    { value: null, source: "judge" },
  ]);
});

test("a rollout that a newer release stored is refused untouched", async () => {
  const { store, patch } = await withRollouts("a");
  const metadata = { "agentlightning.gateway": { format: 2 } };
  const stored = await store.updateRollout("a", { metadata });
  const refused = { status: 501, body: { detail: expect.stringContaining("Upgrade AGL") } };
  expect(await patch("a", { state: "running" })).toMatchObject(refused);
  expect((await store.listRollouts()).items).toEqual([stored]);
});

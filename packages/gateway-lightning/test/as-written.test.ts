// What the trainer and the model server send reaches the other side whole.
import { text } from "node:stream/consumers";
import { listenNode } from "@agl/utils/http";
import { expect, onTestFinished, test } from "vitest";
import { KEY, startGateway } from "./support.js";

const DATA = '{"2024":"a","2023":"b","answer":18.0,"id":9223372036854775807,"gap":NaN}';
const CHAT = "/proxy/rollout/a/attempt/0/mode/train/openai/v1/chat/completions";

/** A gateway with one rollout, and a model whose prompt's ids are the request's `ids`, and whose reply is [9]. */
async function serving(options = {}) {
  const gateway = await startGateway(options);
  const requests = [];
  const model = await listenNode(async (request, response) => {
    requests.push(await text(request));
    const { ids, return_routed_experts } = JSON.parse(requests.at(-1));
    const choice = { token_ids: [9], ...(return_routed_experts && { routed_experts: `routes of ${ids}` }) };
    response.end(JSON.stringify({ prompt_token_ids: ids, choices: [choice] }));
  }, {});
  onTestFinished(model.close);
  await gateway.call("POST /api/models", [{ model: "m", endpoint: model.url }]);
  await gateway.call("POST /api/rollouts", [{ rollout_id: "a", input: 1 }]);
  async function raw(method, path, body) {
    return (await fetch(gateway.url + path, { method, body, headers: { authorization: `Bearer ${KEY}` } })).text();
  }
  return { ...gateway, requests, raw };
}

test("a row goes back to Python as it was written, and reaches a runner with every digit", async () => {
  const { raw, store } = await serving();
  const rows = `[{"input":1},{"rollout_id":"b","input":${DATA},"metadata":{"weight":1.0}}]`;
  expect(await raw("POST", "/api/rollouts", rows)).toContain(`"input":${DATA}`);
  await raw("PATCH", "/api/rollouts/b", '{"status":{"state":"running"}}');
  const read = await raw("GET", "/api/rollouts/b");
  for (const part of [`"input":${DATA}`, '"weight":1.0']) expect(read).toContain(part);
  const [{ input }] = (await store.listRollouts({ ids: ["b"] })).items;
  expect(input).toEqual({ 2024: "a", 2023: "b", answer: 18, id: "9223372036854775807", gap: null });
});

test("so do an event, and a request to the model", async () => {
  const { raw, requests } = await serving();
  await raw("POST", "/api/rollouts/a/attempt/0/events", `{"event_type":"note","data":${DATA}}`);
  await raw("POST", CHAT, '{"seed":9223372036854775807}');
  expect(requests[0]).toContain('"seed":9223372036854775807');
  const events = await raw("GET", "/api/rollouts/a/events");
  for (const part of [`"data":${DATA}`, '"seed":9223372036854775807']) expect(events).toContain(part);
});

test("a timeout of 0 is no limit", async () => {
  const { call, store } = await serving();
  const { status, body } = await call("POST /api/rollouts", [{ input: 1, config: { timeout_seconds: 0 } }]);
  expect([status, body[0].config.timeout_seconds]).toEqual([201, 0]);
  expect((await store.listRollouts()).items[1].config.timeoutSeconds).toBeNull();
});

test("the trainer is given the routes of each trajectory's last call, and the agent none", async () => {
  const { call, requests } = await serving({ routedExperts: true });
  for (const ids of [[1], [1, 9, 2], [3]]) {
    expect((await call(`POST ${CHAT}`, { ids })).body.choices).toEqual([{ token_ids: [9] }]);
  }
  const routes = async (query) =>
    (await call(`GET /api/rollouts/a/events?${query}`)).body.map(({ data }) => data.routed_experts);
  expect(await routes("format=triplet")).toEqual([undefined, "routes of 1,9,2", "routes of 3"]);
  expect(await routes("include_routed_experts=false")).toEqual([undefined, undefined, undefined]);

  await call(`POST ${CHAT.replace("train", "val")}`, { ids: [4] });
  expect(requests.at(-1)).not.toContain("return_routed_experts");
});

test("calls whose prompts are unknown are not taken for retries of each other", async () => {
  const { call } = await serving();
  for (const ids of [[], [], [1], [1]]) await call(`POST ${CHAT}`, { ids });
  const { body } = await call("GET /api/rollouts/a/events?format=triplet");
  expect(body.map(({ data }) => data.prompt_token_ids)).toEqual([[], [], [1]]);
});

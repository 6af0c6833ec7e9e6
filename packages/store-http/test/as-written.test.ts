// What Python sends comes back as it was sent, and what a JavaScript program is given has lost no digit.
import { expect, test } from "vitest";
import { serving, startAttempt } from "./serving.js";

const DATA = '{"2024":"a","2023":"b","answer":18.0,"id":9223372036854775807,"gap":NaN,"scores":[1.0,0.5]}';
const AS_SEEN = { 2024: "a", 2023: "b", answer: 18, id: "9223372036854775807", gap: null, scores: [1, 0.5] };

async function python() {
  const server = await serving();
  async function text(path, body) {
    const response = await fetch(`${server.url}/v1/agl${path}`, { method: body ? "POST" : "GET", body });
    expect(response.ok).toBe(true);
    return response.text();
  }
  return { ...server, text };
}

test("a task and its metadata keep their numbers and the order of their keys, through any update", async () => {
  const { store, text } = await python();
  await text("/queues/rollouts/enqueue", `{"rollouts":[{"input":${DATA},"metadata":${DATA}},{"input":7.0}]}`);
  const [{ id, input }] = (await store.listRollouts()).items;
  expect(input).toEqual(AS_SEEN);
  const claimed = await text("/queues/rollouts/dequeue", '{"limit":2}');
  for (const part of [`"input":${DATA}`, `"metadata":${DATA}`, '"input":7.0']) expect(claimed).toContain(part);

  expect(await text(`/rollouts/${id}`, '{"metadata":{"x":2.0}}')).toContain(`"input":${DATA}`);
  expect(await text(`/rollouts/${id}`, '{"input":{"answer":18}}')).toMatch(
    /"input":{"answer":18},.*"metadata":{"x":2.0}/,
  );
  expect(await text("/rollouts", `{"input":${DATA}}`)).toContain(`"input":${DATA}`);
});

test.each([
  ["/rollouts/a/attempts/latest", "/rollouts/a/attempts/latest", `"metadata":${DATA}`, "{%}"],
  ["/rollouts/a/attempts/latest", "/rollouts/a/attempts/latest", '"metadata":{}', "{%}"],
  ["/workers/w", "/workers/w", `"heartbeat_stats":${DATA}`, "{%}"],
  [
    "/resources",
    "/resources/latest",
    `"sampling_parameters":${DATA}`,
    '{"m":{"resource_type":"llm","endpoint":"","model":"",%}}',
  ],
])("what is posted to %s is read from %s: %s", async (to, from, field, body) => {
  const { store, text } = await python();
  await startAttempt(store);
  await text(to, body.replace("%", field));
  expect(await text(from)).toContain(field);
});

function spanOf({ rolloutId, attemptId }, attributes) {
  const ids = { rollout_id: rolloutId, attempt_id: attemptId, sequence_id: 1, trace_id: "t", span_id: "s" };
  const unset = { parent_id: null, start_time: null, end_time: null, context: null, parent: null };
  const rest = { name: "n", status: { status_code: "OK" }, events: [], links: [] };
  const span = { ...ids, ...unset, ...rest, resource: { attributes: {}, schema_url: "" } };
  return JSON.stringify(span).replace("{", `{"attributes":${attributes},`);
}

test("a span keeps its numbers, and not its secrets", async () => {
  const { store, text } = await python();
  const attributes = DATA.replace(/}$/, ',"access_token":"abc","password":12345678901234567890}');
  await text("/spans", spanOf(await startAttempt(store), attributes));
  expect(await text("/spans?rollout_id=a")).toContain(`${DATA.slice(0, -1)},"access_token":"[hidden]"`);
  expect(JSON.stringify(await store.listSpans("a"))).not.toContain("12345678901234567890");
});

test("a span for an attempt that timed out notes when its runner was heard from", async () => {
  const { store, text } = await python();
  const attempt = await startAttempt(store);
  await store.updateAttempt(attempt, { status: "timeout" });
  await text("/spans", spanOf(attempt, "{}"));
  expect(await store.listAttempts("a")).toMatchObject([{ status: "timeout", lastHeartbeatTime: expect.any(Number) }]);
});

test("a limit of Infinity is no limit", async () => {
  const { text } = await python();
  const config = '{"timeout_seconds":Infinity,"unresponsive_seconds":30.0}';
  const { config: stored } = JSON.parse(await text("/rollouts", `{"input":1,"config":${config}}`));
  expect(stored).toMatchObject({ timeout_seconds: null, unresponsive_seconds: 30 });
});

test("a failed rollout that is set to requeuing gets a second attempt", async () => {
  const { store, text } = await python();
  await store.updateAttempt(await startAttempt(store), { status: "failed" });
  await text("/rollouts/a", '{"status":"requeuing"}');
  expect(JSON.parse(await text("/queues/rollouts/dequeue", "{}"))).toMatchObject([{ attempt: { sequence_id: 2 } }]);
});

test("OTLP's JSON keeps a 64-bit integer that is not quoted, and hides a secret", async () => {
  const { store, send } = await serving();
  const { attemptId } = await startAttempt(store);
  const texts = { "agentlightning.rollout_id": "a", "agentlightning.attempt_id": attemptId, access_token: "abc" };
  const attributes = Object.entries(texts).map(([key, stringValue]) => JSON.stringify({ key, value: { stringValue } }));
  attributes.push('{"key":"id","value":{"intValue":9223372036854775807}}');
  await send("/v1/traces", `{"resourceSpans":[{"scopeSpans":[{"spans":[{"attributes":[${attributes}]}]}]}]}`);
  const [span] = await store.listSpans("a");
  expect(span.attributes).toMatchObject({ id: "9223372036854775807", access_token: "[hidden]" });
});

test("the native protocol refuses a number that it would round", async () => {
  const { send } = await serving();
  const { status, body } = await send("/v1/store/enqueue", '[[{"input":9223372036854775807}]]');
  expect([status, body.error.message]).toEqual([400, expect.stringContaining("9223372036854775807 would lose digits")]);
  expect((await send("/v1/store/enqueue", '[[{"input":NaN}]]')).body.error.message).toMatch(/NaN/);
  expect((await send("/v1/store/enqueue", [[{ input: 1e20 }]])).body.result).toMatchObject([{ input: 1e20 }]);
});

test("a body with too many numbers to keep as written is refused", async () => {
  const { send } = await serving();
  const { status, body } = await send("/v1/agl/rollouts", `{"input":[${"1.0,".repeat(1e6)}1.0]}`);
  expect([status, body.detail]).toEqual([413, expect.stringContaining("Send less")]);
});

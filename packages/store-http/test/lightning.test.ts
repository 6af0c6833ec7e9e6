// What Agent Lightning's own client never sends. The interop suite in e2e/ runs that client.
import { createSpan } from "@agl/types";
import { expect, test } from "vitest";
import { serving, startAttempt } from "./serving.js";

test("leaves the attempt key out until there is one", async () => {
  const { send } = await serving();
  const { status, body } = await send("/v1/agl/queues/rollouts/enqueue", { rollouts: [{ input: null }] });
  const path = `/v1/agl/rollouts/${body[0].rollout_id}`;
  expect(status).toBe(201);
  expect((await send(path)).body).not.toHaveProperty("attempt");
  await send("/v1/agl/queues/rollouts/dequeue", "");
  expect((await send(path)).body).toMatchObject({ status: "preparing", attempt: { sequence_id: 1, metadata: null } });
  expect(await send("/v1/agl/rollouts/unknown")).toEqual({ status: 200, body: null });
});

test("takes a search as a query string", async () => {
  const { store, send } = await serving();
  await store.enqueue(["b/1", "a", "b2"].map((id) => ({ id, input: 0 })));
  await store.updateRollout("a", { status: "cancelled" });
  await store.claim({ workerId: "w" });
  const ids = async (query) => (await send(`/v1/agl/rollouts?${query}`)).body.items.map((item) => item.rollout_id);
  expect(await ids("status_in=cancelled&status_in=preparing")).toEqual(["b/1", "a"]);
  expect(await ids("sort_by=rollout_id&sort_order=desc&limit=2&offset=1")).toEqual(["b/1", "a"]);
  expect(await ids("status_in=cancelled&rollout_id_contains=2&filter_logic=or")).toEqual(["a", "b2"]);
  expect((await send("/v1/agl/rollouts/b%2F1/attempts")).body).toMatchObject({ total: 1, limit: -1, offset: 0 });
  expect((await send("/v1/agl/workers?status_in=busy")).body.items).toMatchObject([{ worker_id: "w" }]);
});

test.each([
  ["/rollouts?sort_by=attempt", undefined, 400, /^{"detail":"Invalid sort_by: attempt, allowed fields are: rollout_id/],
  ["/rollouts?limit=0", undefined, 400, /limit/],
  ["/rollouts?offset=-1", undefined, 400, /offset/],
  ["/rollouts/a", { status: null }, 400, /status is invalid; it cannot be a null value/],
  ["/rollouts/a/attempts/latest", { metadata: null }, 400, /metadata is invalid/],
  ["/workers/w", { heartbeat_stats: null }, 400, /heartbeat_stats is invalid/],
  ["/rollouts/a", { status: "asleep" }, 422, /"loc":\["body","status"\]/],
  ["/rollouts", { input: 0, config: { max_attempts: 0 } }, 422, /max_attempts/],
  ["/rollouts", {}, 422, /"loc":\["body","input"\]/],
  ["/spans", undefined, 422, /rollout_id/],
  ["/nowhere", undefined, 404, /detail/],
  ["/spans/next", undefined, 405, /Use POST/],
])("answers %s with %j by %i", async (path, body, status, detail) => {
  const { store, send } = await serving();
  await startAttempt(store);
  const reply = await send(`/v1/agl${path}`, body);
  expect([reply.status, JSON.stringify(reply.body)]).toEqual([status, expect.stringMatching(detail)]);
});

test("keeps a span's unknown fields, and flattens attributes that Python could not read back", async () => {
  const { store, send } = await serving();
  await store.appendSpans([createSpan(await startAttempt(store), "native", { mixed: [1, "b"] })]);
  const [native] = (await send("/v1/agl/spans?rollout_id=a")).body.items;
  expect(native).toMatchObject({ attributes: { mixed: '[1,"b"]' }, context: null, resource: { schema_url: "" } });

  const span = { ...native, span_id: "2", attributes: { gone: null, map: { a: 1 } }, extra: [null] };
  const stored = { ...span, attributes: { map: '{"a":1}' } };
  expect(await send("/v1/agl/spans", span)).toEqual({ status: 201, body: stored });
  expect(await send("/v1/agl/spans", span)).toEqual({ status: 201, body: null });
  expect(await send("/v1/agl/spans", { ...span, attempt_id: "unknown" })).toMatchObject({ status: 404 });
});

test("shows a plain prompt as a template, and hides resources that the protocol has no type for", async () => {
  const { store, send } = await serving();
  await store.putResources({ prompt: "Reply with {}.", tips: [1, 2] });
  expect((await send("/v1/agl/resources/latest")).body.resources).toEqual({
    prompt: { resource_type: "prompt_template", template: "Reply with {{}}.", engine: "f-string" },
  });
});

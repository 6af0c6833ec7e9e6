import { Runner } from "@agl/core";
import { memoryStore } from "@agl/store-memory";
import { AglError, readReward } from "@agl/types";
import { expect, onTestFinished, test, vi } from "vitest";

function startRunner(store, agent, options = {}) {
  const stop = new AbortController();
  const logger = { debug() {}, info() {}, warn: vi.fn(), error: vi.fn() };
  const running = new Runner({ store, agent, logger, ...options }).run({ signal: stop.signal });
  const end = () => {
    stop.abort();
    return running;
  };
  onTestFinished(end);
  return { logger, end };
}

async function play(store, ...requests) {
  const ids = (await store.enqueue(requests)).map(({ id }) => id);
  return store.wait(ids, { waitMs: 30_000 });
}

const rewardsOf = async (store, { id }) => (await store.listSpans(id)).flatMap((span) => readReward(span) ?? []);
const untilAborted = (_, { signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(1)));

test.each([
  [0.5, [0.5]],
  [true, [1]],
  [{ reward: false, output: "no" }, [0]],
  [undefined, []],
])("stores the result %o as the rewards %o", async (result, rewards) => {
  const store = memoryStore();
  startRunner(store, () => result);
  const [rollout] = await play(store, { input: null });
  expect([rollout.status, await rewardsOf(store, rollout)]).toEqual(["succeeded", rewards]);
});

test("gives the agent its task and the resources that the rollout names", async () => {
  const [store, agent] = [memoryStore(), vi.fn()];
  const { id } = await store.putResources({ prompt: "first" });
  await store.putResources({ prompt: "second" });
  startRunner(store, agent, { concurrency: 1 });
  await play(store, { input: "a", resourcesId: id }, { input: "b" });
  expect(agent.mock.calls.map(([task, { resources }]) => [task, resources.prompt])).toEqual([
    ["a", "first"],
    ["b", "second"],
  ]);
});

test("runs `concurrency` rollouts at once, and no more", async () => {
  const store = memoryStore();
  let [active, peak] = [0, 0];
  const agent = async () => {
    peak = Math.max(peak, ++active);
    await vi.waitUntil(() => peak >= 5, { interval: 1 });
    await new Promise(setImmediate);
    active--;
  };
  startRunner(store, agent, { concurrency: 5 });
  await play(store, ...Array(40).fill({ input: null }));
  expect(peak).toBe(5);
});

test("keeps an error's message and the line that raised it", async () => {
  const store = memoryStore();
  startRunner(store, () => {
    throw new Error("no such tool");
  });
  const [{ status, attempt }] = await play(store, { input: null });
  expect(status).toBe("failed");
  expect(attempt.error.message).toMatch(/^no such tool \(runner\.test\.ts:\d+\)$/);
});

test("calls hooks in order, traces between the trace hooks, and survives one that throws", async () => {
  const [store, order] = [memoryStore(), []];
  const hooks = [
    { onRolloutStart: () => JSON.parse("{") },
    {
      onRolloutStart: () => order.push("start"),
      onTraceStart: ({ tracer }) => tracer.span("from a hook", async () => order.push("trace")),
      onTraceEnd: () => order.push("traced"),
      onRolloutEnd: ({ spans }) => order.push(spans.map(({ name }) => name)),
    },
  ];
  const { logger } = startRunner(store, () => void order.push("agent"), { hooks });
  const [{ status }] = await play(store, { input: null });
  expect(status).toBe("succeeded");
  expect(order).toEqual(["start", "trace", "agent", "traced", ["from a hook"]]);
  expect(logger.error).toHaveBeenCalledWith(expect.stringContaining("onRolloutStart threw"));
});

test("aborts an agent whose rollout is cancelled, and frees its slot", async () => {
  const store = memoryStore();
  const agent = vi.fn().mockImplementationOnce(untilAborted);
  startRunner(store, agent, { concurrency: 1, leaseSeconds: null });
  const [first] = await store.enqueue([{ input: null }]);
  await vi.waitUntil(() => agent.mock.calls.length > 0);
  await store.updateRollout(first.id, { status: "cancelled" });
  expect((await play(store, { input: null }))[0].status).toBe("succeeded");
  expect(await rewardsOf(store, first)).toEqual([]);
});

test("renews leases only as often as the shortest of them needs", async () => {
  const [lazy, strict] = [memoryStore(), memoryStore()];
  const beats = [lazy, strict].map((store) => vi.spyOn(store, "heartbeat"));
  const agent = () => vi.waitUntil(() => beats[1].mock.calls.length >= 2, 30_000);
  for (const store of [lazy, strict]) startRunner(store, agent, { leaseSeconds: 600 });
  const played = [play(lazy, { input: null }), play(strict, { input: null, config: { unresponsiveSeconds: 3 } })];
  expect((await Promise.all(played)).flat()).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
  expect(beats[0]).not.toHaveBeenCalled();
});

test("ends the trace of an agent that never returns", async () => {
  const [store, stuck, ended] = [memoryStore(), vi.fn(() => new Promise(() => {})), vi.fn()];
  const { end } = startRunner(store, stuck, { tracer: { run: (_ref, _sink, work) => work().finally(ended) } });
  await store.enqueue([{ input: null }]);
  await vi.waitUntil(() => stuck.mock.calls.length > 0);
  await end();
  expect(ended).toHaveBeenCalledOnce();
});

test("hands its work to another runner when it is stopped", async () => {
  const [store, stuck] = [memoryStore(), vi.fn(untilAborted)];
  const { end } = startRunner(store, stuck);
  const finished = play(store, { input: null, config: { maxAttempts: 2, retryCondition: ["unresponsive"] } });
  await vi.waitUntil(() => stuck.mock.calls.length > 0);
  await end();
  startRunner(store, () => 7);
  const [rollout] = await finished;
  expect([rollout.status, await rewardsOf(store, rollout)]).toEqual(["succeeded", [7]]);
});

test("outlasts an outage of the store", async () => {
  const store = memoryStore();
  vi.spyOn(store, "claim").mockRejectedValueOnce(new AglError("AGL_UNAVAILABLE", "The store is away."));
  const { logger } = startRunner(store, () => 1);
  expect((await play(store, { input: null }))[0].status).toBe("succeeded");
  expect(logger.warn).toHaveBeenCalledWith("The store is away. The runner keeps trying.");
});

test("serves only its own queue", async () => {
  const store = memoryStore();
  startRunner(store, () => 1, { queue: "mine" });
  const [other] = await store.enqueue([{ input: null, queue: "theirs" }]);
  await play(store, { input: null, queue: "mine" });
  expect((await store.listRollouts({ ids: [other.id] })).items[0].status).toBe("queuing");
});

test("says nothing of ending a rollout that was deleted as it ran", async () => {
  const store = memoryStore();
  const { logger, end } = startRunner(store, (_, { rollout }) => store.deleteRollouts([rollout.id]));
  await play(store, { input: null });
  await end();
  expect(logger.warn).not.toHaveBeenCalledWith(expect.stringContaining("Could not end"));
});

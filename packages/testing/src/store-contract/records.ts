import { createSpan } from "@agl/types";
import { begin, idsOf, type Suite } from "./suite.js";

export function recordCases({ it, expect }: Suite): void {
  it("versions resources, and calls the last written the latest", async (store) => {
    expect(await store.listResources({ latest: true })).toEqual([]);
    const first = await store.putResources({ prompt: "one" }, { id: "z" });
    const second = await store.putResources({ prompt: "two" });
    expect(await store.listResources({ latest: true })).toEqual([{ ...second, version: 1 }]);
    const rewritten = await store.putResources({ other: [1] }, { id: "z" });
    expect(rewritten).toEqual({ ...first, version: 2, updateTime: expect.any(Number), resources: { other: [1] } });
    expect(await store.listResources({ latest: true })).toEqual([rewritten]);
    expect(idsOf(await store.listResources())).toEqual(["z", second.id]);
    expect(await store.listResources({ id: second.id })).toEqual([second]);
    expect(await store.listResources({ id: "unknown" })).toEqual([]);
  });

  it("pins a rollout to the latest resources, unless it names its own", async (store) => {
    await store.putResources({}, { id: "latest" });
    const rollouts = await store.enqueue([{ input: 0 }, { input: 0, resourcesId: "own" }]);
    expect(rollouts).toMatchObject([{ resourcesId: "latest" }, { resourcesId: "own" }]);
  });

  it("keeps a worker's last statistics", async (store) => {
    await store.updateWorker("w", { load: 1 });
    const worker = { id: "w", status: "unknown", heartbeatStats: { load: 1 }, lastHeartbeatTime: expect.any(Number) };
    expect(await store.updateWorker("w")).toMatchObject(worker);
  });

  it("shows what a worker is doing, whatever its earlier attempts report", async (store) => {
    await store.claim({ workerId: "w" });
    expect(await store.listWorkers()).toMatchObject([{ status: "idle", lastDequeueTime: expect.any(Number) }]);
    const earlier = await begin(store, {}, { workerId: "w" });
    const current = await begin(store, { id: "b" }, { workerId: "w" });
    await store.updateAttempt(earlier, { status: "failed" });
    expect(await store.listWorkers()).toMatchObject([{ status: "busy", currentAttemptId: current.attemptId }]);
    await store.updateAttempt(current, { status: "succeeded" });
    expect(await store.listWorkers()).toMatchObject([{ status: "idle", currentRolloutId: null }]);
    await begin(store, { id: "c" }, { workerId: "w", leaseMs: 1 });
    await store.wait(["c"]);
    expect(await store.listWorkers()).toMatchObject([{ status: "unknown", currentRolloutId: null }]);
  });

  it("counts attempts and spans, if it offers statistics", async (store) => {
    const ref = await begin(store);
    await store.appendSpans([createSpan(ref, "one", {}), createSpan(ref, "two", {})]);
    if (store.statistics) expect(await store.statistics()).toEqual({ attempts: 1, spans: 2 });
  });
}

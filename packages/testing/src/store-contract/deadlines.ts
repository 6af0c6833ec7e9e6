import { setTimeout as sleep } from "node:timers/promises";
import { begin, claimOne, FOR_EVER, read, type Suite } from "./suite.js";

export function deadlineCases({ it, expect }: Suite): void {
  it("times an attempt out while a caller merely waits, and ignores its late result", async (store) => {
    const ref = await begin(store, { config: { timeoutSeconds: 0.05, unresponsiveSeconds: 0.05 } });
    const timedOut = { status: "failed", attempt: { status: "timeout", error: { code: "AGL_TIMEOUT" } } };
    expect(await store.wait(["a"])).toMatchObject([timedOut]);
    expect(await store.heartbeat([ref])).toEqual({ ended: [ref] });
    await store.updateAttempt(ref, { status: "succeeded" });
    expect(await read(store)).toMatchObject(timedOut);
  });

  it("does not count time in the queue", async (store) => {
    await store.enqueue([{ id: "a", input: 0, config: { timeoutSeconds: 0.01 } }]);
    expect(await store.wait(["a"], { waitMs: 60 })).toEqual([]);
  });

  it("hands a dead runner's rollout to a waiting one", async (store) => {
    await begin(store, { config: { maxAttempts: 2, retryCondition: ["unresponsive"] } }, { leaseMs: 50 });
    await claimOne(store, { waitMs: FOR_EVER });
    expect(await store.listAttempts("a")).toMatchObject([{ status: "unresponsive" }, { status: "preparing" }]);
  });

  it("keeps an attempt alive for as long as it heartbeats", async (store) => {
    const ref = await begin(store, {}, { leaseMs: 1000 });
    for (const until = Date.now() + 1200; Date.now() < until; await sleep(20)) {
      expect(await store.heartbeat([ref])).toEqual({ ended: [] });
    }
    expect(await store.wait(["a"])).toMatchObject([{ attempt: { status: "unresponsive" } }]);
  });

  it("meets an early deadline that comes after a distant one", async (store) => {
    await begin(store, { id: "distant", config: { timeoutSeconds: 1e9 } });
    await begin(store, { config: { unresponsiveSeconds: 0.02 } });
    expect(await store.wait(["a", "distant"], { until: "any" })).toMatchObject([{ id: "a" }]);
  });

  it("ends hundreds of attempts that lapse together", async (store) => {
    const rollouts = await store.enqueue(Array.from({ length: 200 }, (_, input) => ({ input })));
    await store.claim({ limit: 200, leaseMs: 10 });
    expect(await store.wait(rollouts.map(({ id }) => id))).toHaveLength(200);
  });
}

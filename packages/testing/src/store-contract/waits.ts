import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "@agl/types";
import { enqueueIds, FOR_EVER, idsOf, type Suite } from "./suite.js";

const finish = (store: Store, id: string) => store.updateRollout(id, { status: "succeeded" });

export function waitCases({ it, expect }: Suite): void {
  it("waits for all, and answers in the order asked", async (store) => {
    await enqueueIds(store, "a", "b", "c");
    await finish(store, "b");
    const waiting = store.wait(["c", "unknown", "a", "b"]);
    for (const id of ["a", "c"]) await sleep(20).then(() => finish(store, id));
    expect(idsOf(await waiting)).toEqual(["c", "a", "b"]);
  });

  it("waits for any", async (store) => {
    await enqueueIds(store, "a", "b");
    const waiting = store.wait(["a", "b"], { until: "any" });
    await sleep(20);
    await finish(store, "b");
    expect(idsOf(await waiting)).toEqual(["b"]);
  });

  it("answers with what has finished when time is up", async (store) => {
    await enqueueIds(store, "a", "b");
    await finish(store, "b");
    for (const waitMs of [0, 20]) expect(idsOf(await store.wait(["a", "b"], { waitMs }))).toEqual(["b"]);
  });

  it("does not wait for a rollout that is unknown or deleted", async (store) => {
    expect([await store.wait([]), await store.wait(["unknown"], { until: "any" })]).toEqual([[], []]);
    await enqueueIds(store, "a");
    const waiting = store.wait(["a"]);
    await sleep(20);
    await store.deleteRollouts(["a"]);
    expect(await waiting).toEqual([]);
  });

  it("wakes each of many waiters", async (store) => {
    const ids = Array.from({ length: 100 }, (_, index) => `r${index}`);
    await enqueueIds(store, ...ids);
    const waits = ids.map((id) => store.wait([id]));
    await Promise.all(ids.map((id) => finish(store, id)));
    expect(idsOf((await Promise.all(waits)).flat())).toEqual(ids);
  });

  it("rejects with the reason of an abort", async (store) => {
    await enqueueIds(store, "a");
    const reason = new Error("Stop.");
    await expect(store.wait(["a"], { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
    await expect(store.wait(["a"], { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
  });

  it("ends its long polls when it is closed, and takes no more calls", async (store) => {
    await enqueueIds(store, "a");
    const polls = Promise.allSettled([store.wait(["a"]), store.claim({ queue: "empty", waitMs: FOR_EVER })]);
    await sleep(20);
    await store.close();
    const closed = { code: "AGL_UNAVAILABLE" };
    expect(await polls).toMatchObject([{ reason: closed }, { reason: closed }]);
    await expect(store.listRollouts()).rejects.toMatchObject(closed);
  });
}

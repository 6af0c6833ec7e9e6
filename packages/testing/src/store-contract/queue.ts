import { setTimeout as sleep } from "node:timers/promises";
import type { Json, RolloutQuery } from "@agl/types";
import { begin, claimOne, enqueueIds, FOR_EVER, idsOf, read, type Suite } from "./suite.js";

export function queueCases({ it, expect }: Suite): void {
  it("fills in a new rollout", async (store) => {
    expect(await store.enqueue([{ input: "2 + 2" }])).toEqual([
      {
        id: expect.stringMatching(/^ro-/),
        input: "2 + 2",
        mode: null,
        status: "queuing",
        config: { timeoutSeconds: null, unresponsiveSeconds: null, maxAttempts: 1, retryCondition: [] },
        metadata: {},
        queue: "default",
        priority: 0,
        runId: null,
        groupId: null,
        resourcesId: null,
        sampling: {},
        startTime: expect.closeTo(Date.now() / 1000, -2),
        endTime: null,
        attempt: null,
      },
    ]);
  });

  it("keeps any JSON exactly, and shares none of it with its callers", async (store) => {
    const json = '{"text":"\\u0000 \\ud800 🙂 \'; --","__proto__":[1.5,null,true,{}]}';
    const [id, input] = ["it's/🙂 %20", JSON.parse(json)];
    await store.enqueue([{ id, input }]);
    input.text = "changed";
    Object.assign((await read(store, id))?.input ?? {}, { text: "changed too" });
    expect(JSON.stringify((await read(store, id))?.input)).toBe(json);
  });

  it("answers a known id with the stored rollout", async (store) => {
    await begin(store, { input: "first" });
    const again = await store.enqueue([
      { id: "a", input: "second" },
      { id: "b", input: "first" },
      { id: "b", input: "second" },
    ]);
    expect(again).toMatchObject([{ input: "first", status: "preparing" }, { input: "first" }, { input: "first" }]);
    expect(idsOf(await store.claim({ limit: 9 }))).toEqual(["b"]);
  });

  it("refuses a whole batch for one bad rollout", async (store) => {
    const deep = Array.from({ length: 300 }).reduce<Json>((inner) => [inner], 0);
    const cycle: Json[] = [];
    cycle.push(cycle);
    for (const bad of [
      { input: deep },
      { input: cycle },
      { input: 1, config: { maxAttempts: 0 } },
      { input: 1, id: "\0" },
    ]) {
      await expect(store.enqueue([{ input: "good" }, bad])).rejects.toMatchObject({ code: "AGL_INVALID_INPUT" });
    }
    expect(await store.listRollouts()).toEqual({ items: [], total: 0 });
  });

  it("hands out the highest priority first, then the oldest", async (store) => {
    const priorities = { z: 0, y: 2, x: 0, w: -1, v: 2, u: 0 };
    await store.enqueue(Object.entries(priorities).map(([id, priority]) => ({ id, priority, input: 0, queue: id })));
    await store.updateRollout("u", { priority: 1 });
    expect(await store.claim({ limit: 0 })).toEqual([]);
    expect(idsOf(await store.claim())).toEqual(["y"]);
    expect(idsOf(await store.claim({ limit: 9 }))).toEqual(["v", "u", "z", "x", "w"]);
  });

  it("takes only from the queue that is named", async (store) => {
    await store.enqueue(["red", "blue"].map((id) => ({ id, queue: id, input: 0 })));
    expect(idsOf(await store.claim({ queue: "blue", limit: 2 }))).toEqual(["blue"]);
    expect(await store.claim({ queue: "blue" })).toEqual([]);
  });

  it("gives each rollout to exactly one of many racing workers", async (store) => {
    const ids = Array.from({ length: 50 }, (_, index) => `r${index}`);
    await enqueueIds(store, ...ids);
    const claims = await Promise.all(ids.map((workerId) => store.claim({ workerId, limit: 3 })));
    expect(idsOf(claims.flat()).sort()).toEqual(ids.sort());
  });

  it("answers a repeated claim with the same attempts", async (store) => {
    await enqueueIds(store, "c", "b", "a");
    const claim = async () => (await store.claim({ requestId: "once", limit: 2 })).map((r) => r.attempt?.attemptId);
    const first = await claim();
    expect(first).toHaveLength(2);
    expect(await claim()).toEqual(first);
    expect(idsOf(await store.claim({ limit: 9 }))).toEqual(["a"]);
  });

  it("claims by id only what is waiting, unless forced", async (store) => {
    await enqueueIds(store, "head", "a");
    const ref = await claimOne(store, { rolloutId: "a", attemptId: "0" });
    expect(ref).toEqual({ rolloutId: "a", attemptId: "0" });
    await store.updateAttempt(ref, { status: "succeeded" });
    expect(await store.claim({ rolloutId: "a" })).toEqual([]);
    const reused = store.claim({ ...ref, force: true });
    await expect(reused).rejects.toMatchObject({ code: "AGL_CONFLICT" });
    expect(await store.claim({ rolloutId: "a", force: true })).toMatchObject([
      { status: "preparing", endTime: null, attempt: { sequenceId: 2 } },
    ]);
  });

  it("starts a rollout without offering it to anyone else", async (store) => {
    const claiming = store.claim({ waitMs: 100 });
    const started = await store.enqueue([{ input: 0, start: { workerId: "w" } }]);
    expect(started).toMatchObject([{ status: "preparing", attempt: { sequenceId: 1, workerId: "w" } }]);
    expect(await claiming).toEqual([]);
  });

  it("wakes a waiting claim when work arrives in its queue", async (store) => {
    const claiming = store.claim({ queue: "mine", waitMs: FOR_EVER });
    await sleep(20);
    await store.enqueue([{ input: 0, queue: "other" }]);
    await store.enqueue([{ id: "a", input: 0, queue: "mine" }]);
    expect(idsOf(await claiming)).toEqual(["a"]);
  });

  it("claims nothing for a caller that has given up", async (store) => {
    const claiming = store.claim({ waitMs: FOR_EVER, signal: AbortSignal.timeout(20) });
    await expect(claiming).rejects.toMatchObject({ name: "TimeoutError" });
    await sleep(50);
    await enqueueIds(store, "a");
    await sleep(20);
    expect(await read(store)).toMatchObject({ status: "queuing" });
  });

  it("lists in order of creation, with filters, pages and a total", async (store) => {
    await store.enqueue([
      { id: "d", input: 0, runId: "one", groupId: "g" },
      { id: "c", input: 0, runId: "two", groupId: "g", queue: "q" },
      { id: "b", input: 0, runId: "one" },
      { id: "a", input: 0, runId: "one" },
    ]);
    await store.updateRollout("b", { status: "cancelled" });
    await store.claim({ rolloutId: "a" });
    const list = async (query: RolloutQuery) => {
      const { items, total } = await store.listRollouts(query);
      return `${idsOf(items).join("")} of ${total}`;
    };
    expect(await list({})).toBe("dcba of 4");
    expect(await list({ ids: ["a", "d", "a", "unknown"] })).toBe("da of 2");
    expect(await list({ runId: "one", statuses: ["preparing", "queuing"] })).toBe("da of 2");
    expect(await list({ statuses: ["cancelled"] })).toBe("b of 1");
    expect(await list({ groupId: "g", queue: "q" })).toBe("c of 1");
    expect(await list({ offset: 1, limit: 2 })).toBe("cb of 4");
    expect(await list({ runId: "one", limit: 0 })).toBe(" of 3");
    expect([await list({ ids: [] }), await list({ statuses: [] })]).toEqual([" of 0", " of 0"]);
  });
}

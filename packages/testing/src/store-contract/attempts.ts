import { createSpan } from "@agl/types";
import { begin, claimOne, enqueueIds, idsOf, read, type Suite } from "./suite.js";

const error = { code: "AGL_TEST", message: "It broke." };

export function attemptCases({ it, expect }: Suite): void {
  it("carries a rollout through its attempt's states", async (store) => {
    const ref = await begin(store, {}, { workerId: "w" });
    expect(await read(store)).toMatchObject({ status: "preparing", attempt: { sequenceId: 1, workerId: "w" } });
    await store.updateAttempt(ref, { status: "running" });
    expect(await read(store)).toMatchObject({ status: "running", endTime: null });
    const attempt = await store.updateAttempt(ref, { status: "succeeded", metadata: { turns: 3 } });
    expect(attempt).toMatchObject({ workerId: "w", metadata: { turns: 3 }, endTime: expect.any(Number) });
    expect(await read(store)).toMatchObject({ status: "succeeded", endTime: expect.any(Number), attempt });
  });

  it("lets the first ending win", async (store) => {
    const ref = await begin(store);
    const first = await store.updateAttempt(ref, { status: "failed", error });
    expect(await store.updateAttempt(ref, { status: "succeeded", error: null })).toEqual(first);
    expect(await store.updateAttempt(ref, { status: "running" })).toEqual(first);
    expect(await read(store)).toMatchObject({ status: "failed", attempt: { error } });
  });

  it("retries at the tail of the queue, up to maxAttempts", async (store) => {
    const first = await begin(store, { config: { maxAttempts: 2, retryCondition: ["failed"] } });
    await enqueueIds(store, "b");
    await store.updateAttempt(first, { status: "failed" });
    expect(await read(store)).toMatchObject({ status: "requeuing", endTime: null });
    expect(idsOf(await store.claim())).toEqual(["b"]);
    const second = await claimOne(store);
    await store.updateAttempt(first, { status: "failed" });
    expect(await read(store)).toMatchObject({ status: "preparing" });
    await store.updateAttempt(second, { status: "failed" });
    expect(await read(store)).toMatchObject({ status: "failed" });
    expect(await store.listAttempts("a")).toMatchObject([first, { ...second, sequenceId: 2 }]);
  });

  it("does not retry an ending that retryCondition leaves out", async (store) => {
    const ref = await begin(store, { config: { maxAttempts: 5, retryCondition: ["timeout"] } });
    await store.updateAttempt(ref, { status: "failed" });
    expect(await read(store)).toMatchObject({ status: "failed" });
  });

  it("does not let a superseded attempt decide its rollout", async (store) => {
    const old = await begin(store);
    const latest = await claimOne(store, { rolloutId: "a", force: true });
    expect(await store.heartbeat([old, latest])).toEqual({ ended: [old] });
    await store.updateAttempt(old, { status: "succeeded" });
    expect(await read(store)).toMatchObject({ status: "preparing", attempt: latest });
  });

  it("gives a finished rollout another attempt when it is set to requeuing", async (store) => {
    await store.updateAttempt(await begin(store), { status: "failed" });
    expect(await store.updateRollout("a", { status: "requeuing" })).toMatchObject({
      status: "requeuing",
      endTime: null,
    });
    expect(await store.claim()).toMatchObject([{ id: "a", attempt: { sequenceId: 2 } }]);
  });

  it("cancels a running rollout for good, and tells its runner", async (store) => {
    const ref = await begin(store, { config: { maxAttempts: 2, retryCondition: ["failed"] } });
    await store.updateRollout("a", { status: "cancelled" });
    expect(await store.heartbeat([ref])).toEqual({ ended: [ref] });
    await store.updateAttempt(ref, { status: "succeeded" });
    expect(await store.updateRollout("a", { status: "queuing" })).toMatchObject({
      status: "cancelled",
      attempt: { status: "failed", error: { code: "AGL_CANCELLED" } },
    });
    expect(await store.claim()).toEqual([]);
  });

  it("never hands out a cancelled rollout", async (store) => {
    await enqueueIds(store, "a", "b");
    await store.updateRollout("a", { status: "cancelled" });
    expect(idsOf(await store.claim({ limit: 2 }))).toEqual(["b"]);
  });

  it("changes only the fields in a patch", async (store) => {
    const [before] = await store.enqueue([{ id: "a", input: 1, mode: "train", metadata: { old: true } }]);
    const after = await store.updateRollout("a", { mode: null, metadata: { new: true }, input: undefined });
    expect(after).toEqual({ ...before, mode: null, metadata: { new: true } });
  });

  it("deletes a rollout with all that it had, so that its id can be used afresh", async (store) => {
    const ref = await begin(store, {}, { requestId: "old" });
    await store.appendSpans([createSpan(ref, "step", {})]);
    await enqueueIds(store, "queued", "kept");
    await store.deleteRollouts(["a", "queued", "unknown"]);
    expect(await store.heartbeat([ref])).toEqual({ ended: [ref] });
    expect(await enqueueIds(store, "a")).toMatchObject([{ status: "queuing", attempt: null }]);
    expect([await store.listSpans("a"), await store.listAttempts("a")]).toEqual([[], []]);
    expect(await store.reserveSequence("a")).toBe(1);
    expect(idsOf(await store.claim({ limit: 9, requestId: "old" }))).toEqual(["kept", "a"]);
  });

  it("refuses a write to an unknown id, and reads one as empty", async (store) => {
    await begin(store);
    for (const write of [
      () => store.updateRollout("unknown", { status: "cancelled" }),
      () => store.updateAttempt({ rolloutId: "unknown", attemptId: "x" }, { status: "failed" }),
      () => store.updateAttempt({ rolloutId: "a", attemptId: "unknown" }, { status: "failed" }),
      () => store.claim({ rolloutId: "unknown" }),
      () => store.reserveSequence("unknown"),
    ]) {
      await expect(write()).rejects.toMatchObject({
        code: "AGL_NOT_FOUND",
        message: expect.stringContaining("unknown"),
      });
    }
    expect([await store.listAttempts("unknown"), await store.listSpans("unknown")]).toEqual([[], []]);
  });
}

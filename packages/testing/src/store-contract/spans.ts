import { type AttemptRef, createSpan, readCall, type Span } from "@agl/types";
import { callSpan, continuedCallSpan } from "@agl/types/internal";
import { begin, enqueueIds, read, type Suite } from "./suite.js";

const span = (ref: AttemptRef, name: string, sequenceId?: number) => ({ ...createSpan(ref, name, {}), sequenceId });
const labels = (spans: Span[]) => spans.map(({ name, sequenceId }) => `${name}#${sequenceId}`);

export function spanCases({ it, expect }: Suite): void {
  it("keeps a span whole, with fields that it does not know", async (store) => {
    const attributes = { text: "\0🙂", ids: [1, 2], ok: false, reward: 0.1 };
    const given = { ...createSpan(await begin(store), "step", attributes), later: { addition: [null] } };
    expect(await store.appendSpans([given])).toEqual([{ ...given, sequenceId: 1 }]);
    expect(await store.listSpans("a")).toEqual([{ ...given, sequenceId: 1 }]);
  });

  it("lists a call whole that was stored as the continuation of another", async (store) => {
    if (!store.listStoredSpans) return;
    const ref = await begin(store);
    const rest = { agent: null, outcome: "ok", request: null, reply: null, sampling: {}, sample: null } as const;
    const [first, second] = [
      { ...rest, id: "1", prompt: [1, 2] },
      { ...rest, id: "2", prompt: [1, 2, 3] },
    ];
    const whole = callSpan(ref, first);
    const added = await store.appendSpans([
      whole,
      continuedCallSpan(ref, second, { spanId: whole.spanId, call: first }),
    ]);
    expect(await store.listStoredSpans("a")).toEqual(added);
    expect((await store.listSpans("a")).map(readCall)).toEqual([first, second]);
  });

  it("numbers spans with one counter for each rollout, and lists them in that order", async (store) => {
    const [a, b] = [await begin(store), await begin(store, { id: "b" })];
    const reserved = await store.reserveSequence("a");
    await store.appendSpans([span(a, "next"), span(b, "other"), span(a, "jump", 7), span(a, "tie", 7)]);
    await store.appendSpans([span(a, "early", reserved), span({ ...a, attemptId: "retry" }, "last")]);
    expect(labels(await store.listSpans("a"))).toEqual(["early#1", "next#2", "jump#7", "tie#7", "last#8"]);
    expect(labels(await store.listSpans("b"))).toEqual(["other#1"]);
    expect(labels(await store.listSpans("a", { attemptId: "retry" }))).toEqual(["last#8"]);
    expect(labels(await store.listSpans("a", { names: ["tie", "next"] }))).toEqual(["next#2", "tie#7"]);
  });

  it("gives concurrent callers distinct numbers", async (store) => {
    await enqueueIds(store, "a");
    const numbers = await Promise.all(Array.from({ length: 50 }, () => store.reserveSequence("a")));
    expect(new Set(numbers).size).toBe(50);
  });

  it("skips a repeated span and stores the rest of its batch", async (store) => {
    const ref = await begin(store);
    const first = span(ref, "first");
    await store.appendSpans([first]);
    const second = span(ref, "second");
    const batch = [{ ...first, name: "changed" }, second, second, { ...first, attemptId: "retry" }];
    expect(labels(await store.appendSpans(batch))).toEqual(["second#2", "first#3"]);
    expect(labels(await store.listSpans("a"))).toEqual(["first#1", "second#2", "first#3"]);
  });

  it("takes spans before an attempt and after the end, and changes no status", async (store) => {
    await enqueueIds(store, "a");
    const ref = { rolloutId: "a", attemptId: "0" };
    await store.appendSpans([span(ref, "early")]);
    expect(await read(store)).toMatchObject({ status: "queuing" });
    await store.updateRollout("a", { status: "cancelled" });
    expect(await store.appendSpans([span(ref, "late")])).toHaveLength(1);
    expect(await read(store)).toMatchObject({ status: "cancelled" });
  });

  it("stores none of a batch that has a bad span or an unknown rollout", async (store) => {
    const ref = await begin(store);
    const unknown = store.appendSpans([span(ref, "good"), span({ ...ref, rolloutId: "unknown" }, "lost")]);
    await expect(unknown).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
    const bad = store.appendSpans([span(ref, "good"), createSpan(ref, "bad", { value: Number.NaN })]);
    await expect(bad).rejects.toMatchObject({ code: "AGL_INVALID_INPUT" });
    expect(await store.listSpans("a")).toEqual([]);
  });
}

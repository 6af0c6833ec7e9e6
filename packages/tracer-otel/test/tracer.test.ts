import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { spanSchema } from "@agl/types/internal";
import { randomStream } from "@agl/utils";
import { context, ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-node";
import { afterEach, describe, expect, test, vi } from "vitest";
import { emitMessage, emitReward, otelTracer, spanProcessor } from "../src/index.js";

const ref = { rolloutId: "r", attemptId: "a" };
const names = (spans) => spans.map(({ name }) => name);
const library = () => trace.getTracer("library");
const opened = [];

function setUp() {
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const tracer = otelTracer({ log });
  opened.push(tracer);
  async function record(work, attempt = ref) {
    const spans = [];
    await tracer.run(attempt, async (batch) => spans.push(...batch), work);
    return spans;
  }
  return { tracer, log, record };
}

function registerSdk(config = {}) {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)], ...config }).register();
  return exporter;
}

afterEach(async () => {
  vi.useRealTimers();
  for (const tracer of opened.splice(0)) await tracer.close();
  trace.disable();
  context.disable();
});

describe.each([
  ["with no provider", () => {}],
  ["beside the user's provider", registerSdk],
])("%s", (_, register) => {
  test("stores a library's span whole, under the span that was open", async () => {
    register();
    const { tracer, record } = setUp();
    const link = { traceId: "1".repeat(32), spanId: "2".repeat(16), traceFlags: 1 };
    const work = async () => {
      const span = library().startSpan("draft", { attributes: { a: 1 }, startTime: new Date(1.5e12) });
      span.updateName("inner").setAttribute("b", ["x"]).addLink({ context: link }).addEvent("e", { c: true }, [7, 5e8]);
      span.setStatus({ code: SpanStatusCode.ERROR, message: "bad" }).end(1.5e12 + 250);
      span.end();
    };
    const [inner, outer, ...rest] = await record(() => tracer.span("outer", work, { attributes: { x: { y: 1 } } }));
    expect(rest).toEqual([]);
    expect(outer).toMatchObject({ ...ref, name: "outer", parentId: null, attributes: { "x.y": 1 } });
    expect(outer.endTime).toBeCloseTo(Date.now() / 1000, -2);
    expect(inner).toEqual({
      ...ref,
      name: "inner",
      traceId: outer.traceId,
      spanId: expect.stringMatching(/^[0-9a-f]{16}$/),
      parentId: outer.spanId,
      status: { statusCode: "ERROR", description: "bad" },
      attributes: { a: 1, b: ["x"] },
      events: [{ name: "e", attributes: { c: true }, timestamp: 7.5 }],
      links: [{ context: expect.objectContaining({ spanId: link.spanId }), attributes: null }],
      startTime: 1.5e9,
      endTime: 1.5e9 + 0.25,
    });
  });

  test("200 concurrent traces never mix", async () => {
    register();
    const { tracer, record } = setUp();
    const shared = library();
    const traces = Array.from({ length: 200 }, (_, index) => {
      const [id, random] = [`rollout-${index}`, randomStream(index)];
      const step = () =>
        shared.startActiveSpan(id, async (span) => {
          await sleep(random() * 20);
          emitMessage(id);
          span.end();
        });
      return record(() => tracer.span(id, () => Promise.all([step(), step().then(step)])), { ...ref, rolloutId: id });
    });
    for (const [index, spans] of (await Promise.all(traces)).entries()) {
      const labels = spans.map((span) => span.attributes["agentlightning.message.body"] ?? span.name);
      expect(labels).toEqual(Array(7).fill(`rollout-${index}`));
      expect(new Set(spans.map(({ rolloutId }) => rolloutId))).toEqual(new Set([`rollout-${index}`]));
      const ids = spans.map(({ spanId }) => spanId);
      expect(spans.filter(({ parentId }) => !ids.includes(parentId))).toEqual([spans.at(-1)]);
    }
  });

  test("a span that ends inside an export is stored, and one that starts there is not", async () => {
    const exporter = register();
    const [{ tracer }, stored] = [setUp(), []];
    let open = null;
    const sink = async (batch) => {
      library().startSpan("the store's request").end();
      open.end();
      await setImmediate();
      stored.push(...batch);
    };
    await tracer.run(ref, sink, async () => {
      open = library().startSpan("ends in the export");
      library().startSpan("first").end();
    });
    expect(names(stored)).toEqual(["first", "ends in the export"]);
    if (exporter) expect(names(exporter.getFinishedSpans())).toEqual(names(stored));
  });

  test("a span belongs to the attempt that started it, wherever it ends and whatever its parent", async () => {
    register();
    const { record } = setUp();
    let inner = null;
    const outer = await record(async () => {
      const span = library().startSpan("mine", {}, ROOT_CONTEXT);
      const bound = context.bind(context.active(), () => library().startSpan("bound").end());
      inner = await record(async () => [span.end(), bound()], { ...ref, rolloutId: "other" });
    });
    expect([names(outer), inner]).toEqual([["mine", "bound"], []]);
  });

  test("drops spans under a parent that is not sampled", async () => {
    register();
    const parent = trace.setSpanContext(ROOT_CONTEXT, {
      traceId: "1".repeat(32),
      spanId: "2".repeat(16),
      traceFlags: 0,
    });
    expect(await setUp().record(async () => library().startSpan("unsampled", {}, parent).end())).toEqual([]);
  });

  test("values that the store would refuse do not cost the batch", async () => {
    register();
    const attributes = { nan: Number.NaN, holes: [1, null, 3], missing: undefined };
    const [span] = await setUp().record(async () => library().startSpan("odd", { attributes }).end());
    expect(spanSchema.parse({ ...span, sequenceId: 1 }).attributes).toEqual({ nan: "NaN", "holes.0": 1, "holes.2": 3 });
  });
});

describe("OpenTelemetry's globals", () => {
  test("are free before the first run and after the last tracer closes", async () => {
    const isFree = () => !trace.getTracerProvider().getDelegateTracer("probe");
    const [first, second] = [setUp(), setUp()];
    expect(await first.tracer.span("outside a rollout", async () => isFree())).toBe(true);
    await Promise.all([first.record(async () => {}), second.record(async () => {})]);
    await first.tracer.close();
    expect(names(await second.record(async () => library().startSpan("still").end()))).toEqual(["still"]);
    await second.tracer.close();
    const exporter = registerSdk();
    library().startSpan("theirs").end();
    expect(names(exporter.getFinishedSpans())).toEqual(["theirs"]);
  });

  test("a user's provider gets every span, before, during and after a run", async () => {
    const exporter = registerSdk();
    const [early, { tracer, record }] = [library(), setUp()];
    early.startSpan("before").end();
    const spans = await record(() => tracer.span("agl", async () => early.startSpan("during").end()));
    await tracer.close();
    library().startActiveSpan("after", (span) => expect(trace.getActiveSpan().end() ?? span).toBe(span));
    expect(names(spans)).toEqual(["during", "agl"]);
    expect(names(exporter.getFinishedSpans())).toEqual(["before", "during", "agl", "after"]);
  });

  test("a user's sampler cannot drop a reward", async () => {
    registerSdk({ sampler: new AlwaysOffSampler() });
    const { tracer, record } = setUp();
    expect(names(await record(() => tracer.span("off", async () => emitReward(1))))).toEqual([
      "agentlightning.annotation",
    ]);
  });

  test("spanProcessor() brings in a provider that is not global, and never doubles a span", async () => {
    const local = new BasicTracerProvider({ spanProcessors: [spanProcessor()] }).getTracer("local");
    registerSdk({ spanProcessors: [spanProcessor()] });
    const spans = await setUp().record(async () => [
      local.startSpan("local").end(),
      library().startSpan("global").end(),
    ]);
    expect(names(spans)).toEqual(["local", "global"]);
  });

  test("a provider of an unknown kind gets one warning, and AGL's own spans are still stored", async () => {
    trace.setGlobalTracerProvider({ getTracer: () => new BasicTracerProvider().getTracer("foreign") });
    const { tracer, log, record } = setUp();
    await record(async () => {});
    expect(names(await record(() => tracer.span("own", async () => {})))).toEqual(["own"]);
    expect(log.warn.mock.calls).toEqual([[expect.stringContaining("spanProcessor()")]]);
  });
});

describe("writing", () => {
  const emit = (count) => {
    for (let i = 0; i < count; i++) emitMessage(String(i));
  };

  test("an agent's error is rethrown after its spans are stored", async () => {
    const [{ tracer }, stored, error] = [setUp(), [], new RangeError("too far")];
    const sink = (batch) => sleep(5).then(() => stored.push(...batch));
    await expect(tracer.run(ref, sink, () => tracer.span("step", () => Promise.reject(error)))).rejects.toBe(error);
    expect(stored).toMatchObject([
      {
        status: { statusCode: "ERROR", description: "too far" },
        events: [{ name: "exception", attributes: { "exception.type": "RangeError" } }],
      },
    ]);
  });

  test("spans are written while the agent works, in order and in batches", async () => {
    const [{ tracer }, batches] = [setUp(), []];
    const sink = async (batch) =>
      batches.push(batch.map((span) => Number(span.attributes["agentlightning.message.body"])));
    await tracer.run(ref, sink, async () => {
      emit(250);
      expect(batches).toEqual([]);
      await vi.waitFor(() => expect(batches.map(({ length }) => length)).toEqual([100, 100, 50]));
    });
    expect(batches.flat()).toEqual([...Array(250).keys()]);
  });

  test("a failed write is counted in one warning, and costs only its own batch", async () => {
    const { tracer, log } = setUp();
    const sink = vi.fn().mockImplementationOnce(() => {
      throw new Error("disk full");
    });
    expect(await tracer.run(ref, sink, async () => emit(150) ?? "result")).toBe("result");
    expect(sink.mock.calls[1][0]).toHaveLength(50);
    expect(log.warn.mock.calls).toEqual([[expect.stringContaining("100 span(s) were not stored: disk full.")]]);
  });

  test("a store that hangs holds an attempt for one time limit, however much is waiting", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const [{ tracer, log }, sink] = [setUp(), vi.fn(() => new Promise(() => {}))];
    const run = tracer.run(ref, sink, async () => emit(250));
    while (sink.mock.calls.length === 0) await setImmediate();
    await vi.advanceTimersByTimeAsync(10_000);
    await run;
    expect(log.warn.mock.calls).toEqual([[expect.stringMatching(/250 span\(s\).*did not answer in 10 s/)]]);
  });

  test("a span that ends after its attempt is not stored", async () => {
    const { log, record } = setUp();
    let late = null;
    const spans = await record(async () => {
      late = library().startSpan("late");
    });
    late.end();
    await sleep(5);
    expect(spans).toEqual([]);
    expect(log.debug).toHaveBeenCalledWith(expect.stringContaining('"late" ended after its attempt'));
  });
});

import { context, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { serving, startAttempt } from "./serving.js";

const PROTOBUF = { "content-type": "application/x-protobuf" };
const naming = ({ rolloutId, attemptId }) => ({
  "agentlightning.rollout_id": rolloutId,
  "agentlightning.attempt_id": attemptId,
});

describe.each([
  ["protobuf", ProtobufExporter, "none"],
  ["gzipped protobuf", ProtobufExporter, "gzip"],
  ["JSON", JsonExporter, "none"],
])("OpenTelemetry's exporter of %s", (_, Exporter, compression) => {
  async function exporting(url, resource, work) {
    const provider = new BasicTracerProvider({
      resource: resourceFromAttributes(resource),
      spanProcessors: [new BatchSpanProcessor(new Exporter({ url: `${url}/v1/traces`, compression }))],
    });
    const result = work(provider.getTracer("test"));
    await provider.shutdown();
    return result;
  }

  test("stores a span whole, and shows its attempt running", async () => {
    const { store, url } = await serving({ token: "sesame" });
    const attempt = await startAttempt(store);
    const attributes = { text: "é🙂", yes: true, no: false, zero: 0, below: -3, ratio: 0.25, ids: [1, 2], none: [] };
    const { traceId, spanId } = await exporting(`${url}/t/sesame`, naming(attempt), (tracer) => {
      const parent = tracer.startSpan("parent");
      const options = { attributes, startTime: [1_700_000_000, 5e8], links: [{ context: parent.spanContext() }] };
      tracer
        .startSpan("child", options, trace.setSpan(context.active(), parent))
        .addEvent("retry", { tries: 2 }, [1_700_000_001, 0])
        .setStatus({ code: SpanStatusCode.ERROR, message: "It broke." })
        .end([1_700_000_002, 0]);
      parent.end();
      return parent.spanContext();
    });
    const [child, parent] = await store.listSpans("a");
    expect(parent).toMatchObject({ sequenceId: 2, traceId, spanId, parentId: null, status: { statusCode: "UNSET" } });
    expect(child.attributes).toEqual(attributes);
    expect(child).toMatchObject({
      name: "child",
      parentId: spanId,
      status: { statusCode: "ERROR", description: "It broke." },
      events: [{ name: "retry", attributes: { tries: 2 }, timestamp: 1_700_000_001 }],
      links: [{ context: { traceId, spanId }, attributes: null }],
      startTime: 1_700_000_000.5,
      endTime: 1_700_000_002,
      resource: { attributes: naming(attempt) },
    });
    expect(await store.listAttempts("a")).toMatchObject([{ status: "running", lastHeartbeatTime: expect.any(Number) }]);
  });

  test("files each span under the attempt that it names, and warns of the rest", async () => {
    const { store, url, log } = await serving();
    const [a, b] = [await startAttempt(store), await startAttempt(store, "b")];
    await exporting(url, naming(a), (tracer) => {
      const spans = {
        inherits: {},
        lost: naming({ ...a, rolloutId: "unknown" }),
        stray: naming({ ...a, attemptId: "unknown" }),
        own: { ...naming(b), "agentlightning.span_sequence_id": 7 },
      };
      for (const [name, attributes] of Object.entries(spans)) tracer.startSpan(name, { attributes }).end();
    });
    expect(await store.listSpans("a")).toMatchObject([{ name: "inherits", sequenceId: 1 }]);
    expect(await store.listSpans("b")).toMatchObject([{ name: "own", sequenceId: 7 }]);
    expect(log.warn).toHaveBeenCalledWith(expect.stringContaining("Dropped 2 of 4 spans"));
  });
});

test("flattens what an attribute cannot hold, and reports the spans that it drops", async () => {
  const { store, send } = await serving();
  const ids = Object.entries(naming(await startAttempt(store))).map(([key, id]) => [key, { stringValue: id }]);
  const values = {
    map: { kvlistValue: { values: [{ key: "a", value: { intValue: "1" } }] } },
    mixed: { arrayValue: { values: [{ intValue: 1 }, { stringValue: "b" }] } },
    bytes: { bytesValue: "AP8=" },
    huge: { intValue: "9007199254740993" },
    nan: { doubleValue: "NaN" },
    empty: {},
  };
  const attributes = [...ids, ...Object.entries(values)].map(([key, value]) => ({ key, value }));
  const spans = [{ spanId: "AB", attributes }, { name: "nameless" }];
  expect(await send("/v1/traces", { resourceSpans: [{ scopeSpans: [{ spans }] }] })).toMatchObject({
    status: 200,
    body: { partialSuccess: { rejectedSpans: "1" } },
  });
  const [span] = await store.listSpans("a");
  expect(span).toMatchObject({ spanId: "00000000000000ab", startTime: null });
  expect(span.attributes).not.toHaveProperty("empty");
  const flat = { map: '{"a":1}', mixed: '[1,"b"]', bytes: "00ff", huge: "9007199254740993", nan: "NaN" };
  expect(span.attributes).toMatchObject(flat);
});

test("takes an empty export, and refuses other types, other signals and any broken protobuf", async () => {
  const { send } = await serving();
  expect(await send("/v1/traces", "", PROTOBUF)).toEqual({ status: 200, body: "" });
  expect(await send("/v1/traces", "x", { "content-type": "text/plain" })).toMatchObject({ status: 400 });
  expect(await send("/v1/metrics", "", PROTOBUF)).toMatchObject({ status: 501 });
  expect(await send("/v1/traces", Buffer.from("0aff", "hex"), PROTOBUF)).toMatchObject({ status: 400 });
  expect(await send("/v1/traces", Buffer.alloc(2e6, "0a00", "hex"), PROTOBUF)).toMatchObject({ status: 400 });
  const property = fc.asyncProperty(fc.uint8Array({ max: 20 }), async (bytes) => {
    expect([200, 400]).toContain((await send("/v1/traces", bytes, PROTOBUF)).status);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

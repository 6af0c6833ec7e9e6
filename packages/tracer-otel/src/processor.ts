import type { AttemptRef, NewSpan } from "@agl/types";
import {
  type Attributes,
  type Context,
  type HrTime,
  type Link,
  type SpanContext,
  type SpanStatus,
  TraceFlags,
} from "@opentelemetry/api";
import { flatten } from "./attributes.js";
import { activeRecording, type Recording } from "./recording.js";

/** The part of the SDK's `ReadableSpan` that is stored. */
export interface ReadableSpan {
  name: string;
  spanContext(): SpanContext;
  parentSpanContext?: SpanContext;
  /** The SDK's name for the parent before version 2. */
  parentSpanId?: string;
  status: SpanStatus;
  attributes: Attributes;
  events: { name: string; attributes?: Attributes; time: HrTime }[];
  links: Link[];
  startTime: HrTime;
  endTime: HrTime;
}

const recordings = new WeakMap<ReadableSpan, Recording>();

/** Sends an OpenTelemetry provider's spans to the attempts that started them. The global provider needs none. */
export function spanProcessor() {
  return {
    onStart(span: ReadableSpan, parent: Context): void {
      const recording = activeRecording(parent);
      if (recording && span.spanContext().traceFlags & TraceFlags.SAMPLED) recordings.set(span, recording);
    },
    onEnd(span: ReadableSpan): void {
      const recording = recordings.get(span);
      // A provider may hold this processor twice: once from its owner, and once from `otelTracer()`.
      recordings.delete(span);
      recording?.add(toRecord(recording.ref, span));
    },
    async forceFlush(): Promise<void> {},
    async shutdown(): Promise<void> {},
  };
}

function toRecord({ rolloutId, attemptId }: AttemptRef, span: ReadableSpan): NewSpan {
  const { traceId, spanId } = span.spanContext();
  return {
    rolloutId,
    attemptId,
    traceId,
    spanId,
    parentId: span.parentSpanContext?.spanId ?? span.parentSpanId ?? null,
    name: String(span.name),
    status: {
      statusCode: (["UNSET", "OK", "ERROR"] as const)[span.status.code],
      ...(span.status.message && { description: String(span.status.message) }),
    },
    attributes: flatten(span.attributes),
    events: span.events.map(({ name, attributes, time }) => ({
      name: String(name),
      attributes: flatten(attributes),
      timestamp: seconds(time),
    })),
    links: span.links.map(({ context: { traceId, spanId, isRemote = false }, attributes }) => ({
      context: { traceId, spanId, isRemote, traceState: {} },
      attributes: attributes ? flatten(attributes) : null,
    })),
    startTime: seconds(span.startTime),
    endTime: seconds(span.endTime),
  };
}

function seconds([whole, nanoseconds]: HrTime): number | null {
  const time = whole + nanoseconds / 1e9;
  return Number.isFinite(time) ? time : null;
}

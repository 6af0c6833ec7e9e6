// A provider for processes that have none. OpenTelemetry's SDK would do, but it adds 12 MB to every install, and its
// releases for Node 20 refuse the current API.
import { randomBytes } from "node:crypto";
import {
  type Attributes,
  type AttributeValue,
  type Context,
  context,
  type Exception,
  type HrTime,
  INVALID_SPAN_CONTEXT,
  isSpanContextValid,
  type Link,
  type Span,
  type SpanContext,
  type SpanOptions,
  type SpanStatus,
  SpanStatusCode,
  type TimeInput,
  TraceFlags,
  type Tracer,
  type TracerProvider,
  trace,
} from "@opentelemetry/api";
import { exceptionAttributes } from "./attributes.js";
import { type ReadableSpan, spanProcessor } from "./processor.js";
import { activeRecording } from "./recording.js";

const processor = spanProcessor();

export const ownTracer: Tracer = {
  startSpan(name, options = {}, parentContext = context.active()) {
    const found = options.root ? undefined : trace.getSpanContext(parentContext);
    const parent = found && isSpanContextValid(found) ? found : undefined;
    const sampled = !parent || parent.traceFlags & TraceFlags.SAMPLED;
    if (!sampled || !activeRecording(parentContext)) return trace.wrapSpanContext(parent ?? INVALID_SPAN_CONTEXT);
    const span = new OwnSpan(name, options, parent);
    processor.onStart(span, parentContext);
    return span;
  },

  startActiveSpan(name: string, ...rest: unknown[]) {
    const work = rest.pop() as (span: Span) => unknown;
    const [options, parentContext = context.active()] = rest as [SpanOptions?, Context?];
    const span = ownTracer.startSpan(name, options, parentContext);
    return context.with(trace.setSpan(parentContext, span), () => work(span));
  },
};

export const ownProvider: TracerProvider = { getTracer: () => ownTracer };

class OwnSpan implements Span, ReadableSpan {
  status: SpanStatus = { code: SpanStatusCode.UNSET };
  readonly attributes: Attributes;
  readonly events: ReadableSpan["events"] = [];
  readonly links: Link[];
  readonly startTime: HrTime;
  endTime: HrTime = [0, 0];
  readonly #context: SpanContext;
  #ended = false;

  constructor(
    public name: string,
    { attributes, links = [], startTime }: SpanOptions,
    readonly parentSpanContext: SpanContext | undefined,
  ) {
    const traceId = parentSpanContext?.traceId ?? randomBytes(16).toString("hex");
    this.#context = { traceId, spanId: randomBytes(8).toString("hex"), traceFlags: TraceFlags.SAMPLED };
    this.attributes = { ...attributes };
    this.links = [...links];
    this.startTime = hrTime(startTime);
  }

  spanContext(): SpanContext {
    return this.#context;
  }

  isRecording(): boolean {
    return !this.#ended;
  }

  updateName(name: string): this {
    this.name = name;
    return this;
  }

  setStatus(status: SpanStatus): this {
    if (this.status.code !== SpanStatusCode.OK && status.code !== SpanStatusCode.UNSET) this.status = status;
    return this;
  }

  setAttribute(key: string, value: AttributeValue): this {
    return this.setAttributes({ [key]: value });
  }

  setAttributes(attributes: Attributes): this {
    Object.assign(this.attributes, attributes);
    return this;
  }

  addLink(link: Link): this {
    return this.addLinks([link]);
  }

  addLinks(links: Link[]): this {
    this.links.push(...links);
    return this;
  }

  addEvent(name: string, detail?: Attributes | TimeInput, time?: TimeInput): this {
    const isTime = typeof detail === "number" || detail instanceof Date || Array.isArray(detail);
    this.events.push(isTime ? { name, time: hrTime(detail) } : { name, attributes: { ...detail }, time: hrTime(time) });
    return this;
  }

  recordException(exception: Exception, time?: TimeInput): void {
    this.addEvent("exception", exceptionAttributes(exception), time);
  }

  end(time?: TimeInput): void {
    if (this.#ended) return;
    this.#ended = true;
    this.endTime = hrTime(time);
    processor.onEnd(this);
  }
}

/** A number is in milliseconds: since 1970 or, when it is too small for that, as `performance.now()` counts them. */
function hrTime(time: TimeInput = Date.now()): HrTime {
  if (Array.isArray(time)) return time;
  const relative = typeof time === "number" && time < performance.timeOrigin / 2;
  const milliseconds = Number(time) + (relative ? performance.timeOrigin : 0);
  return [Math.floor(milliseconds / 1000), Math.round((milliseconds % 1000) * 1e6)];
}

import { failureOf } from "@agl/types";
import { type Span, SpanStatusCode } from "@opentelemetry/api";
import { exceptionAttributes, summarise } from "./attributes.js";
import type { Recording } from "./recording.js";

/** Runs `work` under a new span, which ends when `work` returns or, if it returns a promise, when that settles. */
export function inSpan<T>(
  { tracer }: Recording,
  name: string,
  attributes: object | undefined,
  work: () => T,
  describe?: (result: unknown) => object,
): T {
  return tracer.startActiveSpan(name, { attributes: summarise(attributes) }, (span) => {
    const succeed = (result: unknown) => endSpan(span, describe?.(result));
    try {
      const result = work();
      if (result instanceof Promise) result.then(succeed, (error) => failSpan(span, error));
      else succeed(result);
      return result;
    } catch (error) {
      failSpan(span, error);
      throw error;
    }
  });
}

export function endSpan(span: Span, attributes?: object): void {
  span.setAttributes(summarise(attributes)).setStatus({ code: SpanStatusCode.OK }).end();
}

export function failSpan(span: Span, error: unknown): void {
  span.addEvent("exception", exceptionAttributes(error));
  span.setStatus({ code: SpanStatusCode.ERROR, message: failureOf(error).message }).end();
}

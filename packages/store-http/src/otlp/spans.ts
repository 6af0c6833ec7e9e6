// An OTLP export, in its JSON shape, as the store's spans.
import type { Attributes, NewSpan } from "@agl/types";
import { redactSpan } from "@agl/types/internal";
import { z } from "zod";
import { flatAttributes } from "../ingest.js";
import { parse } from "../protocol.js";

/** Protobuf's JSON may leave out an empty field, or write it as null. */
const orEmpty = <Schema extends z.ZodType>(schema: Schema, empty: unknown) =>
  z.preprocess((value) => value ?? empty, schema);
const list = <Schema extends z.ZodType>(item: Schema) => orEmpty(z.array(item), []);
const text = orEmpty(z.string(), "");
const numeric = z.union([z.string(), z.number()]);

const anyValue: z.ZodType<unknown> = z.lazy(() =>
  z
    .object({
      stringValue: z.string().nullish(),
      boolValue: z.boolean().nullish(),
      // Past 2⁵³ a number would lose digits, so it stays text.
      intValue: numeric.transform((value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value)).nullish(),
      doubleValue: numeric.transform(Number).nullish(),
      bytesValue: z
        .string()
        .transform((base64) => Buffer.from(base64, "base64").toString("hex"))
        .nullish(),
      arrayValue: z
        .object({ values: list(anyValue) })
        .transform(({ values }) => values)
        .nullish(),
      kvlistValue: z
        .object({ values: keyValues })
        .transform(({ values }) => values)
        .nullish(),
    })
    .transform((oneOf) => Object.values(oneOf).find((value) => value !== null) ?? null),
);
const keyValues = list(z.object({ key: text, value: anyValue.nullish() })).transform((pairs) =>
  Object.fromEntries(pairs.map(({ key, value }) => [key, value])),
);
const attributes = keyValues.transform(flatAttributes);

const hex = orEmpty(z.string().regex(/^[0-9a-f]{0,64}$/i, { abort: true, error: "expected an id in hex" }), "");
const id = (digits: number) => hex.transform((value) => value.toLowerCase().padStart(digits, "0"));
const seconds = orEmpty(numeric, 0)
  .transform((nanos) => Number(nanos) / 1e9 || null)
  .pipe(z.number().nullable());

const STATUS_CODES = ["UNSET", "OK", "ERROR"] as const;
const status = z.object({ code: numeric.nullish(), message: text }).transform(({ code, message }) => ({
  statusCode: STATUS_CODES.find((name, index) => code === index || code === `STATUS_CODE_${name}`) ?? "UNSET",
  description: message || null,
}));

const span = z.object({
  traceId: id(32),
  spanId: id(16),
  parentSpanId: hex,
  name: text,
  startTimeUnixNano: seconds,
  endTimeUnixNano: seconds,
  attributes,
  events: list(z.object({ timeUnixNano: seconds, name: text, attributes })),
  links: list(z.object({ traceId: id(32), spanId: id(16), attributes })),
  status: orEmpty(status, {}),
});

const exportRequest = z.object({
  resourceSpans: list(
    z.object({
      resource: orEmpty(z.object({ attributes }), {}),
      scopeSpans: list(z.object({ spans: list(span) })),
      schemaUrl: text,
    }),
  ),
});

/** Null stands for a span that names no rollout or no attempt. */
export function spansOf(request: unknown): (NewSpan | null)[] {
  return parse(exportRequest, request).resourceSpans.flatMap(({ resource, scopeSpans, schemaUrl }) =>
    scopeSpans.flatMap(({ spans }) => spans.map((span) => convert(span, { ...resource, schemaUrl }))),
  );
}

function convert(otlp: z.output<typeof span>, resource: { attributes: Attributes; schemaUrl: string }): NewSpan | null {
  const [rolloutId, attemptId, sequence] = ["rollout_id", "attempt_id", "span_sequence_id"].map((name) =>
    (otlp.attributes[`agentlightning.${name}`] ?? resource.attributes[`agentlightning.${name}`])?.toString(),
  );
  if (!rolloutId || !attemptId) return null;
  return redactSpan({
    rolloutId,
    attemptId,
    sequenceId: /^\d{1,15}$/.test(sequence ?? "") ? Number(sequence) : undefined,
    traceId: otlp.traceId,
    spanId: otlp.spanId,
    parentId: otlp.parentSpanId ? otlp.parentSpanId.toLowerCase().padStart(16, "0") : null,
    name: otlp.name,
    status: otlp.status,
    attributes: otlp.attributes,
    events: otlp.events.map(({ name, attributes, timeUnixNano }) => ({ name, attributes, timestamp: timeUnixNano })),
    links: otlp.links.map((link) => ({
      context: contextOf(link),
      attributes: Object.keys(link.attributes).length > 0 ? link.attributes : null,
    })),
    startTime: otlp.startTimeUnixNano,
    endTime: otlp.endTimeUnixNano,
    context: contextOf(otlp),
    parent: null,
    resource,
  });
}

function contextOf({ traceId, spanId }: { traceId: string; spanId: string }) {
  return { traceId, spanId, isRemote: false, traceState: {} };
}

// Agent Lightning 0.3's span, to and from the store's. Fields that neither side knows pass through in `rest`.

import { jsonObjectSchema, type Span } from "@agl/types";
import { redactSpan, spanSchema } from "@agl/types/internal";
import { readJson, respell, type Spelling, writeJson } from "@agl/utils";
import { z } from "zod";
import { flatAttributes } from "../ingest.js";
import { SPELLING, withSpelling } from "./records.js";

const attributes = jsonObjectSchema.transform(flatAttributes);

const context = z
  .looseObject({
    trace_id: z.string(),
    span_id: z.string(),
    is_remote: z.boolean(),
    trace_state: z.record(z.string(), z.string()),
  })
  .transform(({ trace_id, span_id, is_remote, trace_state, ...rest }) => ({
    ...rest,
    traceId: trace_id,
    spanId: span_id,
    isRemote: is_remote,
    traceState: trace_state,
  }));

export const spanIn = z
  .looseObject({
    rollout_id: z.string(),
    attempt_id: z.string(),
    sequence_id: z.int(),
    trace_id: z.string(),
    span_id: z.string(),
    parent_id: z.string().nullable(),
    name: z.string(),
    status: z
      .looseObject({ status_code: spanSchema.shape.status.shape.statusCode, description: z.string().nullish() })
      .transform(({ status_code, ...rest }) => ({ ...rest, statusCode: status_code })),
    attributes,
    events: z.array(z.looseObject({ name: z.string(), attributes, timestamp: z.number().nullable().default(null) })),
    links: z.array(z.looseObject({ context, attributes: attributes.nullable().default(null) })),
    start_time: z.number().nullable(),
    end_time: z.number().nullable(),
    context: context.nullable(),
    parent: context.nullable(),
    resource: z
      .object({ attributes, schema_url: z.string() })
      .transform(({ attributes, schema_url }) => ({ attributes, schemaUrl: schema_url })),
  })
  .transform(
    ({ rollout_id, attempt_id, sequence_id, trace_id, span_id, parent_id, start_time, end_time, ...rest }): Span =>
      Object.assign(rest, {
        rolloutId: rollout_id,
        attemptId: attempt_id,
        sequenceId: sequence_id,
        traceId: trace_id,
        spanId: span_id,
        parentId: parent_id,
        startTime: start_time,
        endTime: end_time,
      }),
  );

/** A span without its secrets, and with the spelling of what is left. */
export function spanToStore(given: Span, spelling: Spelling | undefined): Span {
  const span = redactSpan(given);
  if (!spelling) return span;
  // Searches sort by these, so they stay plain numbers.
  const { sequence_id: _id, start_time: _start, end_time: _end, ...written } = spanOut(span);
  return withSpelling(span, readJson(writeJson(respell(written, spelling))).spelling);
}

function contextOut(context: Span["context"]) {
  if (!context) return null;
  const { traceId, spanId, isRemote, traceState, ...rest } = context;
  return { ...rest, trace_id: traceId, span_id: spanId, is_remote: isRemote, trace_state: traceState };
}

export function spanOut(span: Span & { [SPELLING]?: Spelling }) {
  const {
    rolloutId,
    attemptId,
    sequenceId,
    traceId,
    spanId,
    parentId,
    startTime,
    endTime,
    [SPELLING]: spelling,
    ...rest
  } = span;
  const { statusCode, ...status } = span.status;
  // Adding to `rest` saves copying it for every span.
  const wire = Object.assign(rest, {
    rollout_id: rolloutId,
    attempt_id: attemptId,
    sequence_id: sequenceId,
    trace_id: traceId,
    span_id: spanId,
    parent_id: parentId,
    status: { description: null, ...status, status_code: statusCode },
    attributes: flatAttributes(span.attributes),
    events: span.events.map((event) => ({ ...event, attributes: flatAttributes(event.attributes) })),
    links: span.links.map((link) => ({
      ...link,
      context: contextOut(link.context),
      attributes: link.attributes && flatAttributes(link.attributes),
    })),
    start_time: startTime,
    end_time: endTime,
    context: contextOut(span.context),
    parent: contextOut(span.parent),
    resource: {
      attributes: flatAttributes(span.resource?.attributes ?? {}),
      schema_url: span.resource?.schemaUrl ?? "",
    },
  });
  return respell(wire, spelling);
}

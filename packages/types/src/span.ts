import { z } from "zod";
import type { AttemptRef } from "./rollout.js";
import { HIDDEN, hideKnown, hideShapes, isSecret } from "./secrets.js";

const primitive = z.union([z.string(), z.number(), z.boolean()]);
const attributesSchema = z.record(z.string(), z.union([primitive, z.array(primitive)]));
/** Flat, as in OpenTelemetry: no nulls and no nesting. */
export type Attributes = z.output<typeof attributesSchema>;

const contextSchema = z.object({
  traceId: z.string(),
  spanId: z.string(),
  isRemote: z.boolean(),
  traceState: z.record(z.string(), z.string()),
});

export const spanSchema = z.object({
  rolloutId: z.string(),
  attemptId: z.string(),
  /** An order within the rollout that does not depend on clocks. Gaps and ties are normal. */
  sequenceId: z.int(),
  traceId: z.string(),
  spanId: z.string(),
  parentId: z.string().nullable(),
  name: z.string(),
  status: z.object({ statusCode: z.enum(["UNSET", "OK", "ERROR"]), description: z.string().nullable().optional() }),
  attributes: attributesSchema,
  events: z.array(z.object({ name: z.string(), attributes: attributesSchema, timestamp: z.number().nullable() })),
  links: z.array(z.object({ context: contextSchema, attributes: attributesSchema.nullable() })),
  startTime: z.number().nullable(),
  endTime: z.number().nullable(),
  context: contextSchema.nullable().optional(),
  parent: contextSchema.nullable().optional(),
  resource: z.object({ attributes: attributesSchema, schemaUrl: z.string() }).optional(),
});
export type Span = z.output<typeof spanSchema>;
/** A span on its way to the store, which numbers it unless it already has a number. */
export type NewSpan = Omit<Span, "sequenceId"> & { sequenceId?: number };

/** A span with no parent, which ends now. */
export function createSpan(ref: AttemptRef, name: string, attributes: Attributes, startTime?: number): NewSpan {
  const endTime = Date.now() / 1000;
  const traceId = crypto.randomUUID().replaceAll("-", "");
  return {
    rolloutId: ref.rolloutId,
    attemptId: ref.attemptId,
    traceId,
    spanId: traceId.slice(16),
    parentId: null,
    name,
    status: { statusCode: "OK" },
    attributes,
    events: [],
    links: [],
    startTime: startTime ?? endTime,
    endTime,
  };
}

/** A span as it may be stored. Those named `agl.…` hold what rewards are computed from, so no guess changes them. */
export function redactSpan<S extends NewSpan>(span: S): S {
  const clean = (text: string) => (span.name.startsWith("agl.") ? hideKnown(text) : hideShapes(hideKnown(text)));
  const cleanItem = <T>(item: T) => (typeof item === "string" ? clean(item) : item);
  const cleanAll = (attributes: Attributes): Attributes =>
    Object.fromEntries(
      Object.entries(attributes).map(([name, value]) => [
        name,
        isSecret(name, value) ? HIDDEN : Array.isArray(value) ? value.map(cleanItem) : cleanItem(value),
      ]),
    );
  const { name, status, attributes, events, links, resource } = span;
  return {
    ...span,
    name: clean(name),
    status: status.description ? { ...status, description: clean(status.description) } : status,
    attributes: cleanAll(attributes),
    events: events.map((event) => ({ ...event, attributes: cleanAll(event.attributes) })),
    links: links.map((link) => ({ ...link, attributes: link.attributes && cleanAll(link.attributes) })),
    ...(resource && { resource: { ...resource, attributes: cleanAll(resource.attributes) } }),
  };
}

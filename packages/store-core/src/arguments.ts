import { AglError, jsonObjectSchema, type NewSpan } from "@agl/types";
import {
  attemptSchema,
  MAX_JSON_DEPTH,
  nestsDeeperThan,
  resourcesSchema,
  rolloutConfigSchema,
  rolloutSchema,
  spanSchema,
} from "@agl/types/internal";
import { parseOrRefuse } from "@agl/utils";
import { exactImage } from "@agl/utils/internal";
import { z } from "zod";

// Databases index these, and cut text at a NUL or replace half of a surrogate pair.
const id = z
  .string()
  .max(512, { abort: true })
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, { abort: true, error: "expected text with no control characters" });
const ids = z.array(id);
const count = z.int().min(0);
const milliseconds = z.number().or(z.literal(Number.POSITIVE_INFINITY));
const signal = z.instanceof(AbortSignal);
const ref = z.object({ rolloutId: id, attemptId: id });

/** Every rollout that names a hash is given these bytes, so they are checked against it. */
const image = z.object({ hash: z.string(), mediaType: z.string(), data: z.string() }).transform((given, context) => {
  const found = exactImage(`data:${given.mediaType};base64,${given.data}`);
  if (found?.hash === given.hash) return found;
  context.addIssue("expected an image as `parseImage` gives it");
  return z.NEVER;
});

const rolloutFields = rolloutSchema
  .pick({ input: true, mode: true, metadata: true, priority: true, sampling: true })
  .extend({ config: rolloutConfigSchema, queue: id, runId: id.nullable(), groupId: id.nullable() })
  .extend({ resourcesId: id.nullable() })
  .partial();

const options = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

export const schemas = {
  id,
  ids,
  ref,
  refs: z.array(ref),
  images: z.array(image),
  stats: jsonObjectSchema.optional(),
  resources: resourcesSchema,
  requests: z.array(
    rolloutFields.extend({
      input: rolloutSchema.shape.input,
      id: id.min(1).optional(),
      start: options({ workerId: id }).optional(),
      images: z.array(image).optional(),
    }),
  ),
  rolloutPatch: rolloutFields.extend({ status: rolloutSchema.shape.status.optional() }),
  attemptPatch: attemptSchema
    .pick({ status: true, metadata: true, error: true, lastHeartbeatTime: true })
    .extend({ workerId: id.nullable() })
    .partial(),
  claim: options({
    workerId: id,
    queue: id,
    limit: z.int(),
    waitMs: milliseconds,
    leaseMs: z.number().positive(),
    requestId: id,
    rolloutId: id,
    attemptId: id,
    force: z.boolean(),
    signal,
  }),
  wait: options({ until: z.enum(["all", "any"]), waitMs: milliseconds, signal }),
  rolloutQuery: options({
    ids,
    statuses: z.array(rolloutSchema.shape.status),
    queue: id,
    runId: id,
    groupId: id,
    limit: count,
    offset: count,
  }),
  spanQuery: options({ attemptId: id, names: z.array(z.string()) }),
  resourcesOptions: options({ id }),
  resourcesQuery: options({ id, latest: z.boolean() }),
};

export type Checked<Name extends keyof typeof schemas> = z.output<(typeof schemas)[Name]>;

export function check<Schema extends z.ZodType>(what: string, schema: Schema, value: unknown): z.output<Schema> {
  return parseOrRefuse(schema, value, (problem) => refusal(what, problem));
}

/** A checked copy of something to be stored, as every backend will give it back. */
export function accept<Schema extends z.ZodType>(what: string, schema: Schema, value: unknown): z.output<Schema> {
  return check(what, schema, copy(what, value));
}

const newSpans = z.array(spanSchema.extend({ ...ref.shape, spanId: id, sequenceId: z.int().optional() }));

/** Spans keep the fields that the schema does not know. */
export function acceptSpans(value: unknown): NewSpan[] {
  const spans = copy("spans", value);
  check("spans", newSpans, spans);
  return spans as NewSpan[];
}

/** The list and the record around a user's value. */
const WRAPPING_DEPTH = 2;

function copy(what: string, value: unknown): unknown {
  if (nestsDeeperThan(value, MAX_JSON_DEPTH + WRAPPING_DEPTH)) {
    throw refusal(what, `a value nests more than ${MAX_JSON_DEPTH} levels deep`);
  }
  try {
    return value === undefined ? value : JSON.parse(JSON.stringify(value));
  } catch (cause) {
    throw refusal(what, `it cannot be written as JSON (${(cause as Error).message})`, { cause });
  }
}

function refusal(what: string, problem: string, options?: ErrorOptions): AglError {
  return new AglError("AGL_INVALID_INPUT", `The store refused the ${what}: ${problem}. Nothing was changed.`, options);
}

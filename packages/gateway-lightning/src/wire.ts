// What Agent Lightning 1.0's clients send, and how they are refused.

import { jsonObjectSchema, jsonSchema } from "@agl/types";
import { parseOrRefuse } from "@agl/utils";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";

export const refusal = (status: ContentfulStatusCode, detail: unknown) =>
  new HTTPException(status, { message: String(detail), res: Response.json({ detail }, { status }) });

export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, where = "body"): z.output<Schema> {
  return parseOrRefuse(schema, value, (_, path, msg) =>
    refusal(422, [{ type: "value_error", loc: [where, ...path], msg }]),
  );
}

/** Python sends null for what is not set, and expects it back. */
const orNull = <Schema extends z.ZodType>(schema: Schema) => schema.nullable().default(null);
const orEmpty = <Schema extends z.ZodType>(schema: Schema) => z.preprocess((value) => value ?? {}, schema).prefault({});

export const stateSchema = z.enum(["queuing", "running", "succeeded", "failed"]);
export type State = z.output<typeof stateSchema>;

const configSchema = z.object({
  /** 0 means no limit. */
  timeout_seconds: z.int().min(0).default(3600),
  local: orNull(z.object({ agent_class: orNull(z.string()), env_map: z.record(z.string(), z.string()).default({}) })),
  k8s: orNull(z.object({ job_template: orNull(z.string()) })),
});
export type Config = z.output<typeof configSchema>;

export const newRolloutsSchema = z.array(
  z.object({
    rollout_id: z.string().min(1).nullish(),
    input: jsonSchema,
    is_train: z.boolean().default(true),
    config: orEmpty(configSchema),
    metadata: orEmpty(jsonObjectSchema),
  }),
);

const text = z.string().nullish();
export const patchSchema = z.object({
  status: orEmpty(
    z.strictObject({ state: stateSchema.nullish(), k8s_job_name: text, last_attempt_id: text, error_message: text }),
  ),
});
export type StatusPatch = z.output<typeof patchSchema>["status"];

export const newEventSchema = z.object({ event_type: z.string(), data: jsonObjectSchema.default({}) });
export type NewEvent = z.output<typeof newEventSchema>;

const modelSchema = z.object({
  model: z.string(),
  endpoint: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }),
  version: z.int().default(0),
});
export const modelsSchema = z.array(modelSchema);
export type ModelServer = z.output<typeof modelSchema>;

export const pauseSchema = z.object({ retry_after_seconds: z.int().min(0).default(5), reason: orNull(z.string()) });

const whole = (fallback: number) => z.coerce.number().int().default(fallback);
export const listQuerySchema = z.object({ state_in: z.array(stateSchema).min(1), limit: whole(500) });
export const eventsQuerySchema = z.object({
  event_type: z.string().optional(),
  format: z.string().optional(),
  include_routed_experts: z.stringbool().default(true),
});
export const terminalQuerySchema = z.object({ after: whole(0), limit: whole(1000) });

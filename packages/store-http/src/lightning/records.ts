// Agent Lightning 0.3's records, to and from the store's.

import {
  type Attempt,
  isObject,
  type Json,
  type JsonObject,
  jsonObjectSchema,
  jsonSchema,
  type ResourcesRecord,
  type Rollout,
  type Worker,
} from "@agl/types";
import { attemptSchema, isLlmResource, rolloutSchema } from "@agl/types/internal";
import { respell, type Spelling, spellingAt } from "@agl/utils";
import { spellingOf } from "@agl/utils/internal";
import { z } from "zod";

/** That protocol can set a rollout's metadata to null, where the store always holds an object. */
const NULL_METADATA = "agentlightning.metadata_is_null";
/** Where a record keeps the spelling of what Python sent, so that Python gets the same back. */
export const SPELLING = "agentlightning.spelling";

export const withSpelling = <T extends object>(object: T, spelling: Spelling | undefined): T =>
  spelling ? { ...object, [SPELLING]: spelling } : object;

/** The inverse of `withSpelling`, for `writeJson`. */
function asWritten(object: JsonObject): JsonObject {
  const { [SPELLING]: spelling, ...rest } = object;
  return respell(rest, spelling as Spelling | undefined);
}

/** A limit of Infinity is none. */
export const seconds = z.preprocess((value) => (value === "Infinity" ? null : value), z.number().nullish());

const config = z
  .object({
    timeout_seconds: seconds,
    unresponsive_seconds: seconds,
    max_attempts: z.int().min(1).default(1),
    retry_condition: z.array(attemptSchema.shape.status).default([]),
  })
  .transform((wire) => ({
    timeoutSeconds: wire.timeout_seconds ?? null,
    unresponsiveSeconds: wire.unresponsive_seconds ?? null,
    maxAttempts: wire.max_attempts,
    retryCondition: wire.retry_condition,
  }));

const rolloutFields = z.object({
  input: jsonSchema,
  mode: rolloutSchema.shape.mode.optional(),
  resources_id: z.string().nullish(),
  config: config.nullish(),
  metadata: jsonObjectSchema.nullish(),
});

export const newRollout = rolloutFields.transform((wire) => ({
  input: wire.input,
  mode: wire.mode,
  resourcesId: wire.resources_id ?? undefined,
  config: wire.config ?? undefined,
  metadata: wire.metadata ?? undefined,
}));

export const rolloutPatch = rolloutFields
  .extend({ status: rolloutSchema.shape.status, config })
  .partial()
  .transform(({ resources_id, metadata, ...same }) => ({
    ...same,
    resourcesId: resources_id,
    metadata: metadata === null ? { [NULL_METADATA]: true } : metadata,
  }));

type Written = Partial<Pick<Rollout, "input" | "metadata">>;

/** The metadata to store with a rollout's new input or metadata. It holds the spellings of both. */
export function metadataFor(given: Written, spelling: Spelling | undefined, stored: JsonObject = {}): JsonObject {
  const { [SPELLING]: before, ...metadata } = stored;
  const latest = (field: keyof Written) =>
    spellingAt(given[field] === undefined ? (before as Spelling | undefined) : spelling, field);
  return withSpelling(given.metadata ?? metadata, spellingOf({ input: latest("input"), metadata: latest("metadata") }));
}

export const attemptPatch = z
  .object({
    status: attemptSchema.shape.status,
    worker_id: z.string(),
    last_heartbeat_time: z.number(),
    metadata: jsonObjectSchema,
  })
  .partial()
  .transform(({ worker_id, last_heartbeat_time, ...same }) => ({
    ...same,
    workerId: worker_id,
    lastHeartbeatTime: last_heartbeat_time,
  }));

export function rolloutOut({ config, ...rollout }: Rollout) {
  const { [SPELLING]: spelling, ...others } = rollout.metadata;
  const { input, metadata } = respell({ input: rollout.input, metadata: others }, spelling as Spelling | undefined);
  return {
    rollout_id: rollout.id,
    input,
    start_time: rollout.startTime,
    end_time: rollout.endTime,
    mode: rollout.mode,
    resources_id: rollout.resourcesId,
    status: rollout.status,
    config: {
      timeout_seconds: config.timeoutSeconds,
      unresponsive_seconds: config.unresponsiveSeconds,
      max_attempts: config.maxAttempts,
      retry_condition: config.retryCondition,
    },
    metadata: metadata[NULL_METADATA] ? null : metadata,
  };
}

/** The client picks a type by whether the `attempt` key is there, so it is never null. */
export function attemptedRolloutOut(rollout: Rollout) {
  return { ...rolloutOut(rollout), ...(rollout.attempt && { attempt: attemptOut(rollout.attempt) }) };
}

export function attemptOut(attempt: Attempt) {
  return {
    rollout_id: attempt.rolloutId,
    attempt_id: attempt.attemptId,
    sequence_id: attempt.sequenceId,
    start_time: attempt.startTime,
    end_time: attempt.endTime,
    status: attempt.status,
    worker_id: attempt.workerId,
    last_heartbeat_time: attempt.lastHeartbeatTime,
    metadata: Object.keys(attempt.metadata).length > 0 ? asWritten(attempt.metadata) : null,
  };
}

export function workerOut(worker: Worker) {
  return {
    worker_id: worker.id,
    status: worker.status,
    heartbeat_stats: worker.heartbeatStats && asWritten(worker.heartbeatStats),
    last_heartbeat_time: worker.lastHeartbeatTime,
    last_dequeue_time: worker.lastDequeueTime,
    last_busy_time: worker.lastBusyTime,
    last_idle_time: worker.lastIdleTime,
    current_rollout_id: worker.currentRolloutId,
    current_attempt_id: worker.currentAttemptId,
  };
}

const llm = z.object({
  resource_type: z.enum(["llm", "proxy_llm"]),
  endpoint: z.string(),
  model: z.string(),
  api_key: z.string().nullable().default(null),
  sampling_parameters: jsonObjectSchema.default({}),
});
const prompt = z.object({
  resource_type: z.literal("prompt_template"),
  template: z.string(),
  engine: z.enum(["f-string", "jinja", "poml"]),
});

export const resourcesIn = z.record(
  z.string(),
  z.discriminatedUnion("resource_type", [llm, prompt]).transform((wire): JsonObject => {
    const resourceType = wire.resource_type;
    if (wire.resource_type === "prompt_template") return { resourceType, template: wire.template, engine: wire.engine };
    const { endpoint, model } = wire;
    return { resourceType, endpoint, model, apiKey: wire.api_key, samplingParameters: wire.sampling_parameters };
  }),
);

/** Undefined for a value that the protocol has no type for: one such would make the client refuse them all. */
function resourceOut(resource: Json) {
  if (typeof resource === "string") {
    return { resource_type: "prompt_template", template: resource.replace(/[{}]/g, "$&$&"), engine: "f-string" };
  }
  if (isLlmResource(resource)) {
    const { resourceType, endpoint, model, apiKey = null, samplingParameters = {} } = resource;
    const spelling = (resource as JsonObject)[SPELLING] as Spelling | undefined;
    return {
      resource_type: resourceType,
      endpoint,
      model,
      api_key: apiKey,
      sampling_parameters: respell(samplingParameters, spelling),
    };
  }
  return isObject(resource) ? prompt.safeParse({ ...resource, resource_type: resource.resourceType }).data : undefined;
}

export function resourcesOut(record: ResourcesRecord) {
  return {
    resources_id: record.id,
    create_time: record.createTime,
    update_time: record.updateTime,
    version: record.version,
    resources: Object.fromEntries(Object.entries(record.resources).map(([name, value]) => [name, resourceOut(value)])),
  };
}

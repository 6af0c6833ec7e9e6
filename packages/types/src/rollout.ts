import { z } from "zod";
import { failureSchema } from "./errors.js";
import { jsonObjectSchema, jsonSchema } from "./json.js";

// Every time in a record is in Unix seconds.

export const modeSchema = z.enum(["train", "val", "test"]);
export type Mode = z.output<typeof modeSchema>;

export const samplingSchema = z.object({
  temperature: z.number().min(0).optional(),
  topP: z.number().gt(0).max(1).optional(),
  /** 0 turns it off. */
  topK: z.int().min(0).optional(),
  maxTokens: z.int().min(1).optional(),
  seed: z.int().optional(),
});
export type Sampling = z.output<typeof samplingSchema>;

export interface AttemptRef {
  rolloutId: string;
  attemptId: string;
}

const attemptStatusSchema = z.enum(["preparing", "running", "succeeded", "failed", "timeout", "unresponsive"]);
export type AttemptStatus = z.output<typeof attemptStatusSchema>;

export const attemptSchema = z.object({
  rolloutId: z.string(),
  attemptId: z.string(),
  /** 1, 2, … within the rollout. */
  sequenceId: z.int().min(1),
  status: attemptStatusSchema,
  workerId: z.string().nullable(),
  metadata: jsonObjectSchema,
  error: failureSchema.nullable(),
  startTime: z.number(),
  endTime: z.number().nullable(),
  lastHeartbeatTime: z.number().nullable(),
});
/** One try at a rollout, by one worker. */
export type Attempt = z.output<typeof attemptSchema>;

export const rolloutConfigSchema = z.object({
  timeoutSeconds: z.number().nullable().default(null),
  unresponsiveSeconds: z.number().nullable().default(null),
  /** Counts the first. */
  maxAttempts: z.int().min(1).default(1),
  retryCondition: z.array(attemptStatusSchema).default([]),
});
export type RolloutConfig = z.output<typeof rolloutConfigSchema>;

export const rolloutSchema = z.object({
  id: z.string().min(1),
  input: jsonSchema,
  mode: modeSchema.nullable(),
  status: z.enum(["queuing", "preparing", "running", "requeuing", "succeeded", "failed", "cancelled"]),
  config: rolloutConfigSchema,
  metadata: jsonObjectSchema,
  /** With `runId`, lets many runs share one store. */
  queue: z.string(),
  /** Higher is claimed sooner. */
  priority: z.number(),
  runId: z.string().nullable(),
  groupId: z.string().nullable(),
  resourcesId: z.string().nullable(),
  /** The gateway applies these over the agent's own settings. */
  sampling: samplingSchema,
  startTime: z.number(),
  endTime: z.number().nullable(),
  /** The latest. */
  attempt: attemptSchema.nullable(),
});
/** One run of the agent on one task. */
export type Rollout = z.output<typeof rolloutSchema>;
export type RolloutStatus = Rollout["status"];

export function isFinished({ status }: Pick<Rollout, "status">): boolean {
  return status === "succeeded" || status === "failed" || status === "cancelled";
}

export function hasEnded({ status }: Pick<Attempt, "status">): boolean {
  return status !== "preparing" && status !== "running";
}

import type { Image } from "./chat.js";
import type { Abortable } from "./common.js";
import type { JsonObject } from "./json.js";
import type { Resources, ResourcesRecord } from "./resources.js";
import type { Attempt, AttemptRef, Rollout, RolloutConfig, RolloutStatus } from "./rollout.js";
import type { NewSpan, Span } from "./span.js";

/** The queue and the record of a run. A backend implements the smaller storage interface of `@agl/store-core`. */
export interface Store {
  /** A known id returns the stored rollout, so a repeat is harmless. */
  enqueue(requests: RolloutRequest[]): Promise<Rollout[]>;
  /** Each rollout goes to one caller, with its new attempt. */
  claim(options?: ClaimOptions): Promise<Rollout[]>;
  /** Renews leases, and names the attempts that have ended so that their runner can abort them. */
  heartbeat(refs: AttemptRef[]): Promise<{ ended: AttemptRef[] }>;
  /** The first ending wins: an ended attempt keeps its status. */
  updateAttempt(ref: AttemptRef, patch: Partial<Attempt>): Promise<Attempt>;
  /** To cancel, set `status: "cancelled"`. A finished rollout keeps its status, unless it is set to `requeuing`. */
  updateRollout(id: string, patch: Partial<Rollout>): Promise<Rollout>;
  /** The finished ones among `ids`, in that order, once all (the default) or any are finished or time is up. */
  wait(ids: string[], options?: { until?: "all" | "any"; waitMs?: number } & Abortable): Promise<Rollout[]>;
  /** In order of creation. `limit: 0` only counts. */
  listRollouts(query?: RolloutQuery): Promise<{ items: Rollout[]; total: number }>;
  listAttempts(rolloutId: string): Promise<Attempt[]>;
  /** With their attempts and spans, and the images that no other rollout shows. */
  deleteRollouts(ids: string[]): Promise<void>;
  /** Numbers the spans, and returns those that were new. */
  appendSpans(spans: NewSpan[]): Promise<Span[]>;
  reserveSequence(rolloutId: string): Promise<number>;
  /** In sequence order. */
  listSpans(rolloutId: string, query?: { attemptId?: string; names?: string[] }): Promise<Span[]>;
  /**
   * The same spans as they were appended. If a store has this, the gateway appends only what each model call adds to
   * an earlier one, and `listSpans` must give the calls whole, as a store from `@agl/store-core` does.
   */
  listStoredSpans?: Store["listSpans"];
  /**
   * Keeps images for as long as the rollout, each once however many rollouts show it. If a store has this and
   * `getImages`, as one from `@agl/store-core` does, a run's calls and tasks only name their images.
   */
  putImages?(rolloutId: string, images: Image[]): Promise<void>;
  /** Those that it has, with their `data`. */
  getImages?(hashes: string[]): Promise<Image[]>;
  putResources(resources: Resources, options?: { id?: string }): Promise<ResourcesRecord>;
  listResources(query?: { id?: string; latest?: boolean }): Promise<ResourcesRecord[]>;
  updateWorker(id: string, stats?: JsonObject): Promise<Worker>;
  listWorkers(): Promise<Worker[]>;
  /** Totals that would otherwise take a request for each rollout. */
  statistics?(): Promise<{ attempts: number; spans: number }>;
  close(): Promise<void>;
}

export type RolloutRequest = Pick<Rollout, "input"> &
  Partial<Omit<Rollout, "input" | "config" | "status" | "startTime" | "endTime" | "attempt">> & {
    config?: Partial<RolloutConfig>;
    /** Skips the queue: the rollout is created with its first attempt. */
    start?: { workerId?: string };
    /** Those that `input` names, as `withoutImages` gives them, unless the store has them. All are kept as by `putImages`. */
    images?: Image[];
  };

export interface ClaimOptions extends Abortable {
  workerId?: string;
  /** Unset, the claim takes from any queue. */
  queue?: string;
  limit?: number;
  /** How long to wait for work when there is none. */
  waitMs?: number;
  /** The attempt becomes `unresponsive` when this long passes without a heartbeat. */
  leaseMs?: number;
  /** A repeat returns the same claim. */
  requestId?: string;
  /** Claims this rollout in place of the queue's head. */
  rolloutId?: string;
  attemptId?: string;
  /** With `rolloutId`, starts a new attempt whatever the rollout's status. */
  force?: boolean;
}

export interface RolloutQuery {
  ids?: string[];
  statuses?: RolloutStatus[];
  queue?: string;
  runId?: string;
  groupId?: string;
  limit?: number;
  offset?: number;
}

export interface Worker {
  id: string;
  status: "idle" | "busy" | "unknown";
  heartbeatStats: JsonObject | null;
  lastHeartbeatTime: number | null;
  lastDequeueTime: number | null;
  lastBusyTime: number | null;
  lastIdleTime: number | null;
  currentRolloutId: string | null;
  currentAttemptId: string | null;
}

// A rollout of the store as Agent Lightning 1.0 sees it.

import { AglError, type JsonObject, type Rollout, type RolloutStatus } from "@agl/types";
import { respell, type Spelling } from "@agl/utils";
import type { Config, State } from "./wire.js";

/** Rollouts made here have a queue of their own, since a controller fails any that it can list and cannot run. */
export const QUEUE = "agent-lightning";
const RECORD = "agentlightning.gateway";

export const STATUSES: Record<State, RolloutStatus[]> = {
  queuing: ["queuing", "requeuing"],
  running: ["preparing", "running"],
  succeeded: ["succeeded"],
  failed: ["failed", "cancelled"],
};
const STAGES: Record<State, number> = { queuing: 0, running: 1, succeeded: 2, failed: 2 };

/** What the protocol has and the store does not, as of the last PATCH. It is kept under one key of the metadata. */
export type GatewayRecord = {
  format: 1;
  config: Config;
  state: State;
  version: number;
  /** Of `input` and `metadata`, so that Python gets back what it sent. */
  spelling?: Spelling;
  updated_at?: number;
  k8s_job_name?: string | null;
  last_attempt_id?: string | null;
  error_message?: string | null;
};

export function recordOf({ id, metadata }: Rollout): GatewayRecord {
  const record = metadata[RECORD] as GatewayRecord;
  if (record.format === 1) return record;
  throw new AglError("AGL_UNSUPPORTED", `Rollout ${id} was stored by a newer AGL. Upgrade AGL to serve it.`);
}

export const withRecord = (metadata: JsonObject, record: GatewayRecord) => ({ ...metadata, [RECORD]: record });

export const stateOf = ({ status }: Rollout) =>
  (Object.keys(STATUSES) as State[]).find((state) => STATUSES[state].includes(status)) as State;

/** For `writeJson`. */
export function viewOf(rollout: Rollout) {
  const { id, mode, attempt, startTime, endTime } = rollout;
  const { [RECORD]: _, ...others } = rollout.metadata;
  const record = recordOf(rollout);
  const { input, metadata } = respell({ input: rollout.input, metadata: others }, record.spelling);
  const state = stateOf(rollout);
  // A runner and the store's timeouts move a rollout on with no PATCH.
  const unpatched = STAGES[state] - STAGES[record.state];
  const own = unpatched > 0 ? attempt : null;
  return {
    rollout_id: id,
    input,
    is_train: mode === "train",
    config: record.config,
    metadata: { batch_idx: null, sample_idx_in_batch: null, ...metadata },
    status: {
      state,
      k8s_job_name: record.k8s_job_name ?? null,
      last_attempt_id: record.last_attempt_id ?? own?.attemptId ?? null,
      error_message: record.error_message ?? own?.error?.message ?? null,
      version: record.version + unpatched,
      created_at: startTime,
      updated_at: Math.max(record.updated_at ?? startTime, attempt?.startTime ?? 0, endTime ?? 0),
    },
  };
}

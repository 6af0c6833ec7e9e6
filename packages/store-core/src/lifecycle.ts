// The state machines of a rollout and its attempts. These functions change an entry in place and touch no storage.
import { randomUUID } from "node:crypto";
import { type Attempt, type AttemptStatus, isFinished, type Rollout, type RolloutStatus } from "@agl/types";
import { hasEnded, rolloutConfigSchema } from "@agl/types/internal";
import type { Checked } from "./arguments.js";
import type { Entry } from "./storage.js";

export const UNFINISHED: RolloutStatus[] = ["queuing", "requeuing", "preparing", "running"];

const isWaiting = (status: RolloutStatus) => status === "queuing" || status === "requeuing";
const isActive = (status: RolloutStatus) => status === "preparing" || status === "running";

export const randomId = (prefix: string, digits: number) => `${prefix}-${randomUUID().slice(-digits)}`;

export function rolloutOf({ rollout, attempts }: Entry): Rollout {
  return { ...rollout, attempt: attempts.at(-1) ?? null };
}

/** The attempt whose result the rollout is waiting for, if there is one. */
export function liveAttempt({ rollout, attempts }: Entry): Attempt | undefined {
  const latest = attempts.at(-1);
  return latest && !hasEnded(latest) && isActive(rollout.status) ? latest : undefined;
}

let lastTicket = 0;

/** Microseconds, so that processes and restarts agree on an order; never the same twice in one process. */
function nextTicket(): number {
  lastTicket = Math.max(lastTicket + 1, Date.now() * 1000);
  return lastTicket;
}

export function newEntry(fields: Omit<Checked<"requests">[number], "start" | "images">, now: number): Entry {
  const rollout: Entry["rollout"] = {
    id: randomId("ro", 12),
    mode: null,
    config: rolloutConfigSchema.parse({}),
    metadata: {},
    queue: "default",
    priority: 0,
    runId: null,
    groupId: null,
    resourcesId: null,
    sampling: {},
    ...fields,
    status: "queuing",
    startTime: now,
    endTime: null,
  };
  return { rollout, attempts: [], ticket: nextTicket(), deadline: null, claim: null };
}

function setStatus(entry: Entry, status: RolloutStatus, now: number): void {
  entry.rollout.status = status;
  entry.rollout.endTime = isFinished({ status }) ? now : null;
  entry.ticket = isWaiting(status) ? (entry.ticket ?? nextTicket()) : null;
}

export function startAttempt(entry: Entry, claim: Checked<"claim">, index: number, now: number): Attempt {
  const attempt: Attempt = {
    rolloutId: entry.rollout.id,
    attemptId: claim.attemptId ?? randomId("at", 8),
    sequenceId: entry.attempts.length + 1,
    status: "preparing",
    workerId: claim.workerId ?? null,
    metadata: {},
    error: null,
    startTime: now,
    endTime: null,
    lastHeartbeatTime: null,
  };
  entry.attempts.push(attempt);
  entry.claim = { requestId: claim.requestId ?? null, index, leaseMs: claim.leaseMs ?? null };
  setStatus(entry, "preparing", now);
  return attempt;
}

/** The first ending wins, and only the latest attempt speaks for its rollout. */
export function patchAttempt(entry: Entry, attempt: Attempt, patch: Checked<"attemptPatch">, now: number): void {
  const { status: _status, error: _error, ...notes } = patch;
  if (hasEnded(attempt)) {
    Object.assign(attempt, notes);
    return;
  }
  Object.assign(attempt, patch);
  if (attempt.status === "succeeded" || attempt.status === "failed") attempt.endTime = now;
  if (attempt === entry.attempts.at(-1) && !isFinished(entry.rollout)) {
    setStatus(entry, statusAfter(attempt, entry.rollout), now);
  }
}

function statusAfter({ status, sequenceId }: Attempt, { config }: Entry["rollout"]): RolloutStatus {
  if (status === "preparing" || status === "running" || status === "succeeded") return status;
  return config.retryCondition.includes(status) && sequenceId < config.maxAttempts ? "requeuing" : "failed";
}

/** Finished is final, unless another attempt is asked for with `requeuing`. Returns the attempt that a cancellation ended. */
export function patchRollout(entry: Entry, patch: Checked<"rolloutPatch">, now: number): Attempt | undefined {
  const { status, ...fields } = patch;
  Object.assign(entry.rollout, fields);
  if (status === undefined || (isFinished(entry.rollout) && status !== "requeuing")) return undefined;
  setStatus(entry, status, now);
  const latest = entry.attempts.at(-1);
  if (status !== "cancelled" || !latest || hasEnded(latest)) return undefined;
  const error = { code: "AGL_CANCELLED", message: "The rollout was cancelled." };
  patchAttempt(entry, latest, { status: "failed", error }, now);
  return latest;
}

interface Limit {
  status: AttemptStatus;
  seconds: number;
  at: number;
}

/** The limits on the live attempt. `timeout` is first, since it wins when both have passed. */
function limitsOf(entry: Entry): Limit[] {
  const attempt = liveAttempt(entry);
  if (!attempt) return [];
  const { timeoutSeconds, unresponsiveSeconds } = entry.rollout.config;
  const leaseMs = entry.claim?.leaseMs;
  const heard = attempt.lastHeartbeatTime ?? attempt.startTime;
  const limit = (status: AttemptStatus, from: number, seconds: number | null) =>
    seconds === null ? [] : [{ status, seconds, at: from + seconds }];
  return [
    ...limit("timeout", attempt.startTime, timeoutSeconds),
    ...limit("unresponsive", heard, unresponsiveSeconds),
    ...limit("unresponsive", heard, leaseMs ? leaseMs / 1000 : null),
  ];
}

export function deadlineOf(entry: Entry): number | null {
  const times = limitsOf(entry).map(({ at }) => at);
  return times.length > 0 ? Math.min(...times) : null;
}

/** Ends the live attempt if it has passed a limit, and returns it if so. */
export function expire(entry: Entry, now: number): Attempt | undefined {
  const attempt = liveAttempt(entry);
  const passed = limitsOf(entry).find(({ at }) => now > at);
  if (!attempt || !passed) return undefined;
  const error =
    passed.status === "timeout"
      ? { code: "AGL_TIMEOUT", message: `The attempt ran past its limit of ${passed.seconds} s.` }
      : { code: "AGL_UNRESPONSIVE", message: `The attempt's runner was silent for ${passed.seconds} s.` };
  patchAttempt(entry, attempt, { status: passed.status, error }, now);
  return attempt;
}

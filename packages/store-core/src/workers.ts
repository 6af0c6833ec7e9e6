import type { Attempt, JsonObject, Worker } from "@agl/types";
import { hasEnded } from "@agl/types/internal";
import type { Transaction } from "./transactions.js";

const NO_WORK = { currentRolloutId: null, currentAttemptId: null };

/** A worker's record is made on first mention. */
async function changeWorker(
  { tables }: Transaction,
  id: string,
  change: (worker: Worker) => Partial<Worker>,
): Promise<Worker> {
  const before: Worker = (await tables.getRecord("worker", id)) ?? {
    id,
    status: "unknown",
    heartbeatStats: null,
    lastHeartbeatTime: null,
    lastDequeueTime: null,
    lastBusyTime: null,
    lastIdleTime: null,
    ...NO_WORK,
  };
  const worker = { ...before, ...change(before) };
  await tables.putRecord("worker", id, worker);
  return worker;
}

export function noteHeartbeat(tx: Transaction, id: string, heartbeatStats?: JsonObject): Promise<Worker> {
  return changeWorker(tx, id, () => ({ lastHeartbeatTime: tx.now, ...(heartbeatStats && { heartbeatStats }) }));
}

export async function noteAttempt(tx: Transaction, attempt: Attempt): Promise<void> {
  const { workerId, rolloutId, attemptId, status } = attempt;
  if (workerId === null) return;
  await changeWorker(tx, workerId, (worker) => {
    if (!hasEnded(attempt)) {
      return { status: "busy", lastBusyTime: tx.now, currentRolloutId: rolloutId, currentAttemptId: attemptId };
    }
    const movedOn =
      worker.status === "busy" && (worker.currentRolloutId !== rolloutId || worker.currentAttemptId !== attemptId);
    if (movedOn) return {};
    const reported = status === "succeeded" || status === "failed";
    return { status: reported ? "idle" : "unknown", lastIdleTime: tx.now, ...NO_WORK };
  });
}

export async function noteClaim(tx: Transaction, workerId: string, foundWork: boolean): Promise<void> {
  await changeWorker(tx, workerId, ({ status }) => ({
    lastDequeueTime: tx.now,
    ...(foundWork || status === "idle" ? {} : { status: "idle", lastIdleTime: tx.now, ...NO_WORK }),
  }));
}

import type { Attempt, AttemptRef, Rollout } from "@agl/types";
import { hasEnded } from "@agl/types/internal";
import { namedImages } from "@agl/utils/internal";
import type { Checked } from "./arguments.js";
import { holdImages, releaseImages } from "./images.js";
import { expire, liveAttempt, newEntry, patchAttempt, patchRollout, rolloutOf, startAttempt } from "./lifecycle.js";
import { latestResourcesId } from "./resources.js";
import type { Entry } from "./storage.js";
import { Refusal, type Transaction } from "./transactions.js";
import { noteAttempt, noteClaim } from "./workers.js";

export async function enqueue(tx: Transaction, requests: Checked<"requests">): Promise<Rollout[]> {
  const resourcesId = (await latestResourcesId(tx)) ?? null;
  const known = await tx.findAll(requests.flatMap(({ id }) => id ?? []));
  const byId = new Map(known.map((entry) => [entry.rollout.id, entry]));
  const rollouts: Rollout[] = [];
  for (const { start, images = [], ...fields } of requests) {
    let entry = fields.id === undefined ? undefined : byId.get(fields.id);
    if (!entry) {
      entry = newEntry({ resourcesId, ...fields }, tx.now);
      await holdImages(tx, entry, images, namedImages(fields.input));
      if (start) await noteAttempt(tx, startAttempt(entry, start, 0, tx.now));
      await tx.save(entry);
      byId.set(entry.rollout.id, entry);
    }
    rollouts.push(rolloutOf(entry));
  }
  return rollouts;
}

export async function claim(tx: Transaction, options: Checked<"claim">): Promise<Rollout[]> {
  const { requestId, rolloutId, attemptId, workerId, force, limit = 1, queue } = options;
  const repeated = requestId === undefined ? [] : await tx.tables.claimedBy(requestId);
  if (repeated.length > 0) {
    // The first answer was lost, so the lease runs from this one.
    for (const entry of repeated) await renew(tx, entry);
    return repeated.sort((a, b) => (a.claim?.index ?? 0) - (b.claim?.index ?? 0)).map(rolloutOf);
  }

  let entries: Entry[];
  if (rolloutId === undefined) {
    entries = limit > 0 ? await tx.tables.firstQueued(limit, queue) : [];
  } else {
    const entry = await tx.require(rolloutId);
    if (attemptId !== undefined && liveAttempt(entry)?.attemptId === attemptId) return [rolloutOf(entry)];
    entries = force || entry.ticket !== null ? [entry] : [];
  }
  const taken = entries.find(({ attempts }) => attempts.some((attempt) => attempt.attemptId === attemptId));
  if (taken) {
    throw new Refusal("AGL_CONFLICT", `Rollout ${taken.rollout.id} has had an attempt ${attemptId}. Use a new id.`);
  }
  if (workerId !== undefined && rolloutId === undefined) await noteClaim(tx, workerId, entries.length > 0);
  for (const [index, entry] of entries.entries()) {
    await noteAttempt(tx, startAttempt(entry, options, index, tx.now));
    await tx.save(entry);
  }
  return entries.map(rolloutOf);
}

async function renew(tx: Transaction, entry: Entry): Promise<void> {
  const attempt = liveAttempt(entry);
  if (!attempt) return;
  attempt.lastHeartbeatTime = tx.now;
  await tx.save(entry);
}

export async function heartbeat(tx: Transaction, refs: AttemptRef[]): Promise<{ ended: AttemptRef[] }> {
  const ended: AttemptRef[] = [];
  for (const ref of refs) {
    const entry = await tx.find(ref.rolloutId);
    if (entry && liveAttempt(entry)?.attemptId === ref.attemptId) await renew(tx, entry);
    else ended.push(ref);
  }
  return { ended };
}

export async function updateAttempt(
  tx: Transaction,
  ref: AttemptRef,
  patch: Checked<"attemptPatch">,
): Promise<Attempt> {
  const entry = await tx.require(ref.rolloutId);
  const attempt = entry.attempts.find(({ attemptId }) => attemptId === ref.attemptId);
  if (!attempt) throw new Refusal("AGL_NOT_FOUND", `Attempt ${ref.attemptId} not found for rollout ${ref.rolloutId}.`);
  const concernsWorker = patch.workerId !== undefined || (patch.status !== undefined && !hasEnded(attempt));
  patchAttempt(entry, attempt, patch, tx.now);
  if (concernsWorker) await noteAttempt(tx, attempt);
  await tx.save(entry);
  return attempt;
}

export async function updateRollout(tx: Transaction, id: string, patch: Checked<"rolloutPatch">): Promise<Rollout> {
  const entry = await tx.require(id);
  const cancelled = patchRollout(entry, patch, tx.now);
  if (cancelled) await noteAttempt(tx, cancelled);
  await tx.save(entry);
  return rolloutOf(entry);
}

export async function deleteRollouts(tx: Transaction, ids: string[]): Promise<void> {
  for (const entry of await tx.findAll([...new Set(ids)])) {
    await releaseImages(tx, entry);
    await tx.delete(entry.rollout.id);
  }
}

export async function listRollouts(tx: Transaction, query: Checked<"rolloutQuery">) {
  const { limit, offset, ...filter } = query;
  const ids = limit === 0 ? [] : await tx.tables.findIds(query);
  const total = limit === undefined && !offset ? ids.length : await tx.tables.count(filter);
  return { items: (await tx.findAll(ids)).map(rolloutOf), total };
}

const SWEEP_SIZE = 64;

/** Ends overdue attempts, and returns the deadline at which to come back. */
export async function sweep(tx: Transaction): Promise<number | null> {
  const due = await tx.tables.firstDue(SWEEP_SIZE);
  for (const entry of due) {
    const attempt = expire(entry, tx.now);
    if (!attempt) return entry.deadline;
    await noteAttempt(tx, attempt);
    await tx.save(entry);
  }
  return due.length === SWEEP_SIZE ? tx.now : null;
}

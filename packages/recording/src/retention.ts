// How long episodes are kept, and their deletion.
import type { Rollout, Store } from "@agl/types";
import { enqueueFinished, limitOf, limitRequest, MARKS_RUN_ID, markId, RUN_ID } from "./format.js";

const DEFAULT_KEEP_DAYS = 30;
/** Rollouts to delete in one transaction, which calls have to wait for. */
const PAGE = 500;

/** The limit is the recording's, so that a server which is given none deletes nothing that was to be kept. */
export async function setLimit(store: Store, keepDays: number): Promise<void> {
  const { id } = await readLimit(store);
  await store.updateRollout(id, { metadata: limitRequest(keepDays).metadata });
}

async function readLimit(store: Store): Promise<{ id: string; keepDays: number }> {
  const rollout = await enqueueFinished(store, limitRequest(DEFAULT_KEEP_DAYS));
  return { id: rollout.id, keepDays: limitOf(rollout) };
}

/** Deletes the episodes that have had no call and no feedback within the limit, and gives that limit. */
export async function deleteExpired(store: Store): Promise<number> {
  const { keepDays } = await readLimit(store);
  const cutoff = Date.now() / 1000 - keepDays * 86_400;
  async function isIdle({ id }: Rollout): Promise<boolean> {
    return (await store.listSpans(id)).every(({ endTime }) => (endTime ?? 0) < cutoff);
  }
  await deleteOlder(store, MARKS_RUN_ID, cutoff, async () => true);
  await deleteOlder(store, RUN_ID, cutoff, isIdle);
  return keepDays;
}

async function deleteOlder(store: Store, runId: string, cutoff: number, mayGo: (old: Rollout) => Promise<boolean>) {
  for (let offset = 0; ; ) {
    const { items } = await store.listRollouts({ runId, offset, limit: PAGE });
    const old = items.filter(({ startTime }) => startTime < cutoff);
    const verdicts = await Promise.all(old.map(mayGo));
    const expired = old.filter((_, index) => verdicts[index]);
    await store.deleteRollouts(expired.map(({ id }) => id));
    if (old.length < PAGE) return;
    offset += old.length - expired.length;
  }
}

/** Deletes those of `ids` that are episodes, with their marks. Gives whether there was one. */
export async function deleteEpisodes(store: Store, ids: string[]): Promise<boolean> {
  const { items } = await store.listRollouts({ ids, runId: RUN_ID });
  for (const { id: episodeId } of items) {
    const marks = (await store.listSpans(episodeId)).map(({ spanId }) => markId({ episodeId, spanId }));
    await store.deleteRollouts([episodeId, ...marks]);
  }
  return items.length > 0;
}

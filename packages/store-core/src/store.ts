import { isFinished, type Store } from "@agl/types";
import { joinCalls } from "@agl/types/internal";
import { accept, acceptSpans, check, schemas } from "./arguments.js";
import { getImages, putImages } from "./images.js";
import { rolloutOf, UNFINISHED } from "./lifecycle.js";
import { listResources, putResources } from "./resources.js";
import {
  claim,
  deleteRollouts,
  enqueue,
  heartbeat,
  listRollouts,
  sweep,
  updateAttempt,
  updateRollout,
} from "./rollouts.js";
import { appendSpans, listSpans, reserveSequence } from "./spans.js";
import type { Awaitable, Scope, Storage } from "./storage.js";
import { type Transaction, Transactions } from "./transactions.js";
import { Waiters } from "./waiters.js";
import { Watchdog } from "./watchdog.js";
import { noteHeartbeat } from "./workers.js";

type Work<T> = (tx: Transaction) => Awaitable<T>;

const ANY_WORK = "";

const listOf = (id: string | undefined) => (id === undefined ? [] : [id]);
const rolloutIdsOf = (refs: { rolloutId: string }[]) => refs.map(({ rolloutId }) => rolloutId);

/** A whole `Store` over a backend's storage, which is opened on first use. */
export function createStore(open: () => Awaitable<Storage>): Store {
  const claimers = new Waiters();
  const finishers = new Waiters();
  const watchdog = new Watchdog(() => write(sweep));
  const transactions = new Transactions(async () => {
    const storage = await open();
    storage.watch?.(catchUp);
    catchUp();
    return storage;
  }, announce);
  const read = <T>(work: Work<T>, scope: Partial<Scope> = {}) => transactions.run("read", work, scope);
  const write = <T>(work: Work<T>, scope: Partial<Scope> = {}) => transactions.run("write", work, scope);

  function announce({ saved, deleted }: Transaction): void {
    for (const { rollout, deadline } of saved) {
      if (isFinished(rollout)) finishers.notify(rollout.id);
      watchdog.expect(deadline);
    }
    for (const id of deleted) finishers.notify(id);
    if (saved.some(({ ticket }) => ticket !== null)) claimers.notify(ANY_WORK);
  }

  /** Learns what another process did, in three queries however many callers are waiting. */
  function catchUp(): void {
    read(async ({ tables }) => {
      const ids = finishers.topics;
      const unfinished = new Set(await tables.findIds({ ids, statuses: UNFINISHED }));
      for (const id of ids) if (!unfinished.has(id)) finishers.notify(id);
      if ((await tables.firstQueued(1)).length > 0) claimers.notify(ANY_WORK);
      watchdog.expect((await tables.firstDue(1))[0]?.deadline ?? null);
    }).catch(wakeAll);
  }

  /** Each waiter looks again, and so meets for itself whatever is wrong with the store. */
  function wakeAll(): void {
    claimers.wakeAll();
    finishers.wakeAll();
  }

  const listStoredSpans: Store["listSpans"] = async (rolloutId, query = {}) => {
    check("id", schemas.id, rolloutId);
    const checked = check("query", schemas.spanQuery, query);
    return read((tx) => listSpans(tx, rolloutId, checked));
  };

  return {
    async enqueue(requests) {
      const checked = accept("rollouts", schemas.requests, requests);
      return write((tx) => enqueue(tx, checked), { rolloutIds: checked.flatMap(({ id }) => listOf(id)) });
    },

    async claim(options = {}) {
      const checked = check("claim", schemas.claim, options);
      const { waitMs = 0, signal, rolloutId, requestId, workerId } = checked;
      const scope = { rolloutIds: listOf(rolloutId), requestIds: listOf(requestId), workerIds: listOf(workerId) };
      const look = async () => {
        const value = await write((tx) => (signal?.aborted ? [] : claim(tx, checked)), scope);
        return { done: value.length > 0, value };
      };
      return claimers.poll({ topics: [ANY_WORK], waitMs, signal, wakesOn: () => true, look });
    },

    async wait(ids, options = {}) {
      const topics = check("ids", schemas.ids, ids);
      const { until = "all", waitMs = Number.POSITIVE_INFINITY, signal } = check("wait", schemas.wait, options);
      let pending = new Set<string>();
      const look = () =>
        read(async (tx) => {
          pending = new Set(await tx.tables.findIds({ ids: topics, statuses: UNFINISHED }));
          const settled = await tx.findAll(topics.filter((id) => !pending.has(id)));
          const value = settled.map(rolloutOf).filter(isFinished);
          return { done: pending.size === 0 || (until === "any" && value.length > 0), value };
        });
      const wakesOn = (id: string) => pending.delete(id) && (until === "any" || pending.size === 0);
      return finishers.poll({ topics, waitMs, signal, wakesOn, look });
    },

    async heartbeat(refs) {
      const checked = check("attempts", schemas.refs, refs);
      return write((tx) => heartbeat(tx, checked), { rolloutIds: rolloutIdsOf(checked) });
    },

    async updateAttempt(ref, patch) {
      const target = check("attempt", schemas.ref, ref);
      const checked = accept("update", schemas.attemptPatch, patch);
      return write((tx) => updateAttempt(tx, target, checked), { rolloutIds: [target.rolloutId] });
    },

    async updateRollout(id, patch) {
      check("id", schemas.id, id);
      const checked = accept("update", schemas.rolloutPatch, patch);
      return write((tx) => updateRollout(tx, id, checked), { rolloutIds: [id] });
    },

    async listRollouts(query = {}) {
      const checked = check("query", schemas.rolloutQuery, query);
      return read((tx) => listRollouts(tx, checked));
    },

    async listAttempts(rolloutId) {
      check("id", schemas.id, rolloutId);
      return read(async (tx) => (await tx.find(rolloutId))?.attempts ?? [], { rolloutIds: [rolloutId] });
    },

    async deleteRollouts(ids) {
      const checked = check("ids", schemas.ids, ids);
      return write((tx) => deleteRollouts(tx, checked), { rolloutIds: checked });
    },

    async appendSpans(spans) {
      const checked = acceptSpans(spans);
      return write((tx) => appendSpans(tx, checked), { rolloutIds: rolloutIdsOf(checked), spans: checked });
    },

    async reserveSequence(rolloutId) {
      check("id", schemas.id, rolloutId);
      return write((tx) => reserveSequence(tx, rolloutId), { rolloutIds: [rolloutId] });
    },

    listSpans: (rolloutId, query) => listStoredSpans(rolloutId, query).then(joinCalls),

    listStoredSpans,

    async putImages(rolloutId, images) {
      check("id", schemas.id, rolloutId);
      const checked = check("images", schemas.images, images);
      return write((tx) => putImages(tx, rolloutId, checked), { rolloutIds: [rolloutId] });
    },

    async getImages(hashes) {
      const checked = check("hashes", schemas.ids, hashes);
      return read((tx) => getImages(tx, checked));
    },

    async putResources(resources, options = {}) {
      const checked = accept("resources", schemas.resources, resources);
      const { id } = check("options", schemas.resourcesOptions, options);
      return write((tx) => putResources(tx, checked, id), { resourcesIds: listOf(id) });
    },

    async listResources(query = {}) {
      const checked = check("query", schemas.resourcesQuery, query);
      return read((tx) => listResources(tx, checked));
    },

    async updateWorker(id, stats) {
      check("id", schemas.id, id);
      const heartbeatStats = accept("statistics", schemas.stats, stats);
      return write((tx) => noteHeartbeat(tx, id, heartbeatStats), { workerIds: [id] });
    },

    listWorkers: () => read(({ tables }) => tables.listRecords("worker")),

    statistics: () => read(({ tables }) => tables.totals()),

    close() {
      const closed = transactions.close();
      watchdog.stop();
      wakeAll();
      return closed;
    },
  };
}

import { setImmediate as nextTurn } from "node:timers/promises";
import { AglError } from "@agl/types";
import { deadlineOf } from "./lifecycle.js";
import type { Awaitable, Entry, Scope, Storage, Tables } from "./storage.js";

/** A request that the lifecycle turns down. It is thrown before any write, so the transaction goes on. */
export class Refusal extends AglError {}

export const noSuchRollout = (id: string) =>
  new Refusal("AGL_NOT_FOUND", `Rollout ${id} not found. It was never enqueued in this store, or has been deleted.`);

const storeClosed = () => new AglError("AGL_UNAVAILABLE", "The store is closed. Create another to go on.");

/** One storage transaction. It notes what it changed, so that those who wait can be told once it has committed. */
export class Transaction {
  /** Taken after the lock, so that time never runs backwards between processes. */
  readonly now = Date.now() / 1000;
  readonly saved: Entry[] = [];
  readonly deleted: string[] = [];

  constructor(readonly tables: Tables) {}

  async find(id: string): Promise<Entry | undefined> {
    return (await this.tables.getEntries([id]))[0];
  }

  async require(id: string): Promise<Entry> {
    const entry = await this.find(id);
    if (!entry) throw noSuchRollout(id);
    return entry;
  }

  /** Those that exist, in the order asked for. */
  async findAll(ids: string[]): Promise<Entry[]> {
    if (ids.length === 0) return [];
    const entries = await this.tables.getEntries([...new Set(ids)]);
    const byId = new Map(entries.map((entry) => [entry.rollout.id, entry]));
    return ids.flatMap((id) => byId.get(id) ?? []);
  }

  async save(entry: Entry): Promise<void> {
    entry.deadline = deadlineOf(entry);
    await this.tables.putEntry(entry);
    this.saved.push(entry);
  }

  async delete(id: string): Promise<void> {
    await this.tables.deleteEntry(id);
    this.deleted.push(id);
  }
}

interface Job {
  access: "read" | "write";
  scope: Partial<Scope>;
  /** Does the work, and returns what answers its caller after the commit. */
  run(tx: Transaction): Promise<() => void>;
  reject(error: unknown): void;
}

function scopeOf(jobs: Job[]): Scope {
  return {
    rolloutIds: jobs.flatMap(({ scope }) => scope.rolloutIds ?? []),
    requestIds: jobs.flatMap(({ scope }) => scope.requestIds ?? []),
    spans: jobs.flatMap(({ scope }) => scope.spans ?? []),
    resourcesIds: jobs.flatMap(({ scope }) => scope.resourcesIds ?? []),
    workerIds: jobs.flatMap(({ scope }) => scope.workerIds ?? []),
  };
}

/**
 * Runs work in the order it came. All that arrives in one turn of the event loop shares a transaction, and so one
 * commit, which is most of what a small write costs. Nobody is answered before that commit.
 */
export class Transactions {
  #storage: Storage | undefined;
  #jobs: Job[] = [];
  #draining: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    private readonly open: () => Awaitable<Storage>,
    private readonly onCommit: (tx: Transaction) => void,
  ) {}

  run<T>(access: Job["access"], work: (tx: Transaction) => Awaitable<T>, scope: Job["scope"]): Promise<T> {
    if (this.#closed) return Promise.reject(storeClosed());
    return new Promise((resolve, reject) => {
      const run = async (tx: Transaction) => {
        try {
          const result = await work(tx);
          return () => resolve(result);
        } catch (error) {
          if (error instanceof Refusal) return () => reject(error);
          throw error;
        }
      };
      this.#jobs.push({ access, scope, run, reject });
      this.#draining ??= this.#drain();
    });
  }

  /** Finishes the work in hand first. */
  close(): Promise<void> {
    this.#closed ??= Promise.resolve(this.#draining).then(() => this.#storage?.close?.());
    return this.#closed;
  }

  async #drain(): Promise<void> {
    while (this.#jobs.length > 0) {
      await nextTurn();
      await this.#commit(this.#jobs.splice(0));
    }
    this.#draining = undefined;
  }

  async #commit(jobs: Job[]): Promise<void> {
    const access = jobs.some((job) => job.access === "write") ? "write" : "read";
    const work = async (tables: Tables) => {
      const tx = new Transaction(tables);
      const answers = [];
      for (const job of jobs) answers.push(await job.run(tx));
      return { tx, answers };
    };
    try {
      this.#storage ??= await this.open();
      const { tx, answers } = await this.#storage.transaction(work, access, scopeOf(jobs));
      for (const answer of answers) answer();
      this.onCommit(tx);
    } catch (error) {
      // A write that does not fit on the disk must not take its neighbours with it.
      if (jobs.length > 1 && AglError.is(error, "AGL_STORAGE")) for (const job of jobs) await this.#commit([job]);
      else for (const job of jobs) job.reject(error);
    }
  }
}

import type { Attempt, Image, ResourcesRecord, Rollout, RolloutQuery, Span, Worker } from "@agl/types";

export type Awaitable<T> = T | Promise<T>;

/** What a backend supplies. It keeps records and finds them again; every rule about them is in `createStore`. */
export interface Storage {
  /**
   * Runs `work` apart from every other writer, and keeps all of its writes or none. One store runs one transaction
   * at a time, and `work` fails only if a method of `tables` does: storage that cannot fail needs no rollback.
   * After a rollback, `work` may be run again.
   */
  transaction<T>(work: (tables: Tables) => Promise<T>, access: "read" | "write", scope: Scope): Promise<T>;
  /** For storage that processes share: calls back soon after another has written, until `close`. */
  watch?(onChange: () => void): void;
  close?(): Awaitable<void>;
}

/**
 * What a transaction's calls have named, for storage that locks rows or reads ahead. Any other may ignore it.
 * Apart from new entries, `work` changes only these and those that `firstQueued` and `firstDue` give it.
 * It also reads a record of `imageUses` before it changes that or its image, and must then be their only writer.
 */
export interface Scope {
  rolloutIds: string[];
  /** Claims, whose entries `claimedBy` will be asked for. */
  requestIds: string[];
  /** Every span that may be added. Their rollouts are in `rolloutIds`. */
  spans: Pick<Span, "rolloutId" | "attemptId" | "spanId">[];
  /** Resources that will be rewritten. */
  resourcesIds: string[];
  /** Only a hint: an attempt's end changes its worker too. */
  workerIds: string[];
}

/** Every value is plain JSON. Keep a copy of what is put, and hand out copies. */
export interface Tables {
  /** Those that exist, in any order. */
  getEntries(ids: string[]): Awaitable<Entry[]>;
  /** Adds or replaces. */
  putEntry(entry: Entry): Awaitable<void>;
  /** With its spans and its sequence number. */
  deleteEntry(id: string): Awaitable<void>;
  /** The ids of the matching rollouts, in the order in which they were first put. */
  findIds(query: RolloutQuery): Awaitable<string[]>;
  count(query: Omit<RolloutQuery, "limit" | "offset">): Awaitable<number>;
  /** Entries with a `ticket`, by highest priority and then lowest ticket. */
  firstQueued(limit: number, queue?: string): Awaitable<Entry[]>;
  /** Entries with a `deadline`, earliest first. */
  firstDue(limit: number): Awaitable<Entry[]>;
  claimedBy(requestId: string): Awaitable<Entry[]>;

  /** 0 until it is set, and undefined if there is no such entry. */
  getSequence(rolloutId: string): Awaitable<number | undefined>;
  setSequence(rolloutId: string, last: number): Awaitable<void>;
  /** False, and nothing is written, if a span has the same `rolloutId`, `attemptId` and `spanId`. */
  addSpan(span: Span): Awaitable<boolean>;
  /** In the order added. */
  getSpans(rolloutId: string): Awaitable<Span[]>;

  getRecord<Kind extends keyof Records>(kind: Kind, id: string): Awaitable<Records[Kind] | undefined>;
  putRecord<Kind extends keyof Records>(kind: Kind, id: string, record: Records[Kind]): Awaitable<void>;
  /** Without this, a record is emptied by putting null, and its id stays behind. */
  deleteRecord?(kind: keyof Records, id: string): Awaitable<void>;
  /** In the order in which they were first put. */
  listRecords<Kind extends keyof Records>(kind: Kind): Awaitable<Records[Kind][]>;

  totals(): Awaitable<{ attempts: number; spans: number }>;
}

/** A rollout with its attempts, and the fields by which a backend finds it. */
export interface Entry {
  rollout: Omit<Rollout, "attempt">;
  /** Oldest first. */
  attempts: Attempt[];
  /** Its place in the queue, while it waits there. */
  ticket: number | null;
  /** When its running attempt is given up on, in Unix seconds. */
  deadline: number | null;
  /** The claim that began the latest attempt, with this rollout's position in that claim's answer. */
  claim: { requestId: string | null; index: number; leaseMs: number | null } | null;
  /** The hashes of the images that its task and its calls show. */
  images?: string[];
}

export interface Records {
  resources: ResourcesRecord;
  worker: Worker;
  setting: string;
  /** By its hash, as is the count of the rollouts that show it. */
  image: Image | null;
  imageUses: number | null;
}

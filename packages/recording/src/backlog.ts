import { AglError, failureOf, type Logger } from "@agl/types";
import { untilAborted } from "@agl/utils/internal";

/** How long a user's call waits for the store. */
const PATIENCE_MS = 1000;
/** How long feedback, a deletion or a shutdown does. */
const DEADLINE_MS = 10_000;
/** Characters of the calls that may wait in memory for a store that has stalled. */
const MAX_SIZE = 64_000_000;
const WARN_EVERY_MS = 60_000;

/** Stands between users and a store that may fail or stall. Neither fails their calls, and every loss is counted. */
export class Backlog {
  lost = 0;
  readonly #writes = new Set<Promise<void>>();
  #size = 0;
  /** How much work has outlasted a call's patience, and is still not done. */
  #overdue = 0;
  #warnedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly log: Logger) {}

  /** Resolves once the call is written or lost. */
  async add(size: number, write: () => Promise<void>): Promise<void> {
    if (this.#size >= MAX_SIZE) return this.#lose("The store is too far behind.");
    const written = write().catch((error) => {
      if (this.#writes.has(written)) this.#lose(failureOf(error).message);
    });
    this.#writes.add(written);
    this.#size += size;
    await written;
    this.#writes.delete(written);
    this.#size -= size;
  }

  get isBehind(): boolean {
    return this.#overdue > 0;
  }

  /** For what a call can do without: undefined if it fails or is slow. No call waits for a store that is behind. */
  async optional<T>(work: Promise<T>): Promise<T | undefined> {
    const result = work.catch(() => undefined);
    if (this.isBehind) return within(0, result).catch(() => undefined);
    return within(PATIENCE_MS, result).catch(() => {
      this.#overdue++;
      void result.then(() => this.#overdue--);
      return undefined;
    });
  }

  /** For what must not be acknowledged unless it is stored. Its caller learns whether to try again. */
  required<T>(work: () => Promise<T>): Promise<T> {
    return within(DEADLINE_MS, work()).catch((cause) => {
      if (AglError.is(cause, "AGL_NOT_FOUND") || AglError.is(cause, "AGL_INVALID_INPUT")) throw cause;
      const problem = `The recording's store failed: ${failureOf(cause).message}`;
      throw new AglError("AGL_UNAVAILABLE", `${problem} Send the request again, which is harmless.`, { cause });
    });
  }

  async close(): Promise<void> {
    await within(DEADLINE_MS, Promise.all(this.#writes)).catch(() => {
      this.lost += this.#writes.size;
      this.#writes.clear();
    });
    if (this.lost > 0) this.log.warn(`In all, ${this.#losses()}.`);
  }

  #lose(reason: string): void {
    this.lost++;
    if (performance.now() - this.#warnedAt < WARN_EVERY_MS) return;
    this.#warnedAt = performance.now();
    this.log.warn(`So far, ${this.#losses()}. ${reason}`);
  }

  #losses(): string {
    return `${this.lost} ${this.lost === 1 ? "call was" : "calls were"} answered and not recorded`;
  }
}

function within<T>(ms: number, work: Promise<T>): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new AglError("AGL_TIMEOUT", `It took over ${ms / 1000} s.`)), ms);
  return untilAborted(work, late.signal).finally(() => clearTimeout(timer));
}

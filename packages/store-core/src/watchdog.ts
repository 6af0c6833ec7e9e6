import { MAX_DELAY_MS } from "./waiters.js";

const RETRY_SECONDS = 1;

/** One timer, set for the earliest deadline in the store. It never keeps the process alive. */
export class Watchdog {
  #timer: NodeJS.Timeout | undefined;
  #setFor = Number.POSITIVE_INFINITY;
  #stopped = false;

  /** `sweep` ends what is overdue, and returns the next deadline. */
  constructor(private readonly sweep: () => Promise<number | null>) {}

  /** Sweeps just after `deadline`, unless a sweep will come sooner. */
  expect(deadline: number | null): void {
    if (this.#stopped || deadline === null || deadline >= this.#setFor) return;
    clearTimeout(this.#timer);
    this.#setFor = deadline;
    const delay = Math.min(Math.max(deadline * 1000 - Date.now(), 0) + 1, MAX_DELAY_MS);
    this.#timer = setTimeout(() => this.#fire(), delay).unref();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #fire(): Promise<void> {
    this.#setFor = Number.POSITIVE_INFINITY;
    // Storage that fails here fails for the store's callers too, and they report it.
    this.expect(await this.sweep().catch(() => Date.now() / 1000 + RETRY_SECONDS));
  }
}

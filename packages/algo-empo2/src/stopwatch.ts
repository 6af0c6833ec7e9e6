/** Adds up the time during which any of its work is under way, so that work which overlaps counts once. */
export class Stopwatch {
  #running = 0;
  #since = 0;
  #totalMs = 0;

  async time<T>(work: () => Promise<T>): Promise<T> {
    if (this.#running++ === 0) this.#since = performance.now();
    try {
      return await work();
    } finally {
      if (--this.#running === 0) this.#totalMs += performance.now() - this.#since;
    }
  }

  /** Seconds since the last lap. */
  lap(): number {
    const seconds = this.#totalMs / 1000;
    this.#totalMs = 0;
    return seconds;
  }
}

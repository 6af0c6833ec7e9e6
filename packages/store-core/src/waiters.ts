import { setMaxListeners } from "node:events";
import type { Abortable } from "@agl/types";

/** `setTimeout` fires at once when given more than this. */
export const MAX_DELAY_MS = 2 ** 31 - 1;

interface LongPoll<T> extends Abortable {
  topics: string[];
  waitMs: number;
  /** Whether news on this topic is worth another look. */
  wakesOn(topic: string): boolean;
  look(): Promise<{ done: boolean; value: T }>;
}

interface Waiter {
  wakesOn(topic: string): boolean;
  wake(): void;
}

/** Long polls. Each sleeps until there is news on one of its topics, so an idle one costs nothing. */
export class Waiters {
  readonly #byTopic = new Map<string, Set<Waiter>>();

  get topics(): string[] {
    return [...this.#byTopic.keys()];
  }

  /** The value of the first look that is done, or of one last look when time is up. */
  async poll<T>({ topics, waitMs, signal, wakesOn, look }: LongPoll<T>): Promise<T> {
    signal?.throwIfAborted();
    if (waitMs <= 0) return (await look()).value;

    let timeIsUp = false;
    let wake = () => {};
    const waiter: Waiter = { wakesOn, wake: () => wake() };
    const timer = setTimeout(
      () => {
        timeIsUp = true;
        wake();
      },
      Math.min(waitMs, MAX_DELAY_MS),
    );
    // Hundreds of polls may share one signal, and Node warns past ten listeners.
    if (signal) setMaxListeners(0, signal);
    signal?.addEventListener("abort", waiter.wake);
    for (const topic of topics) this.#byTopic.set(topic, (this.#byTopic.get(topic) ?? new Set()).add(waiter));
    try {
      for (;;) {
        // Made before the look, so that news which comes during it is not missed.
        const woken = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const { done, value } = await look();
        if (done || timeIsUp) return value;
        await woken;
        signal?.throwIfAborted();
      }
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", waiter.wake);
      for (const topic of topics) {
        const waiters = this.#byTopic.get(topic);
        waiters?.delete(waiter);
        if (waiters?.size === 0) this.#byTopic.delete(topic);
      }
    }
  }

  notify(topic: string): void {
    for (const waiter of this.#byTopic.get(topic) ?? []) if (waiter.wakesOn(topic)) waiter.wake();
  }

  wakeAll(): void {
    for (const waiters of this.#byTopic.values()) for (const waiter of waiters) waiter.wake();
  }
}

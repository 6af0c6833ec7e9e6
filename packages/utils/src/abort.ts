import { setTimeout } from "node:timers/promises";

/** Settles as `work` does, or rejects once `signal` aborts, so that code which ignores its signal holds nothing up. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Waits for `ms`, or less if `signal` aborts first. Resolves to whether to carry on. */
export async function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  await setTimeout(ms, undefined, { signal }).catch(() => {});
  return !signal.aborted;
}

import { AsyncLocalStorage } from "node:async_hooks";

// An error thrown from an agent's timer or event listener passes every `catch`, and would end the whole process.

const owner = new AsyncLocalStorage<(error: unknown) => void>();

/** Settles as `work` does, or rejects when `claimStray` is given an error from one of its callbacks. */
export function catchingStrays<T>(work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => owner.run(reject, work).then(resolve, reject));
}

/** For a handler of `uncaughtException`: fails the rollout that the error came from. False if it came from none. */
export function claimStray(error: unknown): boolean {
  const fail = owner.getStore();
  fail?.(error);
  return fail !== undefined;
}

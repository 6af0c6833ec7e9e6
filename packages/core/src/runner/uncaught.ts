import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { untilAborted } from "@agl/utils/internal";

// An agent shares the process. An error thrown from its timer or event listener passes every `catch`, and would end
// the whole run, as would its `process.exit`. Both are traced to the rollout that they came from, and fail only that.

const owner = new AsyncLocalStorage<(error: unknown) => void>();

/**
 * Settles as `work` does, unless `signal` aborts or `claimUncaught` is given an error from one of its callbacks. Then it
 * rejects at once and aborts the signal that `work` was given, whose listeners count among those callbacks too.
 */
export function supervise<T>(work: (signal: AbortSignal) => Promise<T>, signal: AbortSignal): Promise<T> {
  const own = new AbortController();
  setMaxListeners(0, own.signal); // SDKs add a listener for each call.
  const fail = (error: unknown): void => owner.run(fail, () => own.abort(error));
  if (signal.aborted) fail(signal.reason);
  signal.addEventListener("abort", () => fail(signal.reason));
  return untilAborted(owner.run(fail, work, own.signal), own.signal);
}

/** For a handler of `uncaughtException`: fails the rollout that the error came from. False if it came from none. */
export function claimUncaught(error: unknown): boolean {
  const fail = owner.getStore();
  fail?.(error);
  return fail !== undefined;
}

let runners = 0;
let realExit = process.exit;

/** Until the returned function is called, `process.exit` in an agent fails its rollout. Elsewhere it works as ever. */
export function confineExit(): () => void {
  if (runners++ === 0) {
    const exit = process.exit;
    realExit = exit;
    process.exit = (...code) => {
      const error = new Error(`The agent called process.exit(${code[0] ?? ""}). Return its reward, or throw.`);
      if (claimUncaught(error)) throw error;
      return exit.apply(process, code);
    };
  }
  return () => {
    if (--runners === 0) process.exit = realExit;
  };
}

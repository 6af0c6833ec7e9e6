import { MessageChannel } from "node:worker_threads";
import { AglError } from "@agl/types";
import pLimit from "p-limit";
import { Piscina } from "piscina";
import type { Answer, Jobs } from "./worker.js";

/** Quick queries take turns in two lanes. A slow one gives up its lane, and the next in line gets another thread. */
const lanes = pLimit(2);
const SLOW_MS = 100;
const MAX_THREADS = 16;

let pool: Piscina | undefined;

const createPool = () =>
  new Piscina({
    // This path leads to the built file from src/ and from dist/ alike.
    filename: new URL("../dist/worker.js", import.meta.url).href,
    execArgv: [],
    minThreads: 1,
    maxThreads: MAX_THREADS,
    idleTimeout: 60_000,
  });

/**
 * Does a job off the main thread, and gives null if it runs out of time. The thread is then ended, since SQLite's own
 * interrupt cannot stop a single long call of a function.
 */
export async function inThread<Name extends keyof Jobs>(
  name: Name,
  input: Jobs[Name]["input"],
  { timeoutSeconds, signal }: { timeoutSeconds: number; signal?: AbortSignal },
): Promise<Jobs[Name]["result"] | null> {
  const leaveLane = await new Promise<() => void>((enter) => lanes(() => new Promise<void>((leave) => enter(leave))));
  const { port1, port2: clock } = new MessageChannel();
  const stop = new AbortController();
  const abort = () => stop.abort();
  let timers: NodeJS.Timeout[] = [];
  port1.on("message", () => {
    timers.forEach(clearTimeout);
    timers = [setTimeout(leaveLane, SLOW_MS), setTimeout(abort, timeoutSeconds * 1000)];
  });
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    pool ??= createPool();
    const options = { name, signal: stop.signal, transferList: [clock] };
    const answer: Answer<Jobs[Name]["result"]> = await pool.run({ input, clock }, options);
    if ("result" in answer) return answer.result;
    throw new AglError(answer.failure.code as AglError["code"], answer.failure.message);
  } catch (error) {
    signal?.throwIfAborted();
    if (stop.signal.aborted) return null;
    throw error;
  } finally {
    signal?.removeEventListener("abort", abort);
    port1.removeAllListeners("message").close();
    timers.forEach(clearTimeout);
    leaveLane();
  }
}

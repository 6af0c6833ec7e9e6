import pLimit from "p-limit";
import { z } from "zod";

/** Somewhere to run a model's code. */
export interface Executor {
  /** As the model is told it, such as "Python". */
  readonly language: string;
  /**
   * What each snippet printed, in the order given. Snippets share no state. One that throws or runs out of time gives
   * text that says so, and only a fault of the executor itself, or the signal, rejects.
   */
  execute(codes: readonly string[], options?: { signal?: AbortSignal }): Promise<string[]>;
}

export const limitFields = {
  timeoutSeconds: z.number().positive().max(3000).default(10).describe("For each snippet."),
  maxConcurrent: z.int().min(1).default(5).describe("Snippets at once, over all rollouts."),
};

/** The most that is kept of what a snippet prints. */
export const MAX_PRINTED = 65_536;

/** One snippet's run. Its clock waits for `start`, so that the time taken to find it a sandbox is not counted. */
export interface Run {
  readonly code: string;
  /** Aborts when time is up or the caller gives up. The snippet must then be stopped. */
  readonly signal: AbortSignal;
  start(): void;
  print(text: string): void;
}

/** Runs a snippet, and gives the error that it ended with, if it did not print that itself. */
type Sandbox = (run: Run) => Promise<string | undefined>;

type Limits = z.output<z.ZodObject<typeof limitFields>>;

/** Gives a sandbox the order, limits and output that all executors share. */
export function createExecutor(language: string, limits: Limits, sandbox: Sandbox): Executor {
  const limit = pLimit(limits.maxConcurrent);
  return {
    language,
    async execute(codes, { signal } = {}) {
      const results = codes.map((code) => limit(() => runOne(code, sandbox, limits.timeoutSeconds, signal)));
      // No snippet outlives the call, even when another fails.
      await Promise.allSettled(results);
      return Promise.all(results);
    },
  };
}

async function runOne(code: string, sandbox: Sandbox, timeoutSeconds: number, signal?: AbortSignal): Promise<string> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const abort = () => stop.abort();
  let timer: NodeJS.Timeout | undefined;
  let printed = "";
  let problem: string | undefined;
  signal?.addEventListener("abort", abort);
  try {
    problem = await sandbox({
      code,
      signal: stop.signal,
      start() {
        timer = setTimeout(abort, timeoutSeconds * 1000);
      },
      print(text) {
        printed += text.slice(0, MAX_PRINTED - printed.length);
      },
    });
  } catch (error) {
    signal?.throwIfAborted();
    if (!stop.signal.aborted) throw error;
    problem = `TimeoutError: the code ran for more than ${timeoutSeconds} s`;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
  return [printed.trimEnd(), problem?.slice(0, MAX_PRINTED)].filter(Boolean).join("\n");
}

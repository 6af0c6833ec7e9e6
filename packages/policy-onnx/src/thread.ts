import { Worker } from "node:worker_threads";
import { type DeviceName, disableTelemetry } from "@agl/gpu-core";
import { cancelled, closed } from "@agl/policy-core";
import { AglError, type ErrorCode, type Failure } from "@agl/types";
import type { Engine, EngineOptions } from "./engine/engine.js";

type Methods = Engine & {
  probe(device: DeviceName | "auto"): Promise<DeviceName>;
  open(options: EngineOptions): Promise<void>;
};

export interface Call {
  id: number;
  method: keyof Methods;
  argument: unknown;
  /** Whether the caller wants each token as it is sampled. */
  streams: boolean;
}

export type Answer = { id: number } & ({ result: unknown } | { failure: Failure } | { token: number });

interface Waiting {
  resolve(result: never): void;
  reject(error: AglError): void;
  onToken?(token: number): void;
}

/** Longer than one run of a program takes. */
const EXIT_WAIT_MS = 5000;

/** The engine in a worker thread, where it can block without holding up HTTP or heartbeats. */
export class EngineThread {
  /** The worker sets this to 1 as it ends. */
  readonly #left = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker = startWorker(this.#left);
  readonly #calls = new Map<number, Waiting>();
  readonly #exited = new Promise((resolve) => this.#worker.once("exit", resolve));
  #nextId = 0;
  #ended: AglError | undefined;

  constructor() {
    // A process that exits terminates its threads, so it first waits for this one to end itself.
    const leave = () => {
      this.#worker.postMessage("exit");
      Atomics.wait(this.#left, 0, 0, EXIT_WAIT_MS);
    };
    process.once("exit", leave);
    this.#worker.once("exit", (code) => {
      process.off("exit", leave);
      this.#end(stopped(new Error(`exit code ${code}`)));
    });
    this.#worker.on("message", (answer: Answer) => {
      const call = this.#calls.get(answer.id);
      if ("token" in answer) return call?.onToken?.(answer.token);
      this.#calls.delete(answer.id);
      // An idle policy does not keep the process alive.
      if (this.#calls.size === 0 && !this.#ended) this.#worker.unref();
      if ("result" in answer) call?.resolve(answer.result as never);
      else call?.reject(new AglError(answer.failure.code as ErrorCode, answer.failure.message));
    });
    this.#worker.on("error", (cause) => this.#end(stopped(cause)));
  }

  /** After an abort, this rejects once the engine has let go of the work. */
  async call<Method extends keyof Methods>(
    method: Method,
    argument: Parameters<Methods[Method]>[0],
    signal?: AbortSignal,
    onToken?: Waiting["onToken"],
  ): Promise<Awaited<ReturnType<Methods[Method]>>> {
    if (this.#ended) throw this.#ended;
    if (signal?.aborted) throw cancelled(signal);
    const id = this.#nextId++;
    this.#worker.postMessage({ id, method, argument, streams: Boolean(onToken) } satisfies Call);
    this.#worker.ref();
    const abort = () => this.#worker.postMessage({ abort: id });
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise<never>((resolve, reject) => this.#calls.set(id, { resolve, reject, onToken }));
    } catch (error) {
      throw signal?.aborted ? cancelled(signal) : error;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  async close(): Promise<void> {
    this.#end(closed());
    // To terminate the thread in the middle of a native call would abort the whole process, so it ends itself.
    this.#worker.postMessage("exit");
    this.#worker.ref();
    await this.#exited;
  }

  #end(reason: AglError): void {
    this.#ended ??= reason;
    for (const { reject } of this.#calls.values()) reject(reason);
    this.#calls.clear();
  }
}

function stopped(cause: Error): AglError {
  const problem = `The engine's thread stopped (${cause.message}).`;
  return new AglError("AGL_UNAVAILABLE", `${problem} Resume from the last checkpoint.`, { cause });
}

function startWorker(workerData: Int32Array): Worker {
  disableTelemetry();
  // This path leads to the built file from src/ and from dist/ alike.
  return new Worker(new URL("../dist/worker.js", import.meta.url), { execArgv: [], workerData });
}

import { Worker } from "node:worker_threads";
import { type Device, disableTelemetry } from "@agl/gpu-core/internal";
import { cancelled, closed } from "@agl/policy-core/internal";
import { AglError, type ErrorCode, type Failure } from "@agl/types";
import { createBirpc } from "birpc";
import type { DeviceOptions, Opened } from "./engine/devices.js";
import type { DeviceEngine, EngineOptions } from "./engine/engine.js";

export interface Methods extends DeviceEngine {
  chooseDevice(
    options: DeviceOptions,
  ): Promise<Pick<Device, "name" | "description" | "widensWeights"> & Pick<Opened, "fallback">>;
  open(options: EngineOptions): Promise<void>;
}

export interface RemoteEngine {
  /** One of the worker's methods. After an abort, it rejects once the engine has let go of the work. */
  method<Name extends keyof Methods>(name: Name): Methods[Name];
  close(): Promise<void>;
}

/** A signal or a function cannot cross to a thread, so the worker makes one that stands for it. */
type Argument = "signal" | "callback" | { value: unknown };

export interface EngineSide {
  /** An error would lose its code on the way, so it comes back as a value. */
  run(
    id: number,
    engine: number,
    method: keyof Methods,
    args: Argument[],
  ): Promise<{ result: unknown } | { failure: Failure }>;
  abort(id: number): void;
}

export interface CallerSide {
  callBack(id: number, value: unknown): unknown;
}

/** Longer than one operation of a device takes. */
const EXIT_WAIT_MS = 5000;

/** A worker thread, where engines can block without holding up HTTP or heartbeats. They share one model and device. */
export class EngineThread {
  /** The worker sets this to 1 as it ends. */
  readonly #left = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker = startWorker(this.#left);
  readonly #exited = new Promise((resolve) => this.#worker.once("exit", resolve));
  /** The callback of each call that is running. */
  readonly #calls = new Map<number, (value: unknown) => unknown>();
  readonly #remote = createBirpc<EngineSide, CallerSide>(
    { callBack: (id, value) => this.#calls.get(id)?.(value) },
    {
      post: (message) => this.#worker.postMessage(message),
      on: (receive) => this.#worker.on("message", receive),
      eventNames: ["abort"],
      timeout: -1,
    },
  );
  readonly #engines = new Set<number>();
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
    this.#worker.on("error", (cause) => this.#end(stopped(cause)));
  }

  get isOpen(): boolean {
    return !this.#ended;
  }

  /** A place for one more engine. The thread ends when the last is closed. */
  join(): RemoteEngine {
    const engine = this.#nextId++;
    this.#engines.add(engine);
    const call = async (name: keyof Methods, args: unknown[]) => {
      const result = this.#engines.has(engine) && (await this.#call(engine, name, args));
      if (this.#engines.has(engine)) return result;
      throw closed();
    };
    return {
      method: <Name extends keyof Methods>(name: Name) => ((...args: unknown[]) => call(name, args)) as Methods[Name],
      close: async () => {
        this.#engines.delete(engine);
        await (this.#engines.size > 0 ? this.#call(engine, "close", []).catch(() => {}) : this.#close());
      },
    };
  }

  async #close(): Promise<void> {
    this.#end(closed());
    // To terminate the thread in the middle of a native call would abort the whole process, so it ends itself.
    this.#worker.postMessage("exit");
    this.#worker.ref();
    await this.#exited;
  }

  async #call(engine: number, method: keyof Methods, args: unknown[]): Promise<unknown> {
    const signal = args.find((arg) => arg instanceof AbortSignal);
    const callback = args.find((arg) => typeof arg === "function");
    if (this.#ended) throw this.#ended;
    if (signal?.aborted) throw cancelled(signal);
    const id = this.#nextId++;
    // What the callback throws is the caller's own error, and reaches it as it was.
    let thrown: { error: unknown } | undefined;
    this.#calls.set(id, (value) => {
      try {
        return callback?.(value);
      } catch (error) {
        thrown ??= { error };
        throw new Error("The caller's function failed.");
      }
    });
    this.#worker.ref();
    const abort = () => void this.#remote.abort(id).catch(() => {});
    signal?.addEventListener("abort", abort);
    try {
      const sent = args.map((value) =>
        !value ? { value } : value === signal ? "signal" : value === callback ? "callback" : { value },
      );
      const answer = await this.#remote.run(id, engine, method, sent);
      if (thrown) throw thrown.error;
      if ("result" in answer) return answer.result;
      throw new AglError(answer.failure.code as ErrorCode, answer.failure.message);
    } catch (error) {
      throw signal?.aborted ? cancelled(signal) : (this.#ended ?? error);
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#calls.delete(id);
      // An idle policy does not keep the process alive.
      if (this.#calls.size === 0 && !this.#ended) this.#worker.unref();
    }
  }

  #end(reason: AglError): void {
    this.#ended ??= reason;
    this.#remote.$close();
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

import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { otelTracer } from "@agl/tracer-otel";
import { type Abortable, type Agent, AglError, failureOf, parseOptions, type Store, type Tracer } from "@agl/types";
import { pause } from "@agl/utils/internal";
import { z } from "zod";
import { aFunction, having, hooksSchema, loggerSchema } from "../config.js";
import { type AttemptOptions, type Claimed, runAttempt } from "./attempt.js";
import { confineExit } from "./uncaught.js";

const POLL_MS = 20_000;
const WORKER_BEAT_MS = 10_000;
const TICK_MS = 500;
/** So several can be lost in a row. */
const BEATS_A_LEASE = 6;

interface Active {
  rollout: Claimed;
  stop: AbortController;
  done: Promise<void>;
  renewedAt: number;
}

const runnerSchema = z.strictObject({
  agent: aFunction<Agent<unknown>>(),
  store: having<Store>("claim", "a store, such as httpStore(url)"),
  concurrency: z.int().min(1).default(64).describe("Rollouts at once."),
  queue: z.string().optional().describe("A run's id, to serve that run alone."),
  leaseSeconds: z.number().positive().nullable().default(30).describe("How long silence lasts before it means death."),
  workerId: z.string().default(() => `${hostname()}-${process.pid}-${randomUUID().slice(0, 4)}`),
  tracer: having<Tracer>("run", "a tracer, such as otelTracer()").optional(),
  hooks: hooksSchema,
  logger: loggerSchema,
  quiet: z.boolean().default(false).describe("Logs how each rollout ended at the `debug` level."),
  root: z.string().default(() => process.cwd()),
});
export type RunnerOptions<Task> = Omit<z.input<typeof runnerSchema>, "agent"> & { agent: Agent<Task> };

/** Claims rollouts from a store and runs an agent on them. */
export class Runner<Task = unknown> {
  readonly tracer: Tracer;
  readonly #config: z.output<typeof runnerSchema> & AttemptOptions;
  readonly #active = new Map<string, Active>();
  #onFreeSlot = () => {};

  constructor(options: RunnerOptions<Task>) {
    const config = parseOptions("new Runner()", runnerSchema, options);
    this.tracer = config.tracer ?? otelTracer({ log: config.logger });
    this.#config = { ...config, tracer: this.tracer };
  }

  /** Works until `signal` aborts. Once it has reached the store, it outlasts any outage of it. */
  async run({ signal }: Abortable = {}): Promise<void> {
    const ending = new AbortController();
    const running = signal ? AbortSignal.any([signal, ending.signal]) : ending.signal;
    setMaxListeners(0, running);
    running.addEventListener("abort", () => {
      for (const { stop } of this.#active.values()) stop.abort(new AglError("AGL_CANCELLED", "The runner stopped."));
    });

    await this.#config.store.updateWorker(this.#config.workerId);
    const heartbeats = this.#sendHeartbeats(running);
    const release = confineExit();
    try {
      await this.#claimWork(running);
    } finally {
      ending.abort();
      await Promise.all([heartbeats, ...[...this.#active.values()].map(({ done }) => done)]).finally(release);
    }
  }

  async #claimWork(signal: AbortSignal): Promise<void> {
    const { store, concurrency, workerId, queue, leaseSeconds, logger } = this.#config;
    const leaseMs = leaseSeconds === null ? undefined : leaseSeconds * 1000;
    while (!signal.aborted) {
      const limit = concurrency - this.#active.size;
      if (limit === 0) {
        await new Promise<void>((resolve) => {
          this.#onFreeSlot = resolve;
        });
        continue;
      }
      try {
        const claimed = await store.claim({ workerId, queue, limit, leaseMs, waitMs: POLL_MS, signal });
        for (const rollout of claimed) this.#start(rollout as Claimed, signal);
      } catch (error) {
        if (signal.aborted) return;
        if (!AglError.is(error, "AGL_UNAVAILABLE")) throw error;
        logger.warn(`${error.message} The runner keeps trying.`);
        await pause(1000, signal);
      }
    }
  }

  #start(rollout: Claimed, signal: AbortSignal): void {
    const { attemptId } = rollout.attempt;
    const stop = new AbortController();
    if (signal.aborted) stop.abort(signal.reason);
    const done = runAttempt(this.#config, rollout, stop.signal)
      .catch((error) => {
        // A rollout that was deleted as it ran has nothing left to end.
        if (AglError.is(error, "AGL_NOT_FOUND")) return;
        this.#config.logger.warn(`Could not end rollout ${rollout.id}: ${failureOf(error).message}`);
      })
      .finally(() => {
        this.#active.delete(attemptId);
        this.#onFreeSlot();
      });
    this.#active.set(attemptId, { rollout, stop, done, renewedAt: performance.now() });
  }

  async #sendHeartbeats(signal: AbortSignal): Promise<void> {
    const { store, workerId, leaseSeconds, logger } = this.#config;
    const tick = Math.min(TICK_MS, ((leaseSeconds ?? Infinity) * 1000) / BEATS_A_LEASE);
    let workerBeat = performance.now();
    while (await pause(tick, signal)) {
      try {
        if ([...this.#active.values()].some((active) => this.#isDue(active))) await this.#renew();
        if (performance.now() - workerBeat < WORKER_BEAT_MS) continue;
        workerBeat = performance.now();
        await store.updateWorker(workerId, { active: this.#active.size, memoryBytes: process.memoryUsage.rss() });
      } catch (error) {
        logger.debug(`A heartbeat failed: ${failureOf(error).message}`);
      }
    }
  }

  /** A runner with no lease is beside its store, where a beat at every tick costs nothing and stops agents sooner. */
  #isDue({ rollout, renewedAt }: Active): boolean {
    const seconds = Math.min(this.#config.leaseSeconds ?? 0, rollout.config.unresponsiveSeconds ?? Infinity);
    return performance.now() - renewedAt >= (seconds * 1000) / BEATS_A_LEASE;
  }

  /** Renews every lease in one write, and aborts the attempts that the store has ended. */
  async #renew(): Promise<void> {
    const [all, now] = [[...this.#active.values()], performance.now()];
    const refs = all.map(({ rollout }) => ({ rolloutId: rollout.id, attemptId: rollout.attempt.attemptId }));
    const { ended } = await this.#config.store.heartbeat(refs);
    for (const active of all) active.renewedAt = now;
    for (const { attemptId } of ended) {
      this.#active.get(attemptId)?.stop.abort(new AglError("AGL_CANCELLED", "It timed out or was cancelled."));
    }
  }
}

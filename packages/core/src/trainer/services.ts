import { setMaxListeners } from "node:events";
import { startGateway } from "@agl/gateway";
import { findCheckpoint } from "@agl/runs";
import type { Checkpoint } from "@agl/runs/internal";
import { memoryStore } from "@agl/store-memory";
import {
  AglError,
  type AlgorithmContext,
  type OpenOptions,
  type Policy,
  type RolloutResult,
  type Store,
} from "@agl/types";
import { untilAborted } from "@agl/utils/internal";
import type { Settings } from "../config.js";
import { Runner } from "../runner/runner.js";
import { Gate } from "./gate.js";
import { Monitor } from "./monitor.js";
import { Rollouts } from "./rollouts.js";

type Rewrite = Parameters<AlgorithmContext["intercept"]>[0];

/** The running parts that turn a task into a scored rollout. */
export interface Services {
  runId: string;
  settings: Settings;
  root: string;
  store: Store;
  /** Behind the gate. */
  policy: Policy | null;
  /** The one that the policy was restored from. */
  checkpoint: Checkpoint | null;
  gate: Gate;
  rollouts: Rollouts;
  monitor: Monitor;
  rewrites: Set<Rewrite>;
  /** Aborts when the user stops the run, or any part of it breaks. */
  signal: AbortSignal;
}

interface ServiceOptions {
  runId: string;
  settings: Settings;
  root: string;
  signal?: AbortSignal;
  /** Loads the weights to serve, if they are not the policy's own. */
  restore(policy: Policy | null): Promise<Checkpoint | null>;
  /** Whether the store may hold rollouts of an earlier process of this run. */
  resuming: boolean;
  onResult?(result: RolloutResult): void;
}

/** Starts policy, gateway, runner and watchdog, runs `work`, and stops them all. A crash in any one stops the rest. */
export async function withServices<T>(options: ServiceOptions, work: (services: Services) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  // An agent may change the working directory, and the caller's paths start from this one.
  const cwd = process.cwd();
  const cleanups: (() => unknown)[] = [() => process.cwd() === cwd || process.chdir(cwd)];
  try {
    return await work(await start({ ...options, signal }, (error) => stop.abort(error), cleanups));
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    stop.abort(new AglError("AGL_CANCELLED", "The run has ended."));
    for (const cleanup of cleanups.reverse()) {
      await (async () => cleanup())().catch((error) => options.settings.logger.debug(`While stopping: ${error}`));
    }
  }
}

async function start(
  { runId, settings, root, signal, restore, resuming, onResult }: ServiceOptions & { signal: AbortSignal },
  fail: (error: unknown) => void,
  cleanups: (() => unknown)[],
): Promise<Services> {
  const { agent, logger: log, seed, concurrency, tracer, hooks } = settings;
  const monitor = new Monitor(settings);
  const gate = new Gate();
  const rewrites = new Set<Rewrite>();
  const inBackground = (task: Promise<void>) => {
    const settled = task.catch(fail);
    cleanups.push(() => settled);
  };

  signal.throwIfAborted();
  monitor.emit({ type: "phase", phase: "loading" });
  const onDownload: OpenOptions["onDownload"] = (progress) => monitor.emit({ type: "download", ...progress });
  const policy = (await settings.policy?.open({ seed, log, root, signal, findCheckpoint, onDownload })) ?? null;
  cleanups.push(() => policy?.close());
  const checkpoint = await restore(policy);
  const version = () => policy?.version ?? 0;

  const store = settings.store ?? memoryStore();
  if (!settings.store) cleanups.push(() => store.close());
  const rollouts = new Rollouts({ runId, store, settings, signal, monitor, version, onResult });
  if (resuming) await untilAborted(rollouts.resume(checkpoint?.state.step ?? 0), signal);

  // These faults would otherwise pass for one agent's failure, again and again.
  const failOn = (code: string) => (error: unknown) => AglError.is(error) && error.code === code && fail(error);
  const watchedStore = reportingErrors(store, failOn("AGL_STORAGE"));
  const model = policy ? gate.forAgents(policy, failOn("AGL_UNAVAILABLE")) : settings.llm;
  const gateway = model
    ? await startGateway({
        ...settings.gateway,
        store: watchedStore,
        model,
        temperature: settings.valTemperature,
        log,
        async intercept(request, rollout) {
          let chat = request;
          for (const rewrite of rewrites) chat = await rewrite(chat, rollout);
          return chat;
        },
        onCall(call, rollout) {
          rollouts.noteCall(call, rollout);
          monitor.progressed();
        },
      })
    : null;
  cleanups.push(() => gateway?.close());

  rollouts.gateway = gateway;
  cleanups.push(() => rollouts.abandon());
  if (agent && concurrency > 0) {
    // This runner lives as long as the run, so it needs no lease. The monitor sums up its failures.
    const shared = { queue: runId, leaseSeconds: null, store: watchedStore, logger: log, quiet: true };
    const runner = new Runner({ ...shared, agent, concurrency, tracer, hooks, root });
    if (!tracer) cleanups.push(() => runner.tracer.close());
    inBackground(runner.run({ signal }));
  }
  inBackground(monitor.watch({ runId, store, gate, signal, onTimeout: (id) => gateway?.release(id) }));

  const gated = policy && gate.forAlgorithm(policy, signal, () => monitor.enter("updating"));
  return { runId, settings, root, store, policy: gated, checkpoint, gate, rollouts, monitor, rewrites, signal };
}

/** The same store, with each error that it throws also shown to `onError`. */
function reportingErrors(store: Store, onError: (error: unknown) => void): Store {
  return new Proxy(store, {
    get(target, name) {
      const member = Reflect.get(target, name);
      if (typeof member !== "function") return member;
      return async (...args: unknown[]) => {
        try {
          return await member.apply(target, args);
        } catch (error) {
          onError(error);
          throw error;
        }
      };
    },
  });
}

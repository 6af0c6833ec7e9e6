import { setMaxListeners } from "node:events";
import { startGateway } from "@agl/gateway";
import { findCheckpoint } from "@agl/runs";
import type { Checkpoint } from "@agl/runs/internal";
import { memoryStore } from "@agl/store-memory";
import {
  type Agent,
  AglError,
  type AlgorithmContext,
  type Logger,
  type Policy,
  type RolloutResult,
  type Store,
} from "@agl/types";
import { untilAborted } from "@agl/utils";
import type { Settings } from "../config.js";
import { Runner } from "../runner/runner.js";
import { Gate } from "./gate.js";
import { Launcher } from "./launcher.js";
import { Ledger } from "./ledger.js";
import { Reporter } from "./reporter.js";
import { watch } from "./watchdog.js";

type Rewrite = Parameters<AlgorithmContext["intercept"]>[0];

/** The running parts that turn a task into a scored rollout. */
export interface Rig {
  readonly runId: string;
  readonly settings: Settings;
  readonly root: string;
  readonly store: Store;
  /** Behind the gate. */
  readonly policy: Policy | null;
  /** The one that the policy was restored from. */
  readonly checkpoint: Checkpoint | null;
  readonly gate: Gate;
  readonly launcher: Launcher;
  readonly ledger: Ledger;
  readonly reporter: Reporter;
  readonly rewrites: Set<Rewrite>;
  /** Aborts when the user stops the run, or any part of it breaks. */
  readonly signal: AbortSignal;
  version(): number;
}

export interface RigOptions {
  runId: string;
  agent: Agent<unknown>;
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
export async function withRig<T>(options: RigOptions, work: (rig: Rig) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  // An agent may change the working directory, and the caller's paths start from this one.
  const cwd = process.cwd();
  const cleanups: (() => unknown)[] = [() => process.cwd() === cwd || process.chdir(cwd)];
  try {
    const rig = await assemble({ ...options, signal }, (error) => stop.abort(error), cleanups);
    return await work(rig);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    stop.abort(new AglError("AGL_CANCELLED", "The run has ended."));
    for (const cleanup of cleanups.reverse()) {
      await (async () => cleanup())().catch((error) => options.settings.logger.debug(`While stopping: ${error}`));
    }
  }
}

async function assemble(
  { runId, agent, settings, root, signal, restore, resuming, onResult }: RigOptions & { signal: AbortSignal },
  fail: (error: unknown) => void,
  cleanups: (() => unknown)[],
): Promise<Rig> {
  const { logger: log, seed, concurrency, tracer, hooks } = settings;
  const reporter = new Reporter(settings);
  const gate = new Gate();
  const rewrites = new Set<Rewrite>();
  const inBackground = (task: Promise<void>) => {
    const settled = task.catch(fail);
    cleanups.push(() => settled);
  };

  signal.throwIfAborted();
  reporter.emit({ type: "phase", phase: "loading" });
  const onDownload = (progress: Download) => reporter.emit({ type: "download", ...progress });
  const policy = (await settings.policy?.open({ seed, log, root, signal, findCheckpoint, onDownload })) ?? null;
  cleanups.push(() => policy?.close());
  const checkpoint = await restore(policy);
  const version = () => policy?.version ?? 0;

  const store = settings.store ?? memoryStore();
  if (!settings.store) cleanups.push(() => store.close());
  const ledger = new Ledger(store);
  if (resuming) await untilAborted(ledger.reclaim(runId, checkpoint?.state.step ?? 0, version()), signal);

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
          launcher.noteCall(call, rollout);
          reporter.progressed();
        },
      })
    : null;
  cleanups.push(() => gateway?.close());

  const launcher = new Launcher({ runId, store, gateway, settings, signal, reporter, ledger, onResult });
  cleanups.push(() => launcher.abandon());
  if (concurrency > 0) {
    // This runner lives as long as the run, so it needs no lease.
    const shared = { queue: runId, leaseSeconds: null, store: watchedStore, logger: quieter(log) };
    const runner = new Runner({ ...shared, agent, concurrency, tracer, hooks, root });
    if (!tracer) cleanups.push(() => runner.tracer.close());
    inBackground(runner.run({ signal }));
  }
  inBackground(watch({ runId, store, gate, reporter, settings, signal, onTimeout: (id) => gateway?.release(id) }));

  const gated = policy && gate.forAlgorithm(policy, signal, () => reporter.enter("updating"));
  const parts = { store, policy: gated, gate, launcher, ledger, reporter, rewrites };
  return { runId, settings, root, checkpoint, signal, version, ...parts };
}

type Download = { file: string; bytes: number; totalBytes: number };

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

/** The runner's line for each rollout is detail here: the reporter sums them up. */
function quieter(log: Logger): Logger {
  const debug = log.debug.bind(log);
  const warn = (line: string) => (line.startsWith("[Worker ") ? debug(line) : log.warn(line));
  return { debug, info: debug, warn, error: log.error.bind(log) };
}

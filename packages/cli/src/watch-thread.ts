// An agent that loops without awaiting holds the one thread on which signals are handled and rollouts time out.
// So a second thread watches that one, and ends the process when it must. A run survives that as it does any kill.
import { Worker } from "node:worker_threads";
import type { Config, Hooks } from "@agl/core";
import { parseConfig } from "@agl/core/internal";
import type { Logger } from "@agl/types";

export interface Watch {
  /** Two counters that the main thread keeps: its ticks, and the rollouts that are running on it. */
  ticks: Int32Array;
  rollouts: Int32Array;
  tickSeconds: number;
  timeoutSeconds: number;
}

/** Starts the watch, and returns the config's hooks with those that tell it when rollouts are running. */
export function hooksWithWatch(config: Config, log: Logger): Hooks[] {
  const { hooks, rolloutTimeoutSeconds: timeoutSeconds } = parseConfig(config);
  const counter = () => new Int32Array(new SharedArrayBuffer(4));
  const watch: Watch = { ticks: counter(), rollouts: counter(), tickSeconds: 0.25, timeoutSeconds };
  setInterval(() => Atomics.add(watch.ticks, 0, 1), 1000 * watch.tickSeconds).unref();
  new Worker(new URL("./watch-worker.js", import.meta.url), { workerData: watch, execArgv: ["--expose-internals"] })
    .on("error", log.debug)
    .unref();

  // A rollout can end without having started.
  const running = new Set<string | undefined>();
  const count = () => Atomics.store(watch.rollouts, 0, running.size);
  const counting: Hooks = {
    onRolloutStart({ rollout }) {
      running.add(rollout.attempt?.attemptId);
      count();
    },
    onRolloutEnd({ rollout }) {
      running.delete(rollout.attempt?.attemptId);
      count();
    },
  };
  return [counting, ...hooks];
}

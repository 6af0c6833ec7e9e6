import type { Metrics } from "./common.js";

/** Shows a run's metrics somewhere else. It may throw or hang: the run goes on, and opens it again at a later step. */
export interface Tracker {
  readonly name: string;
  /** Finds what the tracker has of the run with this id, or starts it. */
  open(run: TrackedRun): Promise<TrackerWriter>;
}

export interface TrackedRun {
  /** The same after a resume. */
  readonly id: string;
  /** That of the run's folder, or else its id. */
  readonly name: string;
  readonly dir: string | null;
  /** The folder of the config, from which relative paths start. */
  readonly root: string;
  /** By dotted name, such as `algorithm.steps`. None is a secret. */
  readonly options: Readonly<Record<string, string | number | boolean>>;
  /** Aborts once the writer will not be used again. */
  readonly signal: AbortSignal;
}

export interface TrackerWriter {
  /**
   * The first call has every step so far, some of which the tracker may hold already. Steps come in order, and the
   * latest may come again with further metrics. Every value is finite.
   */
  write(steps: readonly { step: number; metrics: Metrics }[]): Promise<void>;
  close(ending: "finished" | "stopped" | "failed"): Promise<void>;
}

import { whyFailed } from "@agl/runs";
import { overflowed, type ScoredResult } from "@agl/runs/internal";
import { failureOf } from "@agl/types";
import type { Settings } from "../config.js";
import type { Phase, TrainerEvent } from "../events.js";

const MAX_DISTINCT_FAILURES = 20;

/** Tells the user what a run is doing: events for `onEvent`, and each new kind of failure for the log. */
export class Reporter {
  phase: Phase = "loading";
  lastFailure = "";
  #finished = 0;
  #total = 0;
  #lastProgress = performance.now();
  readonly #failuresSeen = new Set<string>();

  constructor(private readonly settings: Pick<Settings, "logger" | "onEvent">) {}

  get idleSeconds(): number {
    return (performance.now() - this.#lastProgress) / 1000;
  }

  progressed(): void {
    this.#lastProgress = performance.now();
  }

  emit(event: TrainerEvent): void {
    this.progressed();
    const deliver = async () => this.settings.onEvent?.(event);
    deliver().catch((error) => this.settings.logger.error(`\`onEvent\` threw: ${failureOf(error).message}`));
  }

  enter(phase: Phase): void {
    if (phase === this.phase) return;
    this.phase = phase;
    [this.#finished, this.#total] = [0, this.#total - this.#finished];
    this.emit({ type: "phase", phase });
  }

  launched(count: number): void {
    this.#total += count;
    this.progressed();
  }

  finished(results: readonly ScoredResult[]): void {
    this.#finished += results.length;
    this.emit({ type: "rollouts", finished: this.#finished, total: this.#total });
    for (const result of results) {
      const loss = whyFailed(result);
      if (loss === undefined) continue;
      this.lastFailure = loss;
      if (overflowed(result)) this.lastFailure += " To train against long episodes, set `overflowReward`.";
      // The preflight explains its own failures.
      if (this.phase === "checking") continue;
      this.warnOnce(`Rollout ${result.rollout.id} failed, and has no reward: ${this.lastFailure}`, this.lastFailure);
    }
  }

  /** Causes that differ only in their numbers are one cause. */
  warnOnce(line: string, cause = line): void {
    const kind = cause.replace(/\d+/g, "").slice(0, 200);
    if (this.#failuresSeen.has(kind) || this.#failuresSeen.size >= MAX_DISTINCT_FAILURES) return;
    this.#failuresSeen.add(kind);
    this.settings.logger.warn(line);
  }
}

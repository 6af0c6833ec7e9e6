import { failureOf } from "@agl/types";
import type { Settings } from "../config.js";
import type { Phase, TrainerEvent } from "../events.js";
import { isLost, type Scored } from "./results.js";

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

  finished(results: readonly Scored[]): void {
    this.#finished += results.length;
    this.emit({ type: "rollouts", finished: this.#finished, total: this.#total });
    for (const { rollout } of results.filter(isLost)) {
      this.lastFailure = rollout.attempt?.error?.message ?? `Its last attempt ended as ${rollout.attempt?.status}.`;
      const kind = this.lastFailure.replace(/\d+/g, "").slice(0, 200);
      // The preflight explains its own failures.
      const isNews = this.phase !== "checking" && !this.#failuresSeen.has(kind);
      if (!isNews || this.#failuresSeen.size >= MAX_DISTINCT_FAILURES) continue;
      this.#failuresSeen.add(kind);
      this.settings.logger.warn(`Rollout ${rollout.id} failed, and has no reward: ${this.lastFailure}`);
    }
  }
}

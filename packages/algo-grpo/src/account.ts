import type { Metrics } from "@agl/types";
import type { DropCause } from "./rows.js";

/** Why a whole group never trained. */
export type Discard = "stale" | "tail" | "resampled" | "leftOver";
type Cause = DropCause | Discard | "missingReward" | "failed" | "unselected" | "noAdvantage";

/** Says what became of each model call in a step, so that captured = trained + dropped. */
export class Account {
  #captured = 0;
  #trained = 0;
  readonly #dropped = new Map<Cause, number>();

  capture(calls: number): void {
    this.#captured += calls;
  }

  train(calls: number): void {
    this.#trained += calls;
  }

  drop(cause: Cause, calls: number): void {
    if (calls > 0) this.#dropped.set(cause, (this.#dropped.get(cause) ?? 0) + calls);
  }

  get causes(): string {
    return [...this.#dropped].map(([cause, calls]) => `${cause} (${calls})`).join(", ") || "none was made";
  }

  get metrics(): Metrics {
    const dropped = [...this.#dropped].sort().map(([cause, calls]) => [`calls/dropped/${cause}`, calls]);
    return { "calls/captured": this.#captured, "calls/trained": this.#trained, ...Object.fromEntries(dropped) };
  }
}

import { wilson } from "@agl/runs/internal";
import { AglError } from "@agl/types";
import { mean } from "@agl/utils";
import type { Outcome } from "./tally.js";

const WINDOW = 64;

/** Ends a run in which most rollouts fail. Groups are the unit, since one bad task fails all its copies. */
export class FailureRate {
  /** The share of failed rollouts in each of the latest groups. */
  #shares: number[] = [];

  add(group: readonly Outcome[]): void {
    this.#shares = [...this.#shares, mean(group.map(({ failed }) => Number(failed)))].slice(-WINDOW);
  }

  /** It goes by the low end of an interval, so that bad luck does not end a run. */
  check(lastFailure: string): void {
    const [share, groups] = [mean(this.#shares), this.#shares.length];
    if (groups === 0 || wilson(share, groups)[0] <= 0.5) return;
    const problem = `Most rollouts fail: ${Math.round(100 * share)}% in the last ${groups} groups.`;
    throw new AglError("AGL_ROLLOUTS_FAILING", `${problem} Fix the cause, which was last: ${lastFailure}`);
  }
}

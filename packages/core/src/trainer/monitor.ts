// Watches a run: tells the user what it is doing and what fails, and ends what hangs or keeps failing.
import { whyFailed } from "@agl/runs";
import { overflowed, type ScoredResult, wilson } from "@agl/runs/internal";
import { AglError, type Attempt, failureOf, type Store } from "@agl/types";
import { mean } from "@agl/utils";
import { pause } from "@agl/utils/internal";
import type { Activity, Settings, TrainerEvent } from "../config.js";
import type { Gate } from "./gate.js";

const MAX_DISTINCT_FAILURES = 20;
const RECENT_GROUPS = 64;
const FIRST_WARNING_SECONDS = 60;

interface Watched {
  runId: string;
  store: Store;
  gate: Gate;
  signal: AbortSignal;
  onTimeout(rolloutId: string): void;
}

export class Monitor {
  #activity: Activity = "loading";
  #finished = 0;
  #total = 0;
  #lastProgress = performance.now();
  #lastFailure = "";
  readonly #failuresSeen = new Set<string>();
  /** The share of failed rollouts in each of the latest training groups. */
  #failedShares: number[] = [];

  constructor(private readonly settings: Settings) {}

  progressed(): void {
    this.#lastProgress = performance.now();
  }

  emit(event: TrainerEvent): void {
    this.progressed();
    const deliver = async () => this.settings.onEvent?.(event);
    deliver().catch((error) => this.settings.logger.error(`\`onEvent\` threw: ${failureOf(error).message}`));
  }

  enter(activity: Activity): void {
    if (activity === this.#activity) return;
    this.#activity = activity;
    [this.#finished, this.#total] = [0, this.#total - this.#finished];
    this.emit({ type: "phase", phase: activity });
  }

  launched(count: number): void {
    this.#total += count;
    this.progressed();
  }

  finished(results: readonly ScoredResult[]): void {
    this.#finished += results.length;
    this.emit({ type: "rollouts", finished: this.#finished, total: this.#total });
    for (const result of results) {
      const failure = whyFailed(result);
      if (failure === undefined) continue;
      this.#lastFailure = failure;
      if (overflowed(result)) this.#lastFailure += " To train against long episodes, set `overflowReward`.";
      // The preflight explains its own failures.
      if (this.#activity === "checking") continue;
      this.warnOnce(`Rollout ${result.rollout.id} failed, and has no reward: ${this.#lastFailure}`, this.#lastFailure);
    }
  }

  /** Causes that differ only in their numbers are one cause. */
  warnOnce(line: string, cause = line): void {
    const kind = cause.replace(/\d+/g, "").slice(0, 200);
    if (this.#failuresSeen.has(kind) || this.#failuresSeen.size >= MAX_DISTINCT_FAILURES) return;
    this.#failuresSeen.add(kind);
    this.settings.logger.warn(line);
  }

  /** Groups are the unit of the failure rate, since one bad task fails all its copies. */
  countFailures(group: readonly { failed: boolean }[]): void {
    this.#failedShares = [...this.#failedShares, mean(group.map(({ failed }) => Number(failed)))].slice(-RECENT_GROUPS);
  }

  /** Throws if most rollouts fail. It goes by the low end of an interval, so that bad luck does not end a run. */
  checkFailures(): void {
    const [share, groups] = [mean(this.#failedShares), this.#failedShares.length];
    if (groups === 0 || wilson(share, groups)[0] <= 0.5) return;
    const problem = `Most rollouts fail: ${Math.round(100 * share)}% in the last ${groups} groups.`;
    throw new AglError("AGL_ROLLOUTS_FAILING", `${problem} Fix the cause, which was last: ${this.#lastFailure}`);
  }

  /** Until the signal aborts: ends rollouts that run too long, and says what the run is waiting for when it stalls. */
  async watch(run: Watched): Promise<void> {
    const { runId, store, gate, signal, onTimeout } = run;
    const { rolloutTimeoutSeconds: limit, logger } = this.settings;
    const message = `It ran for over ${limit} s. Raise \`rolloutTimeoutSeconds\` if it needs longer.`;
    const tick = Math.min(2, limit / 5);
    // An attempt ages only by the ticks at which sampling was open, so neither a hold nor a laptop's sleep counts.
    let ages = new Map<string, number>();
    let warnAfter = FIRST_WARNING_SECONDS;

    while (await pause(tick * 1000, signal)) {
      const { items } = await store.listRollouts({ runId, statuses: ["preparing", "running"] });
      const attempts = items.flatMap(({ attempt }) => attempt ?? []);
      const passed = gate.held ? 0 : tick;
      ages = new Map(attempts.map(({ attemptId }) => [attemptId, (ages.get(attemptId) ?? -passed) + passed]));
      for (const attempt of attempts.filter(({ attemptId }) => (ages.get(attemptId) ?? 0) >= limit)) {
        await store.updateAttempt(attempt, { status: "timeout", error: { code: "AGL_TIMEOUT", message } });
        onTimeout(attempt.rolloutId);
      }

      const idle = (performance.now() - this.#lastProgress) / 1000;
      if (idle < FIRST_WARNING_SECONDS) warnAfter = FIRST_WARNING_SECONDS;
      if (idle < warnAfter) continue;
      warnAfter *= 2;
      const cause = await this.#waitingFor(run, attempts);
      logger.warn(`Nothing has finished for ${Math.round(idle)} s while ${this.#activity}. ${cause}`);
    }
  }

  async #waitingFor({ runId, store, gate }: Watched, running: Attempt[]): Promise<string> {
    if (this.#activity === "updating") return "The policy is still computing the update.";
    if (gate.held) return "The algorithm is holding the agents' model calls.";
    if (running[0]) {
      const limit = `Each is given up after ${this.settings.rolloutTimeoutSeconds} s (\`rolloutTimeoutSeconds\`).`;
      return `${running.length} rollout(s) are running, such as ${running[0].rolloutId}. ${limit}`;
    }
    const { total } = await store.listRollouts({ runId, statuses: ["queuing", "requeuing"], limit: 0 });
    if (total > 0)
      return `${total} rollout(s) wait for a runner. Start \`agl runner\`, or set \`concurrency\` above 0.`;
    return "No rollout is outstanding, so the time is going into the algorithm or a reward function.";
  }
}

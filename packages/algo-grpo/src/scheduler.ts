import {
  AglError,
  type AlgorithmContext,
  type Group,
  type LaunchOptions,
  type Metrics,
  type RolloutResult,
} from "@agl/types";
import { mean } from "@agl/utils";
import { isTied } from "./advantages.js";
import type { GrpoConfig } from "./config.js";
import type { FinishedGroup } from "./rows.js";
import { needsRound } from "./sparse.js";

const MAX_ROUNDS = 10;
const MAX_POOLS = 64;

/** A group that never trained, and why. */
export type DiscardedGroup = FinishedGroup & { cause: "stale" | "tail" | "resampled" | "leftOver" };

interface Entry {
  task: unknown;
  options: LaunchOptions;
  /** One launch, or with adaptive sampling, several. */
  rounds: Group<unknown>[];
  /** Null while any of its rollouts runs. */
  results: RolloutResult[] | null;
  /** Its place in the order of completion. */
  finishedAt: number;
  settled?: Promise<void>;
}

/**
 * Decides which groups run and which train. It keeps a pool of groups, each of which leaves it exactly once:
 * to be trained whole, or to be discarded whole.
 *
 * - `sync` waits for every group that it launched, so the order of arrival changes nothing.
 * - `partial` takes the first batch to finish, and holds the others' model calls during the update.
 * - `async` does the same without the hold, and refills the pool as soon as there is room.
 */
export class Scheduler {
  readonly #pool = new Set<Entry>();
  readonly #poolSize: number;
  #finishedCount = 0;
  /** Of the step under way. */
  #discarded: DiscardedGroup[] = [];
  #batchMetrics: Metrics = {};

  constructor(
    private readonly ctx: AlgorithmContext,
    private readonly config: GrpoConfig,
    private readonly source: { draw(count: number): unknown[]; optionsFor(task: unknown): LaunchOptions },
  ) {
    this.#poolSize = config.schedule === "sync" ? config.tasksPerStep : (config.poolSize ?? 2 * config.tasksPerStep);
  }

  /** Launches groups until a batch of them has finished, and takes that out of the pool. */
  async collect(): Promise<FinishedGroup[]> {
    this.#discarded = [];
    const batch = await (this.config.schedule === "sync" ? this.#collectAll() : this.#collectFirst());
    for (const entry of batch) this.#pool.delete(entry);
    const groups = batch.map(({ task, results }) => ({ task, results: results as RolloutResult[] }));
    const rewards = groups.flatMap(({ results }) => results.flatMap(({ reward }) => reward ?? []));
    this.#batchMetrics = {
      // The Trainer's own figure is of whatever finished during the step, which with a pool may be few or none.
      ...(rewards.length > 0 && { "train/reward": mean(rewards) }),
      "schedule/staleness": Math.max(0, ...batch.map((entry) => this.#staleness(entry))),
      "schedule/inFlight": this.#running.length,
    };
    return groups;
  }

  /** Runs `learn`, while the rest of the pool waits, goes on or is dropped. */
  async whileLearning<T>(learn: () => Promise<T>): Promise<T> {
    const { schedule, tailPolicy } = this.config;
    const { version } = this.ctx.policy;
    if (schedule === "partial" && tailPolicy === "drop") await this.#discard(this.#running, "tail");
    if (schedule === "async") this.#fill();
    const learned = await (schedule === "partial" ? this.ctx.hold(learn) : learn());
    if (tailPolicy === "drop" && this.ctx.policy.version > version) await this.#discard(this.#running, "tail");
    return learned;
  }

  /** Says what the step did with the pool. The last step discards what is left in it. */
  async endStep(isLast: boolean): Promise<{ discarded: DiscardedGroup[]; metrics: Metrics }> {
    const count = (wanted: DiscardedGroup["cause"]) => this.#discarded.filter(({ cause }) => cause === wanted).length;
    const resampled = { "schedule/resampled": count("resampled") };
    const ofPool = {
      ...this.#batchMetrics,
      "schedule/carried": this.#running.length,
      "schedule/buffered": this.#finished.length,
      "schedule/evicted": count("stale"),
      "schedule/dropped": count("tail"),
      ...resampled,
    };
    if (isLast) await this.#discard([...this.#pool], "leftOver");
    const metrics = this.config.schedule !== "sync" ? ofPool : count("resampled") > 0 ? resampled : {};
    return { discarded: this.#discarded, metrics };
  }

  async #collectAll(): Promise<Entry[]> {
    const { tasksPerStep } = this.config;
    for (let round = 0; round < MAX_ROUNDS && this.#pool.size < tasksPerStep; round++) {
      this.#launch(tasksPerStep);
      // Rounds start together and in the pool's order, since a launch's place in the step seeds it.
      do await Promise.all(this.#running.map(({ settled }) => settled));
      while (this.#sampleAgain());
      await this.#discard(this.#tied, "resampled");
      await this.#discard(this.#finished.slice(tasksPerStep), "resampled");
    }
    if (this.#pool.size > 0) return [...this.#pool];
    const problem = `\`dynamicSampling\` drew ${MAX_ROUNDS * tasksPerStep} tasks, and within each every rollout scored the same.`;
    throw new AglError("AGL_NO_SIGNAL", `${problem} The model has mastered them, or never succeeds: change the tasks.`);
  }

  async #collectFirst(): Promise<Entry[]> {
    const { tasksPerStep, maxStaleness } = this.config;
    for (let drawn = 0; drawn <= MAX_POOLS * this.#poolSize; ) {
      const stale = [...this.#pool].filter((entry) => this.#staleness(entry) > maxStaleness);
      if (stale.length > 0) await this.#discard(stale, "stale");
      else if (this.#sampleAgain()) continue;
      else if (this.#tied.length > 0) await this.#discard(this.#tied, "resampled");
      else if (this.#finished.length >= tasksPerStep) {
        const freshestFirst = (a: Entry, b: Entry) =>
          this.#staleness(a) - this.#staleness(b) || b.finishedAt - a.finishedAt;
        return this.#finished.sort(freshestFirst).slice(0, tasksPerStep);
      } else {
        drawn += this.#fill();
        await Promise.race(this.#running.map(({ settled }) => settled));
      }
    }
    const problem = `${MAX_POOLS} pools of tasks did not fill one batch, as their groups kept being discarded.`;
    throw new AglError("AGL_NO_SIGNAL", `${problem} Raise \`maxStaleness\`, or turn \`dynamicSampling\` off.`);
  }

  #fill(): number {
    return this.#launch(this.#poolSize - this.#pool.size);
  }

  #launch(count: number): number {
    for (const task of this.source.draw(count)) {
      this.#addRound({ task, options: this.source.optionsFor(task), rounds: [], results: null, finishedAt: Infinity });
    }
    return count;
  }

  #addRound(entry: Entry): void {
    this.#pool.add(entry);
    entry.rounds.push(this.ctx.launch(entry.task, entry.options));
    entry.results = null;
    entry.settled = resultsOf(entry).then((results) => {
      Object.assign(entry, { results, finishedAt: this.#finishedCount++ });
    });
    entry.settled.catch(() => {}); // Whoever waits on it next sees the error.
  }

  /** Adds a round to each finished group that adaptive sampling wants more of, and says whether there was any. */
  #sampleAgain(): boolean {
    const { ctx, config } = this;
    const wanted = [...this.#pool].filter(
      ({ rounds, results }) => rounds.length < config.adaptiveRounds && results && needsRound(results, ctx, config),
    );
    for (const entry of wanted) this.#addRound(entry);
    return wanted.length > 0;
  }

  async #discard(entries: Entry[], cause: DiscardedGroup["cause"]): Promise<void> {
    for (const entry of entries) this.#pool.delete(entry);
    await Promise.all(entries.map(({ rounds, results }) => results ?? rounds.at(-1)?.cancel()));
    for (const entry of entries) this.#discarded.push({ task: entry.task, results: await resultsOf(entry), cause });
  }

  /** Publishes since the oldest of the group's calls. */
  #staleness({ rounds }: Entry): number {
    const { version } = this.ctx.policy;
    return version - Math.min(...rounds.map(({ minVersion }) => minVersion ?? version));
  }

  get #running(): Entry[] {
    return [...this.#pool].filter(({ results }) => !results);
  }

  get #finished(): Entry[] {
    return [...this.#pool].filter(({ results }) => results);
  }

  /** The finished groups that dynamic sampling rejects. */
  get #tied(): Entry[] {
    return [...this.#pool].filter(
      ({ results }) => this.config.dynamicSampling && results && isTied(results, this.config),
    );
  }
}

const resultsOf = async ({ rounds }: Entry) => (await Promise.all(rounds.map(({ results }) => results))).flat();

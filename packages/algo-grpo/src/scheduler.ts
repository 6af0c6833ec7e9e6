import { AglError, type AlgorithmContext, type Group, type Metrics, type RolloutResult } from "@agl/types";
import { mean, sum } from "@agl/utils";
import type { Account, Discard } from "./account.js";
import { isTied } from "./advantages.js";
import { type FinishedGroup, rewardOf } from "./batch.js";
import { type GrpoConfig, samplingOf } from "./config.js";
import type { Hooks } from "./hooks.js";

const MAX_ROUNDS = 10;
const MAX_POOLS = 64;

type Context = Pick<AlgorithmContext, "draw" | "launch" | "hold"> & { policy: { readonly version: number } };

interface Entry {
  group: Group<unknown>;
  /** Null while any of its rollouts runs. */
  results: RolloutResult[] | null;
  /** Its place in the order of completion. */
  finishedAt: number;
  settled: Promise<void>;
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
  #counts = noCounts();

  constructor(
    private readonly ctx: Context,
    private readonly config: GrpoConfig,
    private readonly hooks: Hooks,
  ) {
    this.#poolSize = config.schedule === "sync" ? config.tasksPerStep : (config.poolSize ?? 2 * config.tasksPerStep);
  }

  /** Collects a batch, runs `learn` on it, and returns the metrics of both. */
  async step(account: Account, learn: (groups: FinishedGroup[]) => Promise<Metrics>): Promise<Metrics> {
    const { schedule, tailPolicy } = this.config;
    const { policy } = this.ctx;
    this.#counts = noCounts();
    const batch = await (schedule === "sync" ? this.#collectAll(account) : this.#collectFirst(account));
    const staleness = Math.max(0, ...batch.map((entry) => this.#staleness(entry)));
    const groups = batch.map(({ group, results }) => ({ task: group.task, results: results as RolloutResult[] }));
    for (const entry of batch) this.#pool.delete(entry);
    account.capture(sum(groups.map(({ results }) => countCalls(results))));

    const inFlight = this.#running.length;
    const version = policy.version;
    if (schedule === "partial" && tailPolicy === "drop") await this.#discard(this.#running, "tail", account);
    if (schedule === "async") this.#admit();
    const metrics = await (schedule === "partial" ? this.ctx.hold(() => learn(groups)) : learn(groups));
    if (tailPolicy === "drop" && policy.version > version) await this.#discard(this.#running, "tail", account);

    const { stale, tail, resampled } = this.#counts;
    if (schedule === "sync") return { ...metrics, ...(resampled > 0 && { "schedule/resampled": resampled }) };
    const rewards = groups.flatMap(({ results }) => results.flatMap(({ reward }) => reward ?? []));
    return {
      ...metrics,
      // The Trainer's own figure is of whatever finished during the step, which with a pool may be few or none.
      ...(rewards.length > 0 && { "train/reward": mean(rewards) }),
      "schedule/staleness": staleness,
      "schedule/inFlight": inFlight,
      "schedule/carried": this.#running.length,
      "schedule/buffered": this.#finished.length,
      "schedule/evicted": stale,
      "schedule/dropped": tail,
      "schedule/resampled": resampled,
    };
  }

  /** Discards what the last step leaves in the pool. */
  close(account: Account): Promise<void> {
    return this.#discard([...this.#pool], "leftOver", account);
  }

  async #collectAll(account: Account): Promise<Entry[]> {
    const { tasksPerStep } = this.config;
    for (let round = 0; round < MAX_ROUNDS && this.#pool.size < tasksPerStep; round++) {
      await Promise.all(this.#launch(tasksPerStep).map(({ settled }) => settled));
      await this.#discard([...this.#tied, ...this.#untied.slice(tasksPerStep)], "resampled", account);
    }
    if (this.#pool.size > 0) return [...this.#pool];
    const problem = `\`dynamicSampling\` drew ${MAX_ROUNDS * tasksPerStep} tasks, and within each every rollout scored the same.`;
    throw new AglError("AGL_NO_SIGNAL", `${problem} The model has mastered them, or never succeeds: change the tasks.`);
  }

  async #collectFirst(account: Account): Promise<Entry[]> {
    const { tasksPerStep, maxStaleness } = this.config;
    for (let drawn = 0; drawn <= MAX_POOLS * this.#poolSize; ) {
      const stale = [...this.#pool].filter((entry) => this.#staleness(entry) > maxStaleness);
      if (stale.length > 0) await this.#discard(stale, "stale", account);
      else if (this.#tied.length > 0) await this.#discard(this.#tied, "resampled", account);
      else if (this.#finished.length >= tasksPerStep) {
        const freshestFirst = (a: Entry, b: Entry) =>
          this.#staleness(a) - this.#staleness(b) || b.finishedAt - a.finishedAt;
        return this.#finished.sort(freshestFirst).slice(0, tasksPerStep);
      } else {
        drawn += this.#admit();
        await Promise.race(this.#running.map(({ settled }) => settled));
      }
    }
    const problem = `${MAX_POOLS} pools of tasks did not fill one batch, as their groups kept being discarded.`;
    throw new AglError("AGL_NO_SIGNAL", `${problem} Raise \`maxStaleness\`, or turn \`dynamicSampling\` off.`);
  }

  #admit(): number {
    return this.#launch(this.#poolSize - this.#pool.size).length;
  }

  #launch(count: number): Entry[] {
    const { groupSize } = this.config;
    const sampling = samplingOf(this.config);
    return this.ctx.draw(count).map((task) => {
      const group = this.ctx.launch(task, { copies: groupSize, sampling, metadata: this.hooks.admit?.(task) });
      const settled = group.results.then((results) => {
        Object.assign(entry, { results, finishedAt: this.#finishedCount++ });
      });
      settled.catch(() => {}); // Whoever waits on it next sees the error.
      const entry: Entry = { group, results: null, finishedAt: Infinity, settled };
      this.#pool.add(entry);
      return entry;
    });
  }

  async #discard(entries: Entry[], cause: Discard, account: Account): Promise<void> {
    for (const entry of entries) this.#pool.delete(entry);
    this.#counts[cause] += entries.length;
    await Promise.all(entries.map(({ group, results }) => results ?? group.cancel()));
    for (const { group } of entries) {
      const calls = countCalls(await group.results);
      account.capture(calls);
      account.drop(cause, calls);
    }
  }

  /** Publishes since the oldest of the group's calls. */
  #staleness({ group }: Entry): number {
    const { version } = this.ctx.policy;
    return version - (group.minVersion ?? version);
  }

  get #running(): Entry[] {
    return [...this.#pool].filter(({ results }) => !results);
  }

  get #finished(): Entry[] {
    return [...this.#pool].filter(({ results }) => results);
  }

  /** The finished groups that dynamic sampling rejects. */
  get #tied(): Entry[] {
    if (!this.config.dynamicSampling) return [];
    return this.#finished.filter(({ results }) =>
      isTied(results?.map((result) => rewardOf(result, this.config)) ?? []),
    );
  }

  get #untied(): Entry[] {
    const tied = new Set(this.#tied);
    return this.#finished.filter((entry) => !tied.has(entry));
  }
}

const noCounts = (): Record<Discard, number> => ({ stale: 0, tail: 0, resampled: 0, leftOver: 0 });
const countCalls = (results: RolloutResult[]) => sum(results.map(({ calls }) => calls.length));

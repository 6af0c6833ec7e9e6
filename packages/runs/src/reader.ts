import { tripletAdapter } from "@agl/adapter-triplet";
import type { AglError, Call, JsonObject, Mode, Rollout, RolloutQuery, Store } from "@agl/types";
import { z } from "zod";
import { isLocked } from "./lock.js";
import { lastStep, type MetricsLine, readMetrics } from "./metrics.js";
import { type RunRecord, readRun } from "./record.js";
import { resultOf, type ScoredResult, spansOf } from "./rewards.js";

const PAGE = 500;

const rulesSchema = z.object({
  rewardMode: z.enum(["final", "stepSum"]).default("final"),
  overflowReward: z.number().optional(),
  agentMatch: z.object({ source: z.string(), flags: z.string() }).nullish(),
});

/** `selected` is whether the adapter passes the call on to the algorithm, as it does unless `agentMatch` excludes it. */
export type StoredResult = Omit<ScoredResult, "calls"> & { calls: (Call & { selected: boolean })[] };

/** A group's calls, spans and rewards, under the `settings` of its run's record. */
export async function readResults(store: Store, group: Rollout[], settings: JsonObject = {}): Promise<StoredResult[]> {
  const { agentMatch: match, ...rules } = rulesSchema.parse(settings);
  const adapter = tripletAdapter({ agentMatch: match && new RegExp(match.source, match.flags) });
  const results = await Promise.all(
    group.map(async (rollout) => resultOf(rollout, await spansOf(store, rollout), rules)),
  );
  return results.map((result) => {
    const selected = new Map(adapter.adapt(result.spans).map(({ call }) => [call?.id, call]));
    const calls = result.calls.map((call) => ({ ...(selected.get(call.id) ?? call), selected: selected.has(call.id) }));
    return { ...result, calls };
  });
}

export interface RunProgress {
  /** The run's id, which is new when its folder is deleted and trained again. A resume keeps it. */
  id: string;
  /** A run is `stopped` by its user, `failed` with an `error`, and `dead` if its process vanished without a word. */
  status: "running" | "finished" | "stopped" | "failed" | "dead";
  error?: string;
  /** Steps finished, and steps planned if the algorithm says. */
  step: number;
  steps: number | null;
}

/** Where the run in a folder stands now. It opens no store, so it is cheap to ask again and again. */
export async function readProgress(dir: string): Promise<RunProgress> {
  // The lock is read first, since a trainer writes its status before it lets go.
  const isRunning = await isLocked(dir);
  const [{ id, status, error, algorithm, ...record }, step] = await Promise.all([readRun(dir), lastStep(dir)]);
  const { steps = algorithm?.options.steps } = record;
  const progress = { id, step: step ?? 0, steps: typeof steps === "number" ? steps : null };
  if (isRunning) return { ...progress, status: "running" };
  if (status) return { ...progress, status: status === "running" ? "dead" : status, ...(error && { error }) };
  // Of a run of 0.1.0, only how far it came is known.
  return { ...progress, status: step !== null && step >= (progress.steps ?? 0) ? "finished" : "stopped" };
}

/** Reads a run, finished or not, and changes nothing. Without its store, there are metrics but no rollouts. */
export class RunReader {
  private constructor(
    readonly dir: string,
    readonly record: RunRecord,
    readonly store: Store | null,
  ) {}

  static async open(dir: string, store: Store | null = null): Promise<RunReader> {
    return new RunReader(dir, await readRun(dir), store);
  }

  /** One line for each step. A line that cannot be read is an error, or is skipped if there is an `onBadLine`. */
  metrics(onBadLine?: (error: AglError) => void): Promise<MetricsLine[]> {
    return readMetrics(this.dir, onBadLine);
  }

  /** All that the store still has of the run, oldest first, or only what trained `step` or validated its result. */
  async rollouts(step?: number): Promise<Rollout[]> {
    if (step === undefined) return this.#launchedBetween(0, Infinity);
    const launched = await this.#launchedBetween(step - 1, step);
    return launched.filter((rollout) => rollout.mode !== "test" && isOf(step, rollout));
  }

  /** The groups that were launched to train `step`, or to validate or test its result. */
  async groups(step: number, mode: Mode): Promise<Rollout[][]> {
    const rollouts = await this.rollouts(mode === "test" ? undefined : step);
    return byGroup(rollouts.filter((rollout) => rollout.mode === mode && isOf(step, rollout)));
  }

  /** The Trainer's own scoring of a step: each task's rollouts, in the order of the tasks. Pruned ones are absent. */
  async scored(step: number, mode: "val" | "test" = "val"): Promise<Rollout[][]> {
    const byTask: Rollout[][] = [];
    for (const group of await this.groups(step, mode)) {
      // An algorithm's own validations have other names.
      const task = group[0]?.id.match(/-(?:val|test)(\d+)-/)?.[1];
      if (task && group.every(({ status }) => status !== "cancelled")) byTask[Number(task)] = group;
    }
    return Array.from(byTask, (group) => group ?? []);
  }

  /** The latest training groups, of about `limit` rollouts in all, that were launched for a step after `step`. */
  async groupsAfter(step: number, limit: number): Promise<Rollout[][]> {
    let found: Rollout[] = [];
    const { total, page } = await listingOf(this.store, this.record.id);
    for (let end = total; end > 0 && found.length < limit; end -= PAGE) {
      const items = await page(Math.max(0, end - PAGE), Math.min(end, PAGE));
      found = [...items.filter((rollout) => rollout.mode === "train" && stepOf(rollout) >= step), ...found];
      if (!items[0] || stepOf(items[0]) < step) break;
    }
    return byGroup(found.slice(-limit));
  }

  /** The calls, spans and rewards of some rollouts. */
  async read(group: Rollout[]): Promise<StoredResult[]> {
    return this.store ? readResults(this.store, group, this.record.settings) : [];
  }

  /** Whole pages, which hold all that was launched with between `first` and `last` steps finished. */
  async #launchedBetween(first: number, last: number): Promise<Rollout[]> {
    const listing = await listingOf(this.store, this.record.id);
    const found: Rollout[] = [];
    for (let offset = first > 0 ? await offsetBefore(first, listing) : 0; ; offset += PAGE) {
      const items = await listing.page(offset, PAGE);
      found.push(...items);
      const end = items[PAGE - 1];
      if (!end || stepOf(end) > last) return found;
    }
  }
}

/** A run's rollouts in the order of their creation, and so of their steps, but for a test: that comes after later steps. */
interface Listing {
  total: number;
  page(offset: number, limit: number): Promise<Rollout[]>;
}

export async function listingOf(store: Store | null, id: string | undefined): Promise<Listing> {
  const list = async (query: RolloutQuery) => (await store?.listRollouts(query)) ?? { items: [], total: 0 };
  const [own, all] = await Promise.all([list({ runId: id, limit: 0 }), list({ limit: 0 })]);
  // A store that holds only this run can page through it without sorting.
  const runId = own.total === all.total ? undefined : id;
  return { total: own.total, page: async (offset, limit) => (await list({ runId, offset, limit })).items };
}

/** By binary search, a place at most one page before the first rollout that was launched after `step`. */
async function offsetBefore(step: number, { total, page }: Listing): Promise<number> {
  let [low, high] = [0, total];
  while (high - low > PAGE) {
    const middle = (low + high) >> 1;
    const [rollout] = await page(middle, 1);
    if (rollout && rollout.mode !== "test" && stepOf(rollout) < step) low = middle;
    else high = middle;
  }
  return low;
}

const stepOf = ({ metadata }: Rollout) => Number(metadata["agl.step"]);
/** A step trains on what was launched before it ended, and is scored by what was launched after. */
const isOf = (step: number, rollout: Rollout) => stepOf(rollout) === (rollout.mode === "train" ? step - 1 : step);

function byGroup(rollouts: Rollout[]): Rollout[][] {
  const groups = new Map<string | null, Rollout[]>();
  for (const rollout of rollouts) {
    if (!groups.get(rollout.groupId)?.push(rollout)) groups.set(rollout.groupId, [rollout]);
  }
  return [...groups.values()];
}

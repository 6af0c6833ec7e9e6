import { tripletAdapter } from "@agl/adapter-triplet";
import type { Call, JsonObject, Mode, Rollout, Store } from "@agl/types";
import { z } from "zod";
import { readGroup, type Scored } from "../trainer/results.js";
import { type MetricsLine, type RunRecord, readMetrics, readRun } from "./run-folder.js";

const PAGE = 500;

const rulesSchema = z.object({
  rewardMode: z.enum(["final", "stepSum"]).default("final"),
  overflowReward: z.number().optional(),
  agentMatch: z.object({ source: z.string(), flags: z.string() }).nullish(),
});

/** `selected` is whether the adapter passes the call on to the algorithm, as it does unless `agentMatch` excludes it. */
export type StoredResult = Omit<Scored, "calls"> & { calls: (Call & { selected: boolean })[] };

/** A group's calls, spans and rewards, under the `settings` of its run's record. */
export async function readResults(store: Store, group: Rollout[], settings: JsonObject = {}): Promise<StoredResult[]> {
  const { agentMatch: match, ...rules } = rulesSchema.parse(settings);
  const adapter = tripletAdapter({ agentMatch: match && new RegExp(match.source, match.flags) });
  return (await readGroup(store, group, rules)).map((result) => {
    const selected = new Map(adapter.adapt(result.spans).map(({ call }) => [call?.id, call]));
    const calls = result.calls.map((call) => ({ ...(selected.get(call.id) ?? call), selected: selected.has(call.id) }));
    return { ...result, calls };
  });
}

/** Reads a run, finished or not, and changes nothing. Without its store, there are metrics but no rollouts. */
export class RunReader {
  private constructor(
    readonly dir: string,
    readonly record: RunRecord,
    readonly store: Store | null,
  ) {}

  static async open(dir: string, store: Store | null): Promise<RunReader> {
    return new RunReader(dir, await readRun(dir), store);
  }

  metrics(): Promise<MetricsLine[]> {
    return readMetrics(this.dir);
  }

  /** The groups that were launched to train `step`, or to validate or test its result. */
  async groups(step: number, mode: Mode): Promise<Rollout[][]> {
    const launchedAt = mode === "train" ? step - 1 : step;
    const found: Rollout[] = [];
    for (let offset = await this.#firstLaunchedFrom(launchedAt); ; offset += PAGE) {
      const { items } = await this.#list(offset, PAGE);
      found.push(...items.filter((rollout) => stepOf(rollout) === launchedAt && rollout.mode === mode));
      const last = items[PAGE - 1];
      if (!last || stepOf(last) > launchedAt) return byGroup(found);
    }
  }

  /** The latest training groups, of about `limit` rollouts in all, that were launched for a step after `step`. */
  async groupsAfter(step: number, limit: number): Promise<Rollout[][]> {
    let found: Rollout[] = [];
    for (let end = (await this.#list(0, 0)).total; end > 0 && found.length < limit; end -= PAGE) {
      const { items } = await this.#list(Math.max(0, end - PAGE), Math.min(end, PAGE));
      found = [...items.filter((rollout) => rollout.mode === "train" && stepOf(rollout) >= step), ...found];
      if (!items[0] || stepOf(items[0]) < step) break;
    }
    return byGroup(found.slice(-limit));
  }

  async read(group: Rollout[]): Promise<StoredResult[]> {
    return this.store ? readResults(this.store, group, this.record.settings) : [];
  }

  /** Rollouts are listed in the order of their creation, and so of their steps, which allows a binary search. */
  async #firstLaunchedFrom(step: number): Promise<number> {
    let [low, high] = [0, (await this.#list(0, 0)).total];
    while (high - low > PAGE) {
      const middle = (low + high) >> 1;
      const [rollout] = (await this.#list(middle, 1)).items;
      if (rollout && stepOf(rollout) < step) low = middle;
      else high = middle;
    }
    return low;
  }

  async #list(offset: number, limit: number) {
    return (await this.store?.listRollouts({ runId: this.record.id, offset, limit })) ?? { items: [], total: 0 };
  }
}

const stepOf = ({ metadata }: Rollout) => Number(metadata["agl.step"]);

function byGroup(rollouts: Rollout[]): Rollout[][] {
  const groups = new Map<string | null, Rollout[]>();
  for (const rollout of rollouts) {
    if (!groups.get(rollout.groupId)?.push(rollout)) groups.set(rollout.groupId, [rollout]);
  }
  return [...groups.values()];
}

// What the page asks for. Each view reads only what it shows, so its cost does not grow with the run.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { type RunReader, readResults, type StoredResult } from "@agl/runs";
import { AglError, isObject, type Mode, type Rollout, type RolloutStatus, type Store } from "@agl/types";
import { diagnose } from "../inspect/diagnose.js";
import { transcriptOf } from "../inspect/transcript.js";

const GROUPS_A_PAGE = 50;
const LATEST_ROLLOUTS = 30;
const STATUSES: RolloutStatus[] = ["queuing", "requeuing", "preparing", "running", "succeeded", "failed", "cancelled"];

/** A run folder, or a store on its own. */
export interface Source {
  name: string;
  run: RunReader | null;
  store: Store | null;
}

export type Query = Partial<Record<"step" | "split" | "page" | "rollout", string>>;

export function summaries(sources: Source[]) {
  return Promise.all(
    sources.map(async ({ name, run }) => {
      const metrics = run && (await stat(join(run.dir, "metrics.jsonl")).catch(() => null));
      const { policy, algorithm, settings } = run?.record ?? {};
      const facts = [policy?.options.model ?? policy?.name, algorithm?.name, settings && `seed ${settings.seed}`];
      // The page fetches a run's views again when `version` changes.
      return {
        name,
        isRun: run !== null,
        about: facts.filter(Boolean).join(" · "),
        version: `${metrics?.mtimeMs} ${metrics?.size}`,
      };
    }),
  );
}

export const views = {
  metrics: async ({ run }: Source) => (await run?.metrics()) ?? [],

  diagnosis: async ({ run }: Source) => run && diagnose(run),

  async groups(source: Source, query: Query) {
    const all = await groupsOf(source, query);
    const start = Number(query.page ?? 0) * GROUPS_A_PAGE;
    const groups = all.slice(start, start + GROUPS_A_PAGE).map(async (group) => ({
      rollout: group[0]?.id ?? "",
      task: briefly(group[0]),
      rewards: (await read(source, group)).map(({ reward }) => reward),
    }));
    return { pages: Math.ceil(all.length / GROUPS_A_PAGE), groups: await Promise.all(groups) };
  },

  /** A rollout and its siblings. */
  async group(source: Source, { rollout: id = "" }: Query) {
    const store = storeOf(source);
    const [rollout] = (await store.listRollouts({ ids: [id] })).items;
    if (!rollout) throw new AglError("AGL_NOT_FOUND", "The store no longer has this rollout. Choose a later one.");
    const { items } = rollout.groupId ? await store.listRollouts({ groupId: rollout.groupId }) : { items: [rollout] };
    return (await read(source, items)).map((result) => ({ ...transcriptOf(result), spans: timelineOf(result) }));
  },

  async queue(source: Source) {
    const [store, runId] = [storeOf(source), source.run?.record.id];
    const count = async (status: RolloutStatus) => {
      return { status, count: (await store.listRollouts({ runId, statuses: [status], limit: 0 })).total };
    };
    const counts = await Promise.all(STATUSES.map(count));
    const offset = Math.max(
      0,
      counts.reduce((total, { count }) => total + count, -LATEST_ROLLOUTS),
    );
    const { items } = await store.listRollouts({ runId, offset, limit: LATEST_ROLLOUTS });
    const latest = items.reverse().map((rollout) => {
      const { id, mode, status, startTime, attempt } = rollout;
      return { id, mode, status, startTime, task: briefly(rollout), tries: attempt?.sequenceId ?? 0 };
    });
    return { counts, latest, workers: await store.listWorkers(), now: Date.now() / 1000 };
  },
};

/** The rows of each CSV download. */
export const tables = {
  async metrics(source: Source) {
    const lines = await views.metrics(source);
    const blank = Object.fromEntries([...new Set(lines.flatMap(Object.keys))].map((name) => [name, undefined]));
    return lines.map((line) => ({ ...blank, ...line }));
  },

  async rollouts(source: Source, query: Query) {
    const rows = [];
    for (const group of await groupsOf(source, query)) {
      for (const { id, task, reward, status, turns } of (await read(source, group)).map(transcriptOf)) {
        const reply = turns.findLast(({ call }) => call)?.text;
        rows.push({ id, task: textOf(task), reply, reward, status });
      }
    }
    return rows;
  },
};

function storeOf({ store, name }: Source): Store {
  if (store) return store;
  throw new AglError("AGL_NOT_FOUND", `${name} has no store.sqlite. Name the store that it used with --store.`);
}

const read = (source: Source, group: Rollout[]) => readResults(storeOf(source), group, source.run?.record.settings);

async function groupsOf(source: Source, { step, split = "train" }: Query): Promise<Rollout[][]> {
  storeOf(source);
  return (await source.run?.groups(Number(step), split as Mode)) ?? [];
}

/** A task's values, without the names that every task shares. */
function briefly(rollout?: Rollout): string {
  const values = isObject(rollout?.input) ? Object.values(rollout.input) : [rollout?.input];
  return values.map(textOf).join(" · ").slice(0, 160);
}

const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** Each span's place in the attempt, in seconds from its start, and how deeply it is nested. */
function timelineOf({ spans, rollout }: StoredResult) {
  const origin = rollout.attempt?.startTime ?? 0;
  const depths = new Map<string | null, number>();
  return spans
    .toSorted((a, b) => (a.startTime ?? origin) - (b.startTime ?? origin))
    .map(({ spanId, parentId, name, startTime, endTime }) => {
      const depth = (depths.get(parentId) ?? -1) + 1;
      depths.set(spanId, depth);
      return { name, depth, start: (startTime ?? origin) - origin, end: (endTime ?? startTime ?? origin) - origin };
    });
}

// What a run records of its settings and its tasks, and how it holds the same tasks out when it is opened again.

import { createHash, randomBytes } from "node:crypto";
import type { TripletAdapter } from "@agl/adapter-triplet";
import { RunReader, type RunRecord } from "@agl/runs";
import { describePlugin, readHeldOut, type TaskDigest } from "@agl/runs/internal";
import type { JsonObject, Store } from "@agl/types";
import manifest from "../../package.json" with { type: "json" };
import type { Settings } from "../config.js";

export const isDefaultBest = ({ best }: Settings) => best.metric === "val/reward" && best.goal === "max";

export const newRunId = () => `r${randomBytes(4).toString("hex")}`;

/** What `run.json` says of a run. Only settings named here are written, so no key can slip in. */
export function describeRun(
  id: string,
  settings: Settings,
  given: Pick<RunRecord, "origin" | "tasks" | "evaluation">,
): RunRecord {
  const { seed, concurrency, valEvery, valTemperature, valMissingReward, saveEvery, keepCheckpoints } = settings;
  const { keepRollouts, rolloutTimeoutSeconds, rewardMode, overflowReward, rewards, llm, adapter } = settings;
  const { valSamples, passReward, best, earlyStopping } = settings;
  const match = (adapter as Partial<TripletAdapter>).agentMatch;
  return {
    id,
    createdAt: new Date().toISOString(),
    versions: { agl: manifest.version, node: process.versions.node },
    ...given,
    policy: settings.policy ? describePlugin(settings.policy) : null,
    algorithm: settings.algorithm ? describePlugin(settings.algorithm) : null,
    settings: {
      ...{ seed, concurrency, valEvery, valTemperature, valMissingReward, saveEvery, keepCheckpoints, keepRollouts },
      ...{ rolloutTimeoutSeconds, rewardMode, overflowReward, llm: llm && { model: llm.model } },
      // Left out at their defaults, so that a run of 0.1.0 is not found to have changed.
      ...(valSamples > 1 && { valSamples }),
      ...(passReward !== 1 && { passReward }),
      ...(!isDefaultBest(settings) && { best }),
      earlyStopping,
      agentMatch: match ? { source: new RegExp(match).source, flags: new RegExp(match).flags } : null,
      rewardWeights: Object.fromEntries(Object.entries(rewards).map(([name, { weight }]) => [name, weight])),
    } as JsonObject,
  };
}

export interface TaskSets {
  train: readonly unknown[];
  val: readonly unknown[];
  test: readonly unknown[];
  /** Set when `val` was held out of the training tasks. */
  share?: number;
}

/** A run's record, and the hashes of its validation tasks if they may have been held out. */
interface Recalled {
  record: RunRecord;
  heldOut: readonly string[] | null;
}

export function firstOf({ train, val, test, share }: TaskSets, limit?: number): TaskSets {
  return { train: train.slice(0, limit), val: val.slice(0, limit), test: test.slice(0, limit), share };
}

/** Order counts, since a task's place gives it its seed and pairs its scores. */
function digest(tasks: readonly unknown[]): Required<Omit<TaskDigest, "share">> {
  const hash = createHash("sha256");
  for (const task of tasks) hash.update(`${JSON.stringify(task)}\n`);
  return { count: tasks.length, hash: hash.digest("hex").slice(0, 16) };
}

export const hashTask = (task: unknown) => digest([task]).hash;

export function digestSets({ train, val, test, share }: TaskSets): RunRecord["tasks"] {
  return { train: digest(train), val: { ...digest(val), share }, test: digest(test) };
}

/**
 * The same share of a file that has grown is another set of tasks. So those which the run held out stay its validation
 * set, and all others train. If one of them is gone, the new split stands, and is found to differ.
 */
export function holdOutAgain(sets: TaskSets, run: Recalled | null): TaskSets {
  const { share = sets.share } = run?.record.tasks?.val ?? {};
  if (!run?.heldOut || share === undefined || share !== sets.share) return sets;
  if (run.heldOut.join() === sets.val.map(hashTask).join()) return sets;
  const wanted = new Set(run.heldOut);
  const found = new Map<string, unknown>();
  const train: unknown[] = [];
  for (const task of [...sets.train, ...sets.val]) {
    const hash = hashTask(task);
    if (wanted.has(hash)) found.set(hash, task);
    else train.push(task);
  }
  return found.size < wanted.size ? sets : { ...sets, train, val: run.heldOut.map((hash) => found.get(hash)) };
}

/** A run of 0.1.0 recorded no tasks. Its metrics count those of its last validation, and its store may still hold them. */
export async function recall(dir: string, record: RunRecord, store: Store | undefined): Promise<Recalled> {
  if (record.tasks) return { record, heldOut: await readHeldOut(dir) };
  const run = await RunReader.open(dir, store ?? null);
  const last = (await run.metrics()).findLast((line) => "val/low" in line);
  const count = last?.["val/rollouts"];
  if (!last || count === undefined) return { record, heldOut: null };
  const scored = await run.scored(last.step);
  const tasks = Array.from({ length: count }, (_, index) => scored[index]?.[0]?.input);
  const isWhole = !tasks.includes(undefined);
  const val = isWhole ? digest(tasks) : { count };
  return { record: { ...record, tasks: { val } }, heldOut: isWhole ? tasks.map(hashTask) : null };
}

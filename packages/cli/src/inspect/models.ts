// From the folders that `agl compare` is given to the models that it compares, each with its scores task by task.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { type MetricsLine, RunReader, readProgress, readScores, type TaskScore } from "@agl/runs";
import { type Contender, confidenceInterval, type Subject, type Variant } from "@agl/runs/internal";
import type { Logger } from "@agl/types";
import { mean } from "@agl/utils";
import { hint } from "../display/hints.js";
import { isRun } from "../origin.js";
import { openRun } from "./open-run.js";

export interface Folder extends Subject {
  /** Up to the checkpoint, if one was named. */
  lines: MetricsLine[];
}

/** Each is a run, an evaluation, a checkpoint, or a folder of runs, which are taken in the order that they began. */
export async function readFolders(paths: string[]): Promise<Folder[]> {
  const distinct = new Map<string, Folder>();
  for (const path of paths) {
    for (const folder of await foldersAt(path)) distinct.set(`${resolve(folder.dir)} ${folder.checkpoint}`, folder);
  }
  return [...distinct.values()];
}

async function foldersAt(path: string): Promise<Folder[]> {
  const step = resolve(path).match(/[/\\]checkpoints[/\\]step-(\d+)$/)?.[1];
  if (step !== undefined) return [await readFolder(join(path, "../.."), Number(step))];
  const isParent = !isRun(path) && existsSync(path) && statSync(path).isDirectory();
  const inside = isParent
    ? readdirSync(path)
        .map((name) => join(path, name))
        .filter(isRun)
    : [];
  const folders = await Promise.all((inside.length > 0 ? inside : [path]).map((dir) => readFolder(dir)));
  return folders.sort((a, b) => a.record.createdAt.localeCompare(b.record.createdAt));
}

async function readFolder(dir: string, checkpoint?: number): Promise<Folder> {
  const run = await RunReader.open(dir);
  const lines = (await run.metrics()).filter(({ step }) => step <= (checkpoint ?? Infinity));
  return { dir, record: run.record, checkpoint, lines };
}

export interface Score extends TaskScore {
  /** The last reply of the task's first sample. */
  reply: string;
  /** How long each sample took. */
  seconds: number[];
}

export interface Model extends Contender<Score> {
  label: string;
  dirs: string[];
  /** For each seed, the step that was scored. */
  steps: number[];
}

interface Reading {
  split: "val" | "test";
  store?: string;
  log: Logger;
}

/** A lone variant is compared with the model that it started from. A run whose scores are not at hand is left out. */
export async function readModels(variants: Variant<Folder>[], reading: Reading): Promise<Model[]> {
  const models: (Model | null)[] = [];
  const [only] = variants;
  if (variants.length === 1 && only?.members[0]?.record.algorithm && reading.split === "val") {
    const members = only.members.map((folder) => ({ ...folder, checkpoint: 0, lines: folder.lines.slice(0, 1) }));
    models.push(await readModel({ label: "before training", members }, reading));
  }
  for (const variant of variants) models.push(await readModel(variant, reading));
  return models.filter((model) => model !== null);
}

async function readModel({ label, members }: Variant<Folder>, reading: Reading): Promise<Model | null> {
  const model: Model = { label, dirs: [], steps: [], seeds: [], picks: 1 };
  for (const folder of members) {
    const { step, picks } = chosenStep(folder, reading.split);
    const scores = await scoresAt(folder, step, reading);
    if (!scores) continue;
    model.dirs.push(folder.dir);
    model.steps.push(step);
    model.seeds.push(scores);
    model.picks = Math.max(picks, model.picks ?? 1);
    model.seeded = folder.record.algorithm !== null && folder.checkpoint === undefined;
  }
  return model.seeds.length > 0 ? model : null;
}

/** A run stands for the step that it ships. Being the best of its validations flatters that step's, and not its test. */
function chosenStep({ lines, checkpoint, record }: Folder, split: Reading["split"]): { step: number; picks: number } {
  if (!record.algorithm) return { step: lines[0]?.step ?? 0, picks: 1 };
  const validations = lines.filter((line) => "val/reward" in line);
  // A run of 0.1.0 does not name its best step.
  const highest = validations.toSorted((a, b) => Number(a["val/reward"]) - Number(b["val/reward"])).at(-1);
  const best = validations.at(-1)?.["val/bestStep"] ?? highest?.step ?? lines.at(-1)?.step ?? 0;
  const step = checkpoint ?? best;
  const picks = validations.filter((line) => line.step > 0).length;
  return { step, picks: split === "val" && step === best ? picks : 1 };
}

async function scoresAt(folder: Folder, step: number, { split, store, log }: Reading): Promise<Score[] | null> {
  const { dir, lines, record, checkpoint } = folder;
  const progress = await readProgress(dir);
  if (progress.status !== "finished" && checkpoint === undefined) {
    log.warn(
      `${dir} has not finished: it is ${progress.status}${record.algorithm ? ` at step ${progress.step}` : ""}.`,
    );
  }

  const run = await openRun(dir, existsSync(join(dir, "store.sqlite")) ? undefined : store);
  const scores = await readScores(run, step, split).finally(() => run.store?.close());
  // A run's test is logged with its last step, whichever step it scored.
  const due = lines.findLast((line) => split === "test" || line.step === step)?.[`${split}/rollouts`];
  if (due !== undefined && scores.flatMap(({ results }) => results).length === due) {
    return scores.map(({ results, ...score }) => {
      const reply = results[0]?.calls.at(-1)?.reply;
      const calls = reply?.tool_calls?.map(({ function: call }) => `${call.name}(${call.arguments})`) ?? [];
      const seconds = results.flatMap(({ rollout: { attempt } }) =>
        attempt?.endTime ? attempt.endTime - attempt.startTime : [],
      );
      return { ...score, reply: [reply?.content ?? "", ...calls].join(" ").trim(), seconds };
    });
  }

  const source = checkpoint === undefined ? dir : join(dir, "checkpoints", `step-${String(step).padStart(6, "0")}`);
  const again = record.algorithm
    ? ` To score it: ${hint("eval", "--run", source, "--split", split, "--out", "DIR")}`
    : "";
  const cause =
    due === undefined
      ? `has no ${split} score`
      : run.store
        ? `no longer has all the rollouts of its ${split} score`
        : "has its rollouts in another store, which --store can name,";
  log.warn(`${dir} ${cause} at step ${step}, so it is not compared task by task.${again}`);
  return null;
}

/** A model's mean with its 95% interval: over its seeds if it has several, and else over its tasks. */
export function scoreOf({ seeds }: Model, metric: string): { mean: number; interval: [number, number] | null } {
  const values = seeds.map((scores) =>
    scores.flatMap(({ reward, metrics }) => (metric === "reward" ? reward : metrics?.[metric]) ?? []),
  );
  const units = values.length > 1 ? values.map((own) => mean(own)) : values.flat();
  return { mean: mean(units), interval: units.length > 1 ? confidenceInterval(units) : null };
}

/** The seconds that a rollout took. Rollouts share a machine, so these are no independent samples and get no interval. */
export function latencyOf({ seeds }: Model): { median?: number; p95?: number } {
  const sorted = seeds.flatMap((scores) => scores.flatMap(({ seconds }) => seconds)).sort((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1];
  return { median: at(0.5), p95: at(0.95) };
}

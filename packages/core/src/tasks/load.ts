// A config's tasks: read from their sources, checked, and split.
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, extname, parse, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { AglError, failureOf, isObject, type Logger } from "@agl/types";
import { invalidInput, readRecords } from "@agl/utils";
import { distance } from "fastest-levenshtein";
import { csvReader } from "./csv.js";
import { checkImageKey, loadImages } from "./images.js";
import { readParquet } from "./parquet.js";
import { checkTasks, keysOf, type TaskSchema } from "./schema.js";
import { excerpt, keyLabel, MAX_BYTES, overLimit, type Reader, type ReadOptions, type Table } from "./table.js";

/** The path of a task file, the tasks themselves, or a function that gives them. */
export type TaskSource<Task> = string | readonly Task[] | (() => readonly Task[] | Promise<readonly Task[]>);

export interface TaskSources<Task> {
  train?: TaskSource<Task>;
  /** A number between 0 and 1 holds out that share of `train`, the same tasks whatever the run's seed. */
  val?: TaskSource<Task> | number;
  test?: TaskSource<Task>;
  /** Checks and converts each task. */
  task?: TaskSchema<Task>;
  /** The keys of a task that hold an image's path, or a list of them. The agent gets data URLs there. */
  images?: readonly string[];
}

/** Reads and checks the tasks of a config. Paths are relative to `root`, and an absent source gives no tasks. */
export async function loadTasks<Task>(
  sources: TaskSources<Task>,
  { root, log }: { root: string; log: Logger },
): Promise<{ train: Task[]; val: Task[]; test: Task[] }> {
  checkSources(sources);
  const loaded = new Map<TaskSource<Task>, Task[]>();

  async function load(name: string, given: TaskSource<Task> | undefined): Promise<Task[]> {
    if (given === undefined) return [];
    const source = typeof given === "string" ? resolve(root, given) : given;
    const tasks = loaded.get(source) ?? (await loadSource(name, source, sources, { root, log }));
    loaded.set(source, tasks);
    return tasks;
  }

  const all = await load("train", sources.train);
  const { train, val } =
    typeof sources.val === "number" ? holdOut(all, sources.val) : { train: all, val: await load("val", sources.val) };
  const test = await load("test", sources.test);
  for (const key of sources.images ?? []) checkImageKey(key, [...loaded.values()].flat());
  if (typeof sources.val !== "number") warnOfOverlap("validation", val, train, log);
  warnOfOverlap("test", test, train, log);
  checkUnseen(test, val, log);
  return { train, val, test };
}

/** Reads one task file as the Trainer would, for a config that samples, filters or converts its tasks. */
export function readTasks<Task>(path: string, task?: TaskSchema<Task>, images?: readonly string[]): Promise<Task[]> {
  return loadSource("readTasks()", resolve(path), { task, images }, { root: ".", log: console });
}

async function loadSource<Task>(
  name: string,
  source: TaskSource<Task>,
  { task, images = [] }: TaskSources<Task>,
  { root, log }: { root: string; log: Logger },
): Promise<Task[]> {
  const keys = task ? await keysOf(task) : [];
  const table = await read(name, source, { keys, log });
  const tasks = await checkTasks(table, keys, task);
  return images.length > 0
    ? loadImages(tasks, images, typeof source === "string" ? dirname(source) : root, table)
    : tasks;
}

function checkSources({ train, val, task }: TaskSources<unknown>): void {
  if (task !== undefined && typeof task?.["~standard"]?.validate !== "function") {
    throw badOption("`task` must be a schema from zod, valibot, arktype or another Standard Schema library.");
  }
  if (typeof val !== "number") return;
  if (!(val > 0 && val < 1)) throw badOption(`\`val: ${val}\` is not between 0 and 1. \`val: 0.2\` holds out a fifth.`);
  if (train === undefined) throw badOption(`\`val: ${val}\` holds out a share of \`train\`, so set \`train\` too.`);
}

async function read(name: string, source: TaskSource<unknown>, options: ReadOptions): Promise<Table> {
  if (typeof source === "string") return readTaskFile(name, source, options);
  const rows = typeof source === "function" ? await source() : source;
  if (!Array.isArray(rows)) {
    throw badOption(`\`${name}\` must be a path, an array or a function that returns one, but gave ${excerpt(rows)}.`);
  }
  return { rows, locate: (index) => `\`${name}[${index}]\``, label: keyLabel };
}

const READERS = new Map<string, Reader>([
  [".jsonl", readJson],
  [".ndjson", readJson],
  [".json", readJson],
  [".csv", csvReader([",", ";", "\t", "|"])],
  [".tsv", csvReader(["\t", ",", ";"])],
  [".parquet", readParquet],
]);

/** Reads the file that the config's key `name` points at, in the format that its extension gives. */
async function readTaskFile(name: string, path: string, options: ReadOptions): Promise<Table> {
  const stats = await stat(path).catch((error) => cannotOpen(name, path, error));
  const reader = READERS.get(extname(path).toLowerCase());
  if (stats.isDirectory()) throw invalidInput(path, `this is a folder. Point \`${name}\` at a task file.`);
  if (!reader)
    throw invalidInput(path, `a task file ends in ${[...READERS.keys()].join(", ")}. Save it as one of these.`);
  if (stats.size > MAX_BYTES) throw overLimit(path, "bytes");
  const table =
    stats.size > 0 ? await reader(path, options).catch((error) => cannotOpen(name, path, error)) : undefined;
  if (!table?.rows.length)
    throw invalidInput(path, `the file holds no tasks. Add some, or point \`${name}\` at another.`);
  return table;
}

async function readJson(path: string): Promise<Table> {
  const { values, locate, isOneLineArray } = await readRecords(path);
  if (!isOneLineArray || extname(path).toLowerCase() === ".json") return { rows: values, locate, label: keyLabel };
  const remedy = "If it lists the tasks, rename the file to .json; if it is one task, also wrap it in [ ].";
  throw invalidInput(path, `the only line is an array. ${remedy}`);
}

async function cannotOpen(name: string, path: string, cause: NodeJS.ErrnoException): Promise<never> {
  if (AglError.is(cause)) throw cause;
  if (cause.code !== "ENOENT" && cause.code !== "ENOTDIR") {
    throw invalidInput(path, `the \`${name}\` file cannot be read (${failureOf(cause).message}).`, cause);
  }
  const near = await nearName(path);
  const remedy = near ? `Did you mean ${near}?` : "A relative path starts from the config's folder.";
  throw new AglError("AGL_NOT_FOUND", `The \`${name}\` file ${path} does not exist. ${remedy}`, { cause });
}

/** The file beside `path` whose name differs by a slip, or only in its extension. */
async function nearName(path: string): Promise<string | undefined> {
  const wanted = basename(path).toLowerCase();
  const gap = (name: string) => Math.min(distance(name, wanted), parse(name).name === parse(wanted).name ? 2 : 3);
  const siblings = await readdir(dirname(path)).catch(() => []);
  const near = siblings.map((name) => ({ name, gap: gap(name.toLowerCase()) })).filter(({ gap }) => gap <= 2);
  return near.sort((a, b) => a.gap - b.gap)[0]?.name;
}

/**
 * Holds out about `share` of the tasks: those whose content hashes lowest. So the split depends neither on the run's
 * seed nor on the order of the rows, and copies of a task stay together.
 */
function holdOut<Task>(tasks: readonly Task[], share: number): { train: Task[]; val: Task[] } {
  // A CRC is quick but linear. Multiplying by 2³² / φ scatters the tasks that differ in a regular way.
  const ranks = tasks.map((task) => Math.imul(crc32(fingerprint(task)), 0x9e3779b1));
  const sorted = Int32Array.from(ranks).sort();
  const belowHighest = sorted.indexOf(sorted.at(-1) ?? 0);
  const count = Math.min(Math.max(1, Math.round(share * tasks.length)), belowHighest);
  const cut = count > 0 ? sorted[count - 1] : undefined;
  if (cut === undefined) {
    const problem = `\`val: ${share}\` needs at least two different tasks in \`train\` to split.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Add tasks, or give \`val\` tasks of its own.`);
  }
  const heldOut = ranks.map((rank) => rank <= cut);
  return { train: tasks.filter((_, index) => !heldOut[index]), val: tasks.filter((_, index) => heldOut[index]) };
}

/** How many of `tasks` also occur in `train`. */
function countSeen(tasks: readonly unknown[], train: readonly unknown[]): number {
  if (tasks.length === 0 || tasks === train) return tasks.length;
  const prints = tasks.map(fingerprint);
  const unseen = new Set(prints);
  for (const task of train) unseen.delete(fingerprint(task));
  return prints.filter((print) => !unseen.has(print)).length;
}

/** JSON with sorted keys, so that equal tasks give equal text. */
function fingerprint(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`);
  return `{${members.join()}}`;
}

function warnOfOverlap(kind: string, tasks: readonly unknown[], train: readonly unknown[], log: Logger): void {
  const seen = countSeen(tasks, train);
  if (seen === 0) return;
  const problem = `${seen} of ${tasks.length} ${kind} tasks also occur in training`;
  log.warn(`${problem}, so the ${kind} score can rise by memorising. Keep the two sets apart to measure learning.`);
}

function checkUnseen(test: readonly unknown[], val: readonly unknown[], log: Logger): void {
  const seen = countSeen(test, val);
  if (seen === 0) return;
  const reason = "`val`, which chooses the best checkpoint";
  if (seen === test.length) {
    throw badOption(
      `Every \`test\` task is also in ${reason} and so flatters its score. Give \`test\` tasks of its own, or leave it out.`,
    );
  }
  log.warn(
    `${seen} of ${test.length} test tasks also occur in ${reason}. Keep the two sets apart for an unbiased score.`,
  );
}

const badOption = (message: string) => new AglError("AGL_INVALID_OPTION", message);

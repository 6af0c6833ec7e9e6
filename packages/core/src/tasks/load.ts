import { resolve } from "node:path";
import { AglError, type Logger } from "@agl/types";
import { readTaskFile } from "./file.js";
import { checkTasks, keysOf, type TaskSchema } from "./schema.js";
import { countSeen, holdOut } from "./split.js";
import { excerpt, keyLabel, type ReadOptions, type Table } from "./table.js";

/** The path of a task file, the tasks themselves, or a function that gives them. */
export type TaskSource<Task> = string | readonly Task[] | (() => readonly Task[] | Promise<readonly Task[]>);

export interface TaskSources<Task> {
  train?: TaskSource<Task>;
  /** A number between 0 and 1 holds out that share of `train`, the same tasks whatever the run's seed. */
  val?: TaskSource<Task> | number;
  test?: TaskSource<Task>;
  /** Checks and converts each task. */
  task?: TaskSchema<Task>;
}

/** Reads and checks the tasks of a config. Paths are relative to `root`, and an absent source gives no tasks. */
export async function loadTasks<Task>(
  sources: TaskSources<Task>,
  { root, log }: { root: string; log: Logger },
): Promise<{ train: Task[]; val: Task[]; test: Task[] }> {
  checkSources(sources);
  const keys = sources.task ? await keysOf(sources.task) : [];
  const loaded = new Map<TaskSource<Task>, Task[]>();

  async function load(name: string, given: TaskSource<Task> | undefined): Promise<Task[]> {
    if (given === undefined) return [];
    const source = typeof given === "string" ? resolve(root, given) : given;
    const tasks = loaded.get(source) ?? (await checkTasks(await read(name, source, { keys, log }), keys, sources.task));
    loaded.set(source, tasks);
    return tasks;
  }

  const all = await load("train", sources.train);
  const { train, val } =
    typeof sources.val === "number" ? holdOut(all, sources.val) : { train: all, val: await load("val", sources.val) };
  const test = await load("test", sources.test);
  if (typeof sources.val !== "number") warnOfOverlap("validation", val, train, log);
  warnOfOverlap("test", test, train, log);
  checkUnseen(test, val, log);
  return { train, val, test };
}

/** Reads one task file as the Trainer would, for a config that samples, filters or converts its tasks. */
export async function readTasks<Task>(path: string, task?: TaskSchema<Task>): Promise<Task[]> {
  const keys = task ? await keysOf(task) : [];
  return checkTasks(await readTaskFile("readTasks()", resolve(path), { keys, log: console }), keys, task);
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

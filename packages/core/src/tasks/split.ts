import { crc32 } from "node:zlib";
import { AglError, isObject } from "@agl/types";

/**
 * Holds out about `share` of the tasks: those whose content hashes lowest. So the split depends neither on the run's
 * seed nor on the order of the rows, and copies of a task stay together.
 */
export function holdOut<Task>(tasks: readonly Task[], share: number): { train: Task[]; val: Task[] } {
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
export function countSeen(tasks: readonly unknown[], train: readonly unknown[]): number {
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

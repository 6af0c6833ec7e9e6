import { open, readFile, rename, writeFile } from "node:fs/promises";
import { AglError } from "@agl/types";
import type { z } from "zod";

/** The version of `run.json` and of a checkpoint's `trainer.json`. */
export const FORMAT = 1;

/** Runs writes under `dir`, and explains a failure of the file system. */
export async function writing<T>(dir: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const { code, syscall, message } = cause as NodeJS.ErrnoException;
    if (!syscall) throw cause;
    const full = code === "ENOSPC" || code === "EDQUOT" || code === "EFBIG";
    const reason = full ? "the disk is full. Free some space" : `${message}. Choose a folder that you can write to`;
    throw new AglError("AGL_STORAGE", `Cannot write to ${dir}: ${reason}.`, { cause });
  }
}

/** A reader, or a crash, sees the old text or the new and never a part. */
export async function replaceFile(path: string, text: string): Promise<void> {
  await writeFile(`${path}.partial`, text, { flush: true });
  await rename(`${path}.partial`, path);
}

export async function flush(path: string): Promise<void> {
  const file = await open(path, "r+");
  await file.sync().finally(() => file.close());
}

export const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** Reads one of a run's versioned JSON files. */
export async function readRecord<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema>> {
  try {
    const record = JSON.parse(await readFile(path, "utf8"));
    if (!(record.format > FORMAT)) return schema.parse(record);
  } catch (cause) {
    const problem = `${path} is missing or damaged.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Restore it from a copy, or start a new run.`, { cause });
  }
  throw new AglError("AGL_UNSUPPORTED", `${path} was written by a newer AGL. Upgrade AGL to open it.`);
}

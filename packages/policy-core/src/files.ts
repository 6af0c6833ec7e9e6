import { rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { AglError } from "@agl/types";
import { makeFolder, readText } from "@agl/utils";
import { z } from "zod";

const isMissing = (error: unknown) => ["ENOENT", "ENOTDIR"].includes((error as { code: string }).code);

/** `remedy` is what to do if the file is absent or malformed. */
export async function readJson<T>(path: string, schema: z.ZodType<T>, remedy: string): Promise<T> {
  try {
    return schema.parse(JSON.parse(await readText(path)));
  } catch (cause) {
    if (AglError.is(cause)) throw cause;
    if (isMissing(cause)) throw new AglError("AGL_NOT_FOUND", `${path} does not exist. ${remedy}`, { cause });
    const issue = cause instanceof z.ZodError ? cause.issues[0] : undefined;
    const reason = issue ? `${issue.path.join(".")}: ${issue.message}` : (cause as Error).message;
    throw new AglError("AGL_INVALID_INPUT", `Cannot use ${path} (${reason}). ${remedy}`, { cause });
  }
}

export function storageError(path: string, cause: unknown): AglError {
  const problem = `Cannot write ${path} (${(cause as Error).message}).`;
  return new AglError("AGL_STORAGE", `${problem} Check the free space and the permissions there.`, { cause });
}

/** Has `write` fill a neighbouring file first, so that `path` is never seen half written. */
export async function replaceFile(path: string, write: (temporary: string) => Promise<void>): Promise<void> {
  const temporary = `${path}.${crypto.randomUUID()}.tmp`;
  try {
    await makeFolder(dirname(path));
    await write(temporary);
    await rename(temporary, path);
  } catch (cause) {
    await rm(temporary, { force: true }).catch(() => {});
    throw AglError.is(cause) ? cause : storageError(path, cause);
  }
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return replaceFile(path, (temporary) => writeFile(temporary, `${JSON.stringify(value, null, 2)}\n`));
}

import { dirname, resolve } from "node:path";
import { makeFolder } from "@agl/internal";
import { AglError, failureOf } from "@agl/types";

/** Makes the folder above what `--out` names, and gives `write` its whole path. */
export async function writeOut<T>(out: string, write: (path: string) => Promise<T>): Promise<T> {
  const path = resolve(out);
  try {
    await makeFolder(dirname(path));
    return await write(path);
  } catch (cause) {
    const problem = `Cannot write ${out} (${failureOf(cause).message}).`;
    throw new AglError("AGL_STORAGE", `${problem} Choose another --out.`, { cause });
  }
}

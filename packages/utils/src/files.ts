import { mkdir, readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { invalidInput } from "./parse.js";

/** Just under the longest string that Node can hold. */
const MAX_MEGABYTES = 500;

/**
 * The text of a file in UTF-8, or in the encoding that its byte order mark names. A file that cannot be opened throws
 * Node's own error, since only the caller knows the remedy.
 */
export async function readText(path: string): Promise<string> {
  if ((await stat(path)).size > MAX_MEGABYTES * 1e6) {
    throw invalidInput(path, `the file is over the limit of ${MAX_MEGABYTES} MB. Use a part of it.`);
  }
  const bytes = await readFile(path);
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    // UTF-16 without its mark is valid UTF-8, with NULs from its first line on.
    if (!text.split("\n", 1)[0]?.includes("\0")) return text;
  } catch {
    // The remedy is the same.
  }
  const problem = "the text is not UTF-8, nor UTF-16 with a byte order mark.";
  throw invalidInput(path, `${problem} Save it as UTF-8, which in Excel is "CSV UTF-8".`);
}

/** `mkdir -p`. Node's own loops for ever where a folder that exists refuses a child as "not found", as /proc does. */
export async function makeFolder(path: string): Promise<void> {
  const dir = resolve(path);
  const create = () =>
    mkdir(dir).catch(async (error) => {
      if (!(await stat(dir).catch(() => null))?.isDirectory()) throw error;
    });
  await create().catch((error) => {
    if (error.code !== "ENOENT" || dirname(dir) === dir) throw error;
    return makeFolder(dirname(dir)).then(create);
  });
}

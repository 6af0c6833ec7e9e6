import { readdir, readFile, stat } from "node:fs/promises";
import { basename, dirname, extname, parse } from "node:path";
import { AglError, failureOf } from "@agl/types";
import { distance } from "fastest-levenshtein";
import { delimitedReader } from "./delimited.js";
import { readJson, readJsonLines } from "./json.js";
import { readParquet } from "./parquet.js";
import { invalid, MAX_BYTES, MAX_ROWS, overLimit, type Reader, type ReadOptions, type Table } from "./table.js";

const READERS = new Map<string, Reader>([
  [".jsonl", readJsonLines],
  [".ndjson", readJsonLines],
  [".json", readJson],
  [".csv", delimitedReader([",", ";", "\t", "|"])],
  [".tsv", delimitedReader(["\t", ",", ";"])],
  [".parquet", readParquet],
]);

/** Reads the file that the config's key `name` points at, in the format that its extension gives. */
export async function readTaskFile(name: string, path: string, options: ReadOptions): Promise<Table> {
  const stats = await stat(path).catch((error) => cannotOpen(name, path, error));
  const reader = READERS.get(extname(path).toLowerCase());
  if (stats.isDirectory()) throw invalid(path, `this is a folder. Point \`${name}\` at a task file.`);
  if (!reader) throw invalid(path, `a task file ends in ${[...READERS.keys()].join(", ")}. Save it as one of these.`);
  if (stats.size > MAX_BYTES) throw overLimit(path, "bytes");
  const bytes = await readFile(path).catch((error) => cannotOpen(name, path, error));
  const table = bytes.length > 0 ? await readWith(reader, path, bytes, options) : undefined;
  if (!table?.rows.length) throw invalid(path, `the file holds no tasks. Add some, or point \`${name}\` at another.`);
  if (table.rows.length > MAX_ROWS) throw overLimit(path, "rows");
  return table;
}

async function readWith(reader: Reader, path: string, bytes: Buffer, options: ReadOptions) {
  try {
    return await reader(path, bytes, options);
  } catch (cause) {
    // A regular expression runs out of stack within one quoted value that has millions of escapes.
    if (!(cause instanceof RangeError)) throw cause;
    throw invalid(path, "one quoted value is many megabytes long. Close its quote, or keep it in another file.", cause);
  }
}

async function cannotOpen(name: string, path: string, cause: NodeJS.ErrnoException): Promise<never> {
  if (cause.code !== "ENOENT" && cause.code !== "ENOTDIR") {
    throw invalid(path, `the \`${name}\` file cannot be read (${failureOf(cause).message}).`, cause);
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

import { closeSync, openSync, readSync, statSync } from "node:fs";
import { AglError } from "@agl/types";
import type { Sqlite3Static } from "@sqlite.org/sqlite-wasm";

const MAX_FILE_BYTES = 2 ** 30;
/** How far a statement that writes may grow its copy. */
const SPARE_BYTES = 2 ** 24;

/** A database file's bytes in WebAssembly's memory. */
export interface Image {
  pointer: number;
  size: number;
  capacity: number;
}

/** Holds a copy of the last file asked for. SQLite sees only that copy, and has no way to the disk. */
export class ImageCache {
  #held: (Image & { version: string }) | undefined;

  constructor(private readonly wasm: Sqlite3Static["wasm"]) {}

  load(path: string): Image {
    const { size, mtimeMs } = inspect(path);
    const version = `${size} ${mtimeMs} ${path}`;
    if (this.#held?.version === version) return this.#held;
    this.drop();
    // Not SQLite's own allocator, whose limit is for the query.
    const capacity = size + SPARE_BYTES;
    const pointer: number = this.wasm.exports.malloc(capacity);
    if (!pointer) throw refuse(path, "does not fit in memory. Train on a smaller extract of it.");
    try {
      readInto(this.wasm.heap8u().subarray(pointer, pointer + size), path);
    } catch (error) {
      this.wasm.exports.free(pointer);
      throw error;
    }
    this.#held = { pointer, size, capacity, version };
    return this.#held;
  }

  drop(): void {
    if (this.#held) this.wasm.exports.free(this.#held.pointer);
    this.#held = undefined;
  }
}

function inspect(path: string) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new AglError("AGL_NOT_FOUND", `There is no file ${path}. Give the path of a database.`);
  if (stats.size > MAX_FILE_BYTES) throw refuse(path, "is over the limit of 1 GiB. Train on a smaller extract of it.");
  if (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) {
    const remedy = "Close the program that writes to it, or run `PRAGMA wal_checkpoint(TRUNCATE)` on it.";
    throw refuse(path, `has changes that are still in its -wal file. ${remedy}`);
  }
  return stats;
}

function readInto(bytes: Uint8Array, path: string): void {
  const file = openSync(path, "r");
  try {
    readSync(file, bytes);
  } finally {
    closeSync(file);
  }
  // The offsets are those of https://sqlite.org/fileformat.html#the_database_header.
  if (Buffer.from(bytes.subarray(0, 16)).toString() !== "SQLite format 3\0") {
    throw refuse(path, "is not a SQLite database. If it holds SQL, load it with `sqlite3 new.sqlite < FILE`.");
  }
  if ((bytes[59] ?? 0) > 1) {
    throw refuse(path, "keeps its text as UTF-16. Convert it with `sqlite3 FILE .dump | sqlite3 new.sqlite`.");
  }
  // A database in memory cannot be in WAL mode.
  bytes.fill(1, 18, 20);
}

export const refuse = (path: string, problem: string) => new AglError("AGL_INVALID_INPUT", `${path} ${problem}`);

import { resolve } from "node:path";
import { createStore, type Storage } from "@agl/store-core";
import { parseOptions, type Store } from "@agl/types";
import { z } from "zod";
import { Connection } from "./connection.js";
import { prepareFile } from "./format.js";
import { SqliteTables } from "./tables.js";

const optionsSchema = z.strictObject({
  path: z.string().min(1).default("store.sqlite").describe("The file, which is created with its folder if need be."),
});
export type SqliteStoreOptions = z.input<typeof optionsSchema>;

/** How soon a process learns of another's writes. Its own it learns of at once. */
const WATCH_MS = 25;

/** A store in one file, which processes on one machine may share. What it has acknowledged survives their death. */
export function sqliteStore(options: SqliteStoreOptions | string = {}): Store {
  const { path } = parseOptions(
    "sqliteStore",
    optionsSchema,
    typeof options === "string" ? { path: options } : options,
  );
  const file = resolve(path);
  return createStore(() => openStorage(file));
}

async function openStorage(path: string): Promise<Storage> {
  const db = await Connection.open(path);
  try {
    await prepareFile(db);
  } catch (error) {
    db.close();
    throw error;
  }
  const tables = new SqliteTables(db);
  let watcher: NodeJS.Timeout | undefined;
  return {
    transaction: (work, access) => tables.transaction(access, work),
    watch(onChange) {
      let seen = db.dataVersion();
      watcher = setInterval(() => {
        const version = db.dataVersion();
        if (version !== seen) onChange();
        seen = version;
        tables.erase();
      }, WATCH_MS).unref();
    },
    close() {
      clearInterval(watcher);
      db.checkpoint();
      db.close();
    },
  };
}

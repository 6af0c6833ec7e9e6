import { existsSync } from "node:fs";
import { join } from "node:path";
import { RunReader, readRun } from "@agl/runs";
import { openStore } from "../open-store.js";

/** A run with its rollouts: those in the store that `--store` names, or else in the folder's own. Close its store. */
export async function openRun(dir: string, location?: string): Promise<RunReader> {
  await readRun(dir);
  const own = join(dir, "store.sqlite");
  const found = location ?? (existsSync(own) ? own : undefined);
  return RunReader.open(dir, found === undefined ? null : await openStore(found, { create: false }));
}

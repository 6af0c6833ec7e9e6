import { rmSync, utimes } from "node:fs";
import { readdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { AglError } from "@agl/types";

const LOCK_FILE = /^lock\.(\d+)\.(.+)$/;
const TOUCH_MS = 5000;
const STALE_MS = 30_000;

const heldHere = new Set<string>();

/**
 * Claims a folder for this process, and returns the function that frees it.
 *
 * Each contender first leaves its own file and then looks for others, so two can never both win. The file of a killed
 * trainer is ignored at once on the same machine, and on another once it has gone untouched for `STALE_MS`.
 */
export async function lock(dir: string): Promise<() => void> {
  const name = `lock.${process.pid}.${hostname()}`;
  const path = join(await realpath(dir), name);
  if (heldHere.has(path)) throw inUse(dir, name);
  heldHere.add(path);
  const timer = setInterval(() => utimes(path, new Date(), new Date(), () => {}), TOUCH_MS).unref();
  const unlock = () => {
    clearInterval(timer);
    rmSync(path, { force: true });
    heldHere.delete(path);
  };

  try {
    await writeFile(path, "");
    for (const other of await locksIn(dir)) {
      if (other === name) continue;
      if (await isHeld(dir, other)) throw inUse(dir, other);
      await rm(join(dir, other), { force: true });
    }
  } catch (error) {
    unlock();
    throw error;
  }
  return unlock;
}

/** Whether a trainer that is still alive has claimed the folder. */
export async function isLocked(dir: string): Promise<boolean> {
  for (const file of await locksIn(dir)) if (await isHeld(dir, file)) return true;
  return false;
}

const locksIn = async (dir: string) => (await readdir(dir).catch(() => [])).filter((file) => LOCK_FILE.test(file));

async function isHeld(dir: string, file: string): Promise<boolean> {
  const [, pid, host] = file.match(LOCK_FILE) ?? [];
  return host === hostname() ? isRunning(Number(pid)) : isFresh(join(dir, file));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0); // Signal 0 only asks.
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

const isFresh = (path: string) =>
  stat(path).then(
    ({ mtimeMs }) => Date.now() - mtimeMs < STALE_MS,
    () => false,
  );

function inUse(dir: string, file: string): AglError {
  const remedy = `Stop it or choose another --out. If it is no longer running, delete ${join(dir, file)}.`;
  return new AglError("AGL_CONFLICT", `Another trainer is using ${dir}. ${remedy}`);
}

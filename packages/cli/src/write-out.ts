import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import type { Socket } from "node:net";
import { dirname, resolve } from "node:path";
import { AglError, failureOf } from "@agl/types";
import { makeFolder } from "@agl/utils";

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

/** Its input ends when the process that started it does, however that dies. A worker may write for a moment longer. */
const JANITOR = `process.stdin.resume().on("close", () =>
  require("node:fs").rmSync(process.argv[1], { recursive: true, force: true, maxRetries: 10 }))`;

/** A new folder beside `path`, which does not outlive this process even if that is killed. */
export async function draftFolder(path: string): Promise<string> {
  const draft = await mkdtemp(`${path}.partial-`);
  const janitor = spawn(process.execPath, ["--eval", JANITOR, draft], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    windowsHide: true,
  });
  await once(janitor, "spawn");
  janitor.unref();
  (janitor.stdin as Socket).unref();
  return draft;
}

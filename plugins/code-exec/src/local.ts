import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readlinkSync, rmSync } from "node:fs";
import { mkdtemp, realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { AglError, parseOptions } from "@agl/types";
import { killTree, ownGroup, pythonNames } from "@agl/utils";
import { z } from "zod";
import { createExecutor, type Executor, limitFields, MAX_PRINTED, type Run } from "./executor.js";

const optionsSchema = z.strictObject({
  ...limitFields,
  language: z.enum(["python", "node"]).default("python"),
  program: z
    .string()
    .min(1)
    .optional()
    .describe("The interpreter. Unset, it is `python3` (on Windows, `python`) or this process's Node."),
});

const LANGUAGES = {
  // Isolated from the user's site packages, unbuffered and in UTF-8.
  python: { name: "Python", program: pythonNames().program, args: ["-I", "-u", "-X", "utf8"], file: "main.py" },
  node: { name: "JavaScript", program: process.execPath, args: [], file: "main.js" },
};
/** How long a process that could not be found and ended may hold the pipes open. */
const PIPE_GRACE_MS = 1000;

/** Runs each snippet in a new process and folder. This is no security sandbox: the code can do all that you can. */
export function localExecutor(options: z.input<typeof optionsSchema> = {}): Executor {
  const { language, program: given, ...limits } = parseOptions("localExecutor()", optionsSchema, options);
  const { name, program, args, file } = LANGUAGES[language];
  // The snippet starts in another folder, from which a relative path would not lead to the program.
  const command = given && /[/\\]/.test(given) ? resolve(given) : (given ?? program);
  return createExecutor(name, limits, async (run) => {
    const dir = await realpath(await mkdtemp(join(tmpdir(), "agl-code-")));
    try {
      await writeFile(join(dir, file), run.code);
      return await runIn(dir, command, [...args, file], run);
    } finally {
      remove(dir);
    }
  });
}

async function runIn(dir: string, command: string, args: string[], { signal, start, print }: Run) {
  signal.throwIfAborted();
  const env = { PATH: process.env.PATH, SYSTEMROOT: process.env.SYSTEMROOT, HOME: dir, TMPDIR: dir };
  const child = spawn(command, args, { cwd: dir, env, ...ownGroup(), stdio: ["ignore", "pipe", "pipe"] });
  const { pid, stdout, stderr } = child;
  if (pid === undefined) {
    const [cause] = await once(child, "error");
    const remedy = "Install it, or give localExecutor() its path as `program`.";
    throw new AglError("AGL_UNAVAILABLE", `${command} did not start (${cause.code}). ${remedy}`, { cause });
  }
  const closed = once(child, "close");
  const stop = () => {
    killTree(child, "SIGKILL");
    child.kill("SIGKILL"); // It may have left its own group.
    for (const id of processesIn(dir)) kill(id);
  };
  let errors = "";
  stdout.setEncoding("utf8").on("data", print);
  stderr.setEncoding("utf8").on("data", (text: string) => {
    errors = (errors + text).slice(-MAX_PRINTED);
  });
  running.set(dir, stop);
  if (running.size === 1) process.on("exit", abandonAll);
  start();
  try {
    await once(child, "exit", { signal });
  } finally {
    stop();
    await Promise.race([closed, setTimeout(PIPE_GRACE_MS, null, { ref: false })]);
    for (const pipe of [stdout, stderr]) pipe.destroy();
    running.delete(dir);
    if (running.size === 0) process.off("exit", abandonAll);
  }
  // The folder's random name would make the same code give different tokens each time.
  const told = errors.replaceAll(join(dir, "/"), "").trimEnd();
  return told || (child.exitCode === 0 ? undefined : `The process ended with ${child.signalCode ?? child.exitCode}`);
}

const running = new Map<string, () => void>();

function abandonAll(): void {
  for (const [dir, stop] of running) {
    stop();
    remove(dir);
  }
}

function remove(dir: string): void {
  try {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // Windows keeps a folder that a process still works in. That is no reason to lose the snippet's output.
  }
}

/** On Linux, the processes that work in a snippet's folder, which finds those that left its group. */
function processesIn(dir: string): number[] {
  if (process.platform !== "linux") return [];
  const worksHere = (pid: number) => {
    try {
      return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${dir}/`);
    } catch {
      return false; // It has ended, or is another user's.
    }
  };
  return readdirSync("/proc").map(Number).filter(Number.isInteger).filter(worksHere);
}

function kill(id: number): void {
  try {
    process.kill(id, "SIGKILL");
  } catch {
    // It has already ended.
  }
}

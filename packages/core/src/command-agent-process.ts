import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { killTree, ownGroup } from "@agl/utils";
import spawn from "cross-spawn";

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** The end of each stream: at least its last `keep` characters. */
  stdout: string;
  stderr: string;
}

interface Launch {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: string;
  keep: number;
  signal: AbortSignal;
}

/** How long a program has to clean up when told to stop, and how long its pipes may outlive it. */
const GRACE_MS = 1000;

const running = new Set<ChildProcess>();
const killAll = () => {
  for (const child of running) killTree(child, "SIGKILL");
};

/** Runs a program to its end, and leaves none of its children behind. Rejects if it cannot start, or on abort. */
export async function runProcess(program: string, args: string[], launch: Launch): Promise<Exit> {
  const { cwd, env, input, keep, signal } = launch;
  signal.throwIfAborted();
  // On Windows, Node's own `spawn` cannot start a .cmd file, such as npx.
  const child = spawn(program, args, { cwd, env, ...ownGroup() }) as ChildProcessWithoutNullStreams;
  if (child.pid === undefined) await once(child, "spawn");
  const closed = new Promise((resolve) => child.once("close", resolve));
  const [stdout, stderr] = [tailOf(child.stdout, keep), tailOf(child.stderr, keep)];
  // A program is free to exit without reading its input.
  child.stdin.on("error", () => {}).end(input);

  let timer: NodeJS.Timeout | undefined;
  const stop = () => {
    killTree(child, "SIGTERM");
    timer = setTimeout(killTree, GRACE_MS, child, "SIGKILL");
  };
  signal.addEventListener("abort", stop);
  if (running.size === 0) process.on("exit", killAll);
  running.add(child);

  // On Windows, a program that was not found is an error here, in place of its exit.
  await once(child, "exit").finally(() => {
    signal.removeEventListener("abort", stop);
    clearTimeout(timer);
    killTree(child, "SIGKILL");
    running.delete(child);
    if (running.size === 0) process.off("exit", killAll);
  });

  // A daemon that left the group still holds the pipes. Waiting one more turn lets a busy event loop drain them first.
  const closePipes = () => setImmediate(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()));
  timer = setTimeout(closePipes, GRACE_MS);
  await closed;
  clearTimeout(timer);
  signal.throwIfAborted();
  return { code: child.exitCode, signal: child.signalCode, stdout: stdout(), stderr: stderr() };
}

function tailOf(stream: Readable, keep: number): () => string {
  let text = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    text += chunk;
    if (text.length > 2 * keep) text = text.slice(-keep);
  });
  return () => text;
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { AglError, type ErrorCode } from "@agl/types";
import { z } from "zod";
import { connect } from "./client.js";
import { LAUNCHED, type Report } from "./command.js";

/** Long enough to download a small model. */
const DEADLINE_SECONDS = 600;
const POLL_MS = 25;

export interface Launched {
  url: string;
  pid: number;
  /** Resolves once the server has exited. */
  close(): Promise<void>;
}

/**
 * Starts a `runCommand` program with these flags, and waits until it is healthy. The server exits when this process
 * does, and does not keep it alive. Only that one child is ever signalled, and only through its handle.
 */
export async function launch(
  name: string,
  program: URL,
  { token, ...flags }: { token?: string; [flag: string]: string | number | undefined },
): Promise<Launched> {
  const args = Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
  const child = spawn(process.execPath, [fileURLToPath(program), ...args], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    // Anyone on the machine can read a command line.
    env: { ...process.env, [LAUNCHED]: "1", AGL_TOKEN: token ?? "" },
    windowsHide: true,
  });
  await once(child, "spawn");
  const state: { url?: string; error?: AglError } = {};
  child.on("message", (report: Report) => {
    if ("url" in report) state.url = report.url;
    else state.error = new AglError(report.failure.code as ErrorCode, `${name}: ${report.failure.message}`);
  });
  const exited = once(child, "close").then(([code, signal]) => {
    const problem = `${name} exited (${signal ?? `code ${code}`}) before it was ready.`;
    state.error ??= new AglError("AGL_UNAVAILABLE", `${problem} Run it by hand to see why.`);
  });
  async function close(): Promise<void> {
    child.ref();
    child.channel?.ref();
    child.kill("SIGKILL"); // It holds nothing that must be saved.
    await exited;
  }
  const isHealthy = (url: string) =>
    connect(name, { url, token })("GET /health", z.object({ status: z.literal("ok") })).catch(() => false);

  const deadline = Date.now() + 1000 * DEADLINE_SECONDS;
  while (!state.error && Date.now() < deadline) {
    if (state.url && (await isHealthy(state.url))) {
      child.unref();
      child.channel?.unref();
      return { url: state.url, pid: child.pid as number, close };
    }
    await sleep(POLL_MS);
  }
  const late = `${name} was not ready after ${DEADLINE_SECONDS} s. Run it by hand to see why.`;
  const error = state.error ?? new AglError("AGL_TIMEOUT", late);
  await close();
  throw error;
}

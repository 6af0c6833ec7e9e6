// Store servers as child processes, for tests and benchmarks. `agl store` runs from its build.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { listenNode } from "@agl/utils/http";

export const AGL = fileURLToPath(new URL("../../packages/cli/dist/bin.js", import.meta.url));

/** Without this, importing Agent Lightning fetches a price list. */
export const LIGHTNING_ENV = { ...process.env, LITELLM_LOCAL_MODEL_COST_MAP: "True" };

export interface Server {
  url: string;
  child: ChildProcess;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export async function stopProcess(child: ChildProcess, signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "close");
}

export async function freePort(): Promise<number> {
  const { url, close } = await listenNode(() => {}, {});
  await close();
  return Number(new URL(url).port);
}

/** `prefix` is a command that runs the rest of its line, as `nsenter` does. */
export async function startAglStore(flags: string[], prefix: string[] = []): Promise<Server> {
  const [program = "", ...args] = [...prefix, process.execPath, AGL, "store", "--port", "0", ...flags];
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const errors: Buffer[] = [];
  child.stderr.on("data", (chunk) => errors.push(chunk));
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\S+\d/.exec(line)?.[0];
    if (url) return { url, child, stop: (signal) => stopProcess(child, signal) };
  }
  throw new Error(`agl store did not start. ${Buffer.concat(errors)}`);
}

/** Agent Lightning's own server, with its default store, which is in memory. */
export async function startLightningStore(python: string): Promise<Server> {
  const port = String(await freePort());
  const args = ["-m", "agentlightning.cli.store", "--host", "127.0.0.1", "--port", port, "--log-level", "ERROR"];
  const child = spawn(python, args, { env: LIGHTNING_ENV, stdio: "ignore" });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/v1/agl/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null)
      throw new Error(`Agent Lightning's store did not start. Run ${python} ${args.join(" ")}`);
    await sleep(50);
  }
  return { url, child, stop: (signal) => stopProcess(child, signal) };
}

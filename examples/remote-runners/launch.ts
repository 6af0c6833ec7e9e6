// Starts a store, two runners and a trainer as four processes. The README gives the same commands for four machines.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const bin = createRequire(import.meta.url).resolve("@agl/cli/bin.js");
const config = fileURLToPath(new URL("agl.config.ts", import.meta.url));
const agl = (stdout: "pipe" | "inherit", ...args: string[]) =>
  spawn(process.execPath, [bin, ...args], { stdio: ["ignore", stdout, "inherit"] });

const store = agl("pipe", "store", "--port", "0", "--db", "runs/shared.sqlite");
const [banner] = await once(store.stdout ?? store, "data");
const [url = ""] = String(banner).match(/http:\/\/[\d.]+:\d+/) ?? [];

const runners = [1, 2].map(() => agl("pipe", "runner", config, "--store", url));
for (const runner of runners) runner.stdout?.resume();
const trainer = agl("inherit", "train", config, "--store", url, ...process.argv.slice(2));

[process.exitCode] = await once(trainer, "exit");
for (const child of [...runners, store]) child.kill();

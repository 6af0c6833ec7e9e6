import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Job, Result } from "./engine.js";
import { MODEL } from "./workloads.js";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Runs a program to its end and returns its stdout. Its stderr is shown only if it fails. */
export function run(program: string, args: string[], input?: unknown): string {
  const env = { ...process.env, HF_HUB_DISABLE_TELEMETRY: "1" };
  const result = spawnSync(program, args, { env, input: JSON.stringify(input), encoding: "utf8", maxBuffer: 1e9 });
  if (result.status === 0) return result.stdout;
  throw new Error(`${program} ${args.join(" ")} failed.\n${result.error?.message ?? result.stderr.slice(-4000)}`);
}

/** A folder that `make` fills once, and that later runs reuse. */
export async function scratch(name: string, make: (dir: string) => unknown): Promise<string> {
  const dir = join(process.env.AGL_BENCH_DIR ?? here(".cache"), name);
  if (existsSync(join(dir, ".complete"))) return dir;
  console.error(`Preparing ${dir}`);
  mkdirSync(dir, { recursive: true });
  await make(dir);
  writeFileSync(join(dir, ".complete"), "");
  return dir;
}

/** The interpreter that AGL_BENCH_PYTHON names, or else a scratch one with TRL. */
export async function python(): Promise<string> {
  if (process.env.AGL_BENCH_PYTHON) return process.env.AGL_BENCH_PYTHON;
  const venv = await scratch("venv", (dir) => {
    run("python3", ["-m", "venv", dir]);
    run(join(dir, "bin/python"), ["-m", "pip", "install", "-r", here("requirements.txt")]);
  });
  return join(venv, "bin/python");
}

const lastLine = (output: string) => JSON.parse(output.trim().split("\n").at(-1) as string);

export const engine = (job: Job): Result =>
  lastLine(run(process.execPath, ["--import", "jiti/register", here("engine.ts")], job));

export const peer = async <T>(job: object): Promise<T> =>
  lastLine(run(await python(), [here("peer.py")], { model: MODEL, ...job }));

export function firstTokenSeconds(): number {
  const program = `
    const { onnxPolicy } = await import("${import.meta.resolve("@agl/policy-onnx")}");
    const policy = await onnxPolicy({ model: "${MODEL}" }).open({ seed: 0, log: { debug() {} } });
    const prompt = await policy.encodeChat({ messages: [{ role: "user", content: "Hello" }] });
    await policy.sample({ prompt, maxTokens: 1 });
    console.log(performance.now() / 1000);`;
  return lastLine(run(process.execPath, ["--input-type=module", "--eval", program]));
}

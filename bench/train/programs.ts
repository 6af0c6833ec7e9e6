import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Job, Result } from "./engine.js";
import { type Cost, MODEL } from "./workloads.js";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Runs a program to its end and returns its stdout. Its stderr is shown only if it fails. */
export function run(program: string, args: string[], input?: unknown, options: SpawnSyncOptions = {}): string {
  const env = { ...process.env, HF_HUB_DISABLE_TELEMETRY: "1" };
  const result = spawnSync(program, args, {
    env,
    ...options,
    input: JSON.stringify(input),
    encoding: "utf8",
    maxBuffer: 1e9,
  });
  if (result.status === 0) return result.stdout;
  throw new Error(`${program} ${args.join(" ")} failed.\n${result.error?.message ?? result.stderr.slice(-4000)}`, {
    cause: result.error,
  });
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

/** Runs a job on the engine of this checkout, or of another that has been compiled. */
export const engine = (job: Job, checkout = here("../..")): Result =>
  lastLine(run(process.execPath, ["--import", "jiti/register", "bench/train/engine.ts"], job, { cwd: checkout }));

/** Undefined if it had to be stopped after `timeout` milliseconds. */
export async function peer(job: object, timeout?: number): Promise<Cost | undefined> {
  try {
    return lastLine(run(await python(), [here("peer.py")], { model: MODEL, ...job }, { timeout }));
  } catch (error) {
    if ((error as { cause?: { code?: string } }).cause?.code === "ETIMEDOUT") return undefined;
    throw error;
  }
}

/** Runs the engine's tests on a device. */
export function check(device: string): string {
  const suites = ["gpu-core/test/gradients", "policy-onnx/test/families", "policy-onnx/test/gpu"];
  const args = ["node_modules/vitest/vitest.mjs", "run", "--project=unit", "--testTimeout=300000", ...suites];
  const options = { cwd: here("../.."), env: { ...process.env, AGL_TEST_DEVICE: device, NO_COLOR: "1" } };
  return run(process.execPath, args, undefined, options).match(/Tests .*/)?.[0] ?? "";
}

export function firstTokenSeconds(): number {
  const program = `
    const { onnxPolicy } = await import("${import.meta.resolve("@agl/policy-onnx")}");
    const policy = await onnxPolicy({ model: "${MODEL}" }).open({ seed: 0, log: { debug() {}, info() {} } });
    const prompt = await policy.encodeChat({ messages: [{ role: "user", content: "Hello" }] });
    await policy.sample({ prompt, maxTokens: 1 });
    console.log(performance.now() / 1000);`;
  return lastLine(run(process.execPath, ["--input-type=module", "--eval", program]));
}

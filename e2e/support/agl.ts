import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createJiti } from "jiti";
import { onTestFinished } from "vitest";

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const BIN = inRepository("packages/cli/bin.js");

/** A new folder outside the checkout, with these files in it. It goes when the test ends. */
export function project(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "agl é "));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

const TOY = inRepository("e2e/support/toy.ts");

/** A project whose config is `toy(changes)`, where `changes` is source code. */
export function toyProject(changes = "{}", files = {}) {
  const dir = project({
    "agl.config.ts": `
      import { agent, ask, questions, toy } from ${JSON.stringify(TOY)};
      import { grpo } from "@agl/algo-grpo";
      import { onnxPolicy } from "@agl/policy-onnx";
      import { bigramPolicy } from "@agl/testing";
      export default toy(${changes});`,
    "node_modules/.keep": "",
    ...files,
  });
  // Loading a compiler is a quarter of a short command's work. This one is loaded once, and fills the command's cache.
  const config = join(dir, "agl.config.ts");
  const jiti = createJiti(config, { fsCache: true, interopDefault: true });
  for (const filename of [config, TOY]) {
    jiti.transform({ filename, source: readFileSync(filename, "utf8"), ts: true, async: true });
  }
  return dir;
}

/** Starts the built command. `printed` resolves to the match once its output matches, and `done` when it has exited. */
export function start(cwd, args, { env = {}, prefix = [] } = {}) {
  const [program, ...rest] = [...prefix, process.execPath, BIN, ...args];
  const child = spawn(program, rest, { cwd, env: { ...process.env, npm_package_name: undefined, ...env } });
  // Its folder is removed next, which a process that is still writing would fill again.
  onTestFinished(async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  });
  const text = { stdout: "", stderr: "", output: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      text[name] += chunk;
      text.output += chunk;
      child.emit("output");
    });
  }
  const done = once(child, "close").then(([code, signal]) => ({ code, signal, ...text }));
  async function printed(pattern) {
    while (!pattern.test(text.output)) {
      const ended = await Promise.race([once(child, "output").then(() => false), done]);
      if (ended && !pattern.test(text.output)) throw new Error(`It ended without ${pattern}:\n${text.output}`);
    }
    return text.output.match(pattern);
  }
  return { child, done, printed };
}

export const agl = (cwd, args, options = {}) => start(cwd, args, options).done;

/** What a command that must succeed prints under `--json`. */
export async function aglJson(cwd, args, options = {}) {
  const { code, stdout, stderr } = await agl(cwd, [...args, "--json"], options);
  if (code !== 0) throw new Error(`agl ${args.join(" ")} exited with ${code}:\n${stderr}`);
  return JSON.parse(stdout);
}

export const readMetrics = (run) =>
  readFileSync(join(run, "metrics.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const withoutTimes = (lines) =>
  lines.map((line) => Object.fromEntries(Object.entries(line).filter(([name]) => !name.startsWith("time/"))));

/** The last weights and the metrics of a run of the bigram policy, to compare with another's. */
export const outcome = (dir, run) => {
  const last = readdirSync(join(dir, run, "checkpoints")).at(-1);
  const weights = readFileSync(join(dir, run, "checkpoints", last, "bigram.json"), "utf8");
  return { last, weights, metrics: withoutTimes(readMetrics(join(dir, run))) };
};

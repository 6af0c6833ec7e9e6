import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { type Agent, type AgentContext, type AgentResult, AglError, jsonSchema, parseOptions } from "@agl/types";
import { hideKnown } from "@agl/types/internal";
import { killTree, ownGroup, pythonNames } from "@agl/utils";
import spawn from "cross-spawn";
import { z } from "zod";

const optionsSchema = z.strictObject({
  cwd: z.string().default(".").describe("Where the program runs, relative to the config's folder."),
  env: z.record(z.string(), z.string().optional()).default({}).describe("Variables to add; `undefined` removes one."),
});
export type CommandAgentOptions = z.input<typeof optionsSchema>;

const rewardSchema = z.union([z.number(), z.boolean(), z.null()], "expected a finite number, a boolean or null");
const resultSchema = z
  .object({ reward: rewardSchema, output: jsonSchema, metrics: z.record(z.string(), z.number()) })
  .partial()
  .refine((result) => Object.keys(result).length > 0, "it has no `reward`, `output` or `metrics`");

const MAX_RESULT_CHARS = 1_000_000;
const STDERR_CHARS = 2000;

/**
 * An agent that is a program in any language, run once per rollout and without a shell. It reads the task as JSON on
 * stdin, finds the model through `OPENAI_BASE_URL`, `OPENAI_API_KEY` and `OPENAI_MODEL`, and prints its reward or a
 * JSON result as its last line.
 *
 * @example commandAgent(["python3", "agent.py"])
 */
export function commandAgent<Task = unknown>(
  command: string | readonly string[],
  options: CommandAgentOptions = {},
): Agent<Task> {
  const [program, ...args] = wordsOf(command);
  const config = parseOptions("commandAgent", optionsSchema, options);

  return async (task, ctx) => {
    const cwd = resolve(ctx.root ?? ".", config.cwd);
    const inherited = { ...process.env, ...config.env };
    const env = { ...inherited, ...modelVariables(ctx, inherited) };
    const launch = { cwd, env, input: `${asciiJson(task)}\n`, keep: 2 * MAX_RESULT_CHARS, signal: ctx.signal };
    const exit = await runProcess(program, args, launch).catch((error) => {
      throw ctx.signal.aborted ? error : cannotStart(program, cwd, error);
    });

    const redact = (text: string) => hideKnown(text, env);
    const fail = (problem: string) => {
      const name = redact([program, ...args].join(" ")).slice(0, 100);
      const tail = redact(exit.stderr).trim().slice(-STDERR_CHARS);
      return new AglError("AGL_COMMAND_FAILED", `\`${name}\` ${problem}${tail && ` Its stderr ends:\n${tail}`}`);
    };
    if (exit.code !== 0) throw fail(exit.signal ? `was killed by ${exit.signal}.` : `exited with code ${exit.code}.`);
    return parseResult(redact(exit.stdout), fail);
  };
}

/** A string is split at spaces. Anything that only a shell would understand is refused, not passed on as text. */
function wordsOf(command: string | readonly string[]): [string, ...string[]] {
  const example = 'as in ["python3", "my agent.py"]';
  if (typeof command === "string" && /["'`|&;<>$*\n]|^\s*\w+=/.test(command)) {
    const problem = "commandAgent runs no shell, so quotes, pipes and variables mean nothing in its command.";
    throw new AglError("AGL_INVALID_OPTION", `${problem} List the program and its arguments, ${example}.`);
  }
  const words = typeof command === "string" ? command.trim().split(/\s+/) : command;
  const parsed = z.tuple([z.string().min(1)], z.string()).safeParse(words);
  if (parsed.success) return parsed.data;
  throw new AglError("AGL_INVALID_OPTION", `commandAgent needs a program and its arguments as strings, ${example}.`);
}

function modelVariables(ctx: AgentContext, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { baseURL, apiKey, model } = ctx.llm;
  const bypass = [env.no_proxy ?? env.NO_PROXY, new URL(baseURL).hostname].filter(Boolean).join();
  return {
    OPENAI_BASE_URL: baseURL,
    OPENAI_API_KEY: apiKey,
    OPENAI_MODEL: model,
    // LangChain, LlamaIndex and LiteLLM read this older name.
    OPENAI_API_BASE: baseURL,
    // Anthropic's SDKs add the `/v1` themselves, and would send a user's own token beside the key.
    ANTHROPIC_BASE_URL: baseURL.replace(/\/v1\/?$/, ""),
    ANTHROPIC_API_KEY: apiKey,
    ANTHROPIC_MODEL: model,
    ANTHROPIC_AUTH_TOKEN: undefined,
    // Python sends even loopback requests through HTTP_PROXY.
    ...(bypass.startsWith("*") ? {} : { no_proxy: bypass, NO_PROXY: bypass }),
  };
}

/** JSON that reads the same in whatever encoding the program assumes for stdin. */
function asciiJson(value: unknown): string {
  const toEscape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value ?? null).replace(/[\u0080-\uffff]/g, toEscape);
}

function cannotStart(program: string, cwd: string, cause: NodeJS.ErrnoException): AglError {
  if (!existsSync(cwd)) {
    return new AglError("AGL_NOT_FOUND", `The folder ${cwd} does not exist. Check commandAgent's \`cwd\`.`);
  }
  if (cause.code === "ENOENT") {
    const remedy = `Install it, or give its path from ${cwd}, such as ./agent or ${pythonNames().inVenv}.`;
    return new AglError("AGL_NOT_FOUND", `The program \`${program}\` was not found. ${remedy}`);
  }
  const remedy = cause.code === "EACCES" ? " Make it executable, or put its interpreter first in the command." : "";
  return new AglError("AGL_COMMAND_FAILED", `The program \`${program}\` cannot start (${cause.code}).${remedy}`);
}

function parseResult(stdout: string, fail: (problem: string) => Error): AgentResult {
  const text = stdout.trimEnd();
  const line = text.slice(Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1).trim();
  const remedy = 'Its last line must be the reward, such as 0.5, or JSON such as {"reward": 1, "output": "42"}.';
  if (line === "") throw fail(`printed nothing. ${remedy}`);
  if (line.length > MAX_RESULT_CHARS) {
    throw fail(`ended with a line over the limit of ${MAX_RESULT_CHARS} characters. Print a shorter \`output\`.`);
  }
  const parsed = (line.startsWith("{") ? resultSchema : rewardSchema).safeParse(parseValue(line));
  if (parsed.success) return parsed.data;
  const issue = parsed.error.issues.find(({ code, path }) => path.length > 0 || code === "custom");
  const reason = issue ? ` (${[...issue.path.map(String), issue.message].join(": ")})` : "";
  throw fail(`ended with \`${line.length > 100 ? `${line.slice(0, 99)}…` : line}\`${reason}. ${remedy}`);
}

/** JSON, or a lone value as other languages print it: `True`, `None`, `.5`. */
function parseValue(line: string): unknown {
  if (/^[-+]?\.\d+$/.test(line)) return Number(line);
  try {
    return JSON.parse(/^(true|false|none)$/i.test(line) ? line.toLowerCase().replace("none", "null") : line);
  } catch {
    return undefined;
  }
}

interface Exit {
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
async function runProcess(program: string, args: string[], launch: Launch): Promise<Exit> {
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

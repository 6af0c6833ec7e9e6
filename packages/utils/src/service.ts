// What a small JSON server needs around its routes: a listener, a client, a command and a launcher for that command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { AglError, type ErrorCode, type Failure, failureOf, parseOptions } from "@agl/types";
import { z } from "zod";
import { createGuard, type Listening, listenNode, readBytes } from "./http.js";
import { parseOrRefuse } from "./parse.js";

export const addressSchema = z.strictObject({
  host: z.string().min(1).default("127.0.0.1").describe("The address to listen on. Unset, 127.0.0.1."),
  port: z.int().min(0).max(65_535).default(0).describe("Unset, any free port."),
  token: z.string().min(1).optional().describe("Required of every caller, and needed to listen beyond loopback."),
});

/** Takes the body, and gives the reply to send as JSON. */
type Route = (body: string) => unknown;

const STATUSES: Record<string, number> = {
  AGL_INVALID_INPUT: 400,
  AGL_UNAUTHORIZED: 401,
  AGL_NOT_FOUND: 404,
  AGL_TOO_LARGE: 413,
  AGL_UNAVAILABLE: 503,
};

/**
 * Serves routes named like "POST /mem/add", whose paths may be called with a last slash. A body may have 1 MiB, or what
 * `maxMib` gives its route. A refusal is `{ error: { code, message } }`.
 */
export function serveRoutes(
  routes: Record<string, Route>,
  address: z.output<typeof addressSchema>,
  maxMib: Record<string, number> = {},
): Promise<Listening> {
  const admit = createGuard(address);

  async function answer(request: IncomingMessage): Promise<unknown> {
    const name = `${request.method} ${admit(request).replace(/\/?(\?.*)?$/s, "")}`;
    const route = routes[name];
    if (!route) throw new AglError("AGL_NOT_FOUND", `No such route. Use one of: ${Object.keys(routes).join(", ")}.`);
    return route(String(await readBytes(request, maxMib[name] ?? 1, "Send less at a time.")));
  }

  return listenNode(async (request, response) => {
    const send = (status: number, body: unknown) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    try {
      send(200, await answer(request));
    } catch (thrown) {
      const error = failureOf(thrown);
      send(STATUSES[error.code] ?? 500, { error });
    }
  }, address);
}

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: string): z.output<Schema> {
  const refuse = (problem: string) => new AglError("AGL_INVALID_INPUT", `The request's body is wrong: ${problem}.`);
  let value: unknown;
  try {
    value = JSON.parse(body);
  } catch {
    throw refuse("it is not JSON");
  }
  return parseOrRefuse(schema, value, refuse);
}

const TIMEOUT_MS = 120_000;

const refusalSchema = z.object({ error: z.object({ code: z.string().startsWith("AGL_"), message: z.string() }) });

export const clientSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" }),
  token: z.string().min(1).optional(),
});

/** Calls a route, such as "POST /mem/add", and checks the reply. */
export type Ask = <Reply>(route: string, reply: z.ZodType<Reply>, body?: unknown) => Promise<Reply>;

/** A client of the server that `command` starts. */
export function connect(command: string, { url, token }: z.output<typeof clientSchema>): Ask {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  // Only the origin is shown, since the path may hold a token.
  const unavailable = (problem: string, cause?: unknown) =>
    new AglError("AGL_UNAVAILABLE", `${new URL(url).origin} ${problem}. Check that \`${command}\` runs there.`, {
      cause,
    });

  return async (route, reply, body) => {
    const [method, path] = route.split(" ");
    const request = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(`${url.replace(/\/+$/, "")}${path}`, request).catch((error) => {
      throw unavailable(`did not answer (${failureOf(error.cause ?? error).message})`, error);
    });
    const value: unknown = await response.json().catch(() => undefined);
    const parsed = reply.safeParse(value);
    if (response.ok && parsed.success) return parsed.data;
    const refusal = refusalSchema.safeParse(value).data?.error;
    if (refusal) throw new AglError(refusal.code as ErrorCode, refusal.message);
    throw unavailable(`gave an unknown reply to ${route} (HTTP ${response.status})`);
  };
}

/** What a launched server tells its launcher. */
type Report = { url: string } | { failure: Failure };
/** Set by a launcher, so that a server which is forked by anything else lives on without its parent. */
const LAUNCHED = "AGL_LAUNCHED";

/** The whole of a server's command. Each key of `schema` is a flag. */
export async function runCommand<Schema extends z.ZodObject>(
  name: string,
  schema: Schema,
  serve: (options: z.output<Schema>) => Promise<{ url: string; ready?: Promise<void> }>,
): Promise<void> {
  const launched = process.env[LAUNCHED] !== undefined;
  const report = (message: Report) => new Promise((sent) => process.send?.(message, undefined, {}, sent));
  if (launched) {
    // The system closes the channel however the launcher ends, SIGKILL included.
    if (!process.connected) process.exit();
    process.on("disconnect", () => process.exit());
    // Ctrl-C reaches the launcher too, which may still need this server while it stops.
    process.on("SIGINT", () => {});
  }
  try {
    const flags = readFlags(name, schema.shape);
    if (flags.help) return console.log(usage(name, schema.shape));
    const { url, ready } = await serve(parseOptions(name, schema, flags));
    if (launched) await report({ url });
    else console.log(`${name} is listening at ${url}. Ctrl-C stops it.`);
    await ready;
  } catch (error) {
    const failure = failureOf(error);
    if (launched) await report({ failure });
    else console.error(failure.message);
    process.exit(failure.code === "AGL_INVALID_OPTION" || failure.code === "AGL_CONFLICT" ? 2 : 1);
  }
}

type Shape = Record<string, z.ZodType>;

function readFlags(name: string, shape: Shape): Record<string, unknown> {
  const options = Object.fromEntries(Object.keys(shape).map((key) => [key, { type: "string" } as const]));
  try {
    const { values } = parseArgs({ options: { ...options, help: { type: "boolean", short: "h" } } });
    const typed = Object.entries(values).map(([key, value]) => {
      const isNumber = shape[key]?.safeParse(value).success === false && /\d/.test(String(value));
      return [key, isNumber ? Number(value) : value];
    });
    return { token: process.env.AGL_TOKEN || undefined, ...Object.fromEntries(typed) };
  } catch (cause) {
    throw new AglError("AGL_INVALID_OPTION", `${failureOf(cause).message}\n\n${usage(name, shape)}`, { cause });
  }
}

function usage(name: string, shape: Shape): string {
  const flags = Object.entries(shape).map(([key, { description }]) => `  --${key.padEnd(10)} ${description}`);
  return [`Usage: ${name} [options]`, "", ...flags, "", "The token may also be given as AGL_TOKEN."].join("\n");
}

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

import { parseArgs } from "node:util";
import { AglError, type Failure, failureOf, parseOptions } from "@agl/types";
import type { z } from "zod";

/** What a launched server tells its launcher. */
export type Report = { url: string } | { failure: Failure };
/** Set by a launcher, so that a server which is forked by anything else lives on without its parent. */
export const LAUNCHED = "AGL_LAUNCHED";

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

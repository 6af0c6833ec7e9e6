import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Config } from "@agl/core";
import { claimUncaught } from "@agl/core/internal";
import { AglError, failureOf, isObject, type JsonObject } from "@agl/types";
import { rememberSecrets } from "@agl/types/internal";
import { readText } from "@agl/utils";
import { parse } from "dotenv";
import { howToInstall } from "./display/hints.js";
import { importConfig } from "./importer.js";
import { applyOverrides } from "./overrides.js";

const NAMES = ["ts", "mts", "js", "mjs"].map((extension) => `agl.config.${extension}`);

/** The config file that an argument names: itself, `<argument>.config.ts`, or the one in that folder. */
export function findConfig(argument = "."): string {
  const isFolder = statSync(argument, { throwIfNoEntry: false })?.isDirectory();
  const candidates = isFolder ? NAMES.map((name) => join(argument, name)) : [argument, `${argument}.config.ts`];
  const found = candidates.find((path) => existsSync(path));
  if (found) return resolve(found);
  const problem = isFolder ? `There is no agl.config.ts in ${resolve(argument)}.` : `There is no file ${argument}.`;
  throw new AglError("AGL_NOT_FOUND", `${problem} Name your config file, or write one with \`agl init\`.`);
}

/** Reads the `.env` beside the config, runs the config, and lays the overrides over it. */
export async function loadConfig(file: string, { params, ...overrides }: JsonObject): Promise<Config> {
  process.off("uncaughtException", failOnlyItsRollout).on("uncaughtException", failOnlyItsRollout);
  await loadEnv(join(dirname(file), ".env"));
  let config: unknown;
  try {
    config = await importConfig(file);
    if (typeof config === "function") config = await config({ params: params ?? {} });
    else if (params) throw invalid(file, "takes no `params`. Write it as defineConfig(({ params }) => ({ … })).");
  } catch (cause) {
    if (AglError.is(cause)) throw cause;
    const { message } = failureOf(cause);
    const missing = message.match(/Cannot find (?:module|package) '((?:@[^/']+\/)?[^./'][^/']*)/)?.[1];
    const detail = missing
      ? `imports ${missing}, which is not installed. ${howToInstall(missing)}`
      : `did not load: ${message.split("\nRequire stack")[0]}`;
    throw invalid(file, detail, cause);
  }
  if (isConfig(config)) return applyOverrides(config, overrides);
  throw invalid(file, "has no `agent` or `algorithm`. End it with `export default defineConfig({ agent, … })`.");
}

function failOnlyItsRollout(error: Error): void {
  if (claimUncaught(error)) return;
  // Thrown again with no handler, it ends the process in Node's usual way.
  process.off("uncaughtException", failOnlyItsRollout);
  process.nextTick(() => {
    throw error;
  });
}

/** The Trainer checks the rest. */
const isConfig = (value: unknown): value is Config => isObject(value) && Boolean(value.agent ?? value.algorithm);

const invalid = (file: string, problem: string, cause?: unknown) =>
  new AglError("AGL_INVALID_OPTION", `${file} ${problem}`, { cause });

/** A variable that is already set wins. */
async function loadEnv(path: string): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  const variables = parse(await readText(path));
  rememberSecrets(variables, { fromEnvFile: true });
  for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
}

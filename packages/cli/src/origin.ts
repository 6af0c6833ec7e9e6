// How the command started a run, and how it finds the same config and overrides when the run is opened again.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { type RunRecord, readRun } from "@agl/runs";
import { AglError, type JsonObject } from "@agl/types";
import { recordable } from "@agl/types/internal";
import { findConfig } from "./load-config.js";
import { type OverrideFlags, parseOverrides } from "./overrides.js";

export interface Earlier {
  dir: string;
  record: RunRecord;
}

export const isRun = (dir: string) => existsSync(join(dir, "run.json"));

export async function runIn(dir: string | undefined): Promise<Earlier | undefined> {
  return dir !== undefined && isRun(dir) ? { dir, record: await readRun(dir) } : undefined;
}

export function originOf(out: string, file: string, overrides: JsonObject): RunRecord["origin"] {
  const { kept, withheld } = recordable(overrides);
  return { config: relative(out, file), overrides: kept, withheld, hashes: hashesOf(file) };
}

/**
 * The config of a run, for a command that names none. A config is a program, and what lies at the recorded path of a
 * copied run may be any. So it must be the file that the run began with, edited or not, or have the same text.
 */
export function configOf({ dir, record: { origin } }: Earlier): string {
  if (!origin) return findConfig();
  const file = resolve(dir, origin.config);
  const found = statSync(file, { throwIfNoEntry: false })?.isFile() && hashesOf(file);
  const { hashes } = origin;
  // A run of 0.1.0 has no hashes, and gets no config from outside the folder that the command runs in.
  const isOwn = found && (hashes ? found.path === hashes.path || found.text === hashes.text : isInside(".", file));
  if (isOwn) return file;
  const problem = found ? `${file} is not known to be the config` : `There is no ${file}, the config`;
  const remedy = "Name the config after the command, as in `agl train agl.config.ts`.";
  throw new AglError("AGL_NOT_FOUND", `${problem} of the run in ${dir}. One of them may have been moved. ${remedy}`);
}

/** The command's overrides, over those of an earlier run. It would be another run without the ones that were secret. */
export function overridesFor(earlier: Earlier | undefined, flags: OverrideFlags): JsonObject {
  const { overrides: recorded, withheld = [] } = earlier?.record.origin ?? {};
  const overrides = parseOverrides(flags, recorded);
  const valueAt = (path: string) => path.split(".").reduce<unknown>((value, key) => Object(value)[key], overrides);
  const missing = withheld.filter((path) => valueAt(path) === undefined);
  if (missing.length === 0) return overrides;
  const problem = `The run in ${earlier?.dir} was given ${missing.join(" and ")}, which it did not store, being secret.`;
  throw new AglError(
    "AGL_INVALID_OPTION",
    `${problem} Add ${missing.map((path) => `--set ${path}=<value>`).join(" ")}.`,
  );
}

function hashesOf(file: string): { path: string; text: string } {
  const hash = (data: string | Buffer) => createHash("sha256").update(data).digest("hex").slice(0, 16);
  return { path: hash(realpathSync(file)), text: hash(readFileSync(file)) };
}

function isInside(dir: string, file: string): boolean {
  const path = relative(dir, file);
  return !isAbsolute(path) && path.split(sep)[0] !== "..";
}

import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { AglError, failureOf } from "@agl/types";
import { makeFolder } from "@agl/utils";
import { hint, howToInstall } from "../display/hints.js";
import { canImport } from "../importer.js";
import type { Session } from "../session.js";
import { STARTER_PACKAGES, starterConfig } from "../starter/config.js";
import { starterTasks } from "../starter/tasks.js";

const CONFIG = "agl.config.ts";

/** Adds a config and its two task files to a folder. It changes no file that is there. */
export async function init(dir: string, session: Session): Promise<void> {
  const files = await writeStarter(dir);
  const config = resolve(dir, CONFIG);
  const folder = isAbsolute(dir) ? dir : relative(".", dir);
  // A leading dash would be read as a flag.
  const argument = folder ? [folder.replace(/^-/, "./-")] : [];
  const missing = STARTER_PACKAGES.find((name) => !canImport(name, config) && !canImport(name, import.meta.url));
  const lines = [
    `Wrote ${files.map((name) => join(folder, name)).join(", ")}.`,
    "Its agent picks out the product that a customer asks for. Train it as it is, then put yours in its place.",
    ...(missing ? ["", `It imports ${missing}. ${howToInstall(missing)}`] : []),
    "",
    "Check the wiring (the first run downloads a 270 MB model), then train:",
    ...["dev", "train"].map((command) => `  ${hint(command, ...argument)}`),
  ];
  session.report({ dir, files }, lines.join("\n"));
}

/** Writes all of the files or none, and returns their names. */
async function writeStarter(dir: string): Promise<string[]> {
  const written: string[] = [];
  try {
    await makeFolder(dir);
    for (const [name, text] of Object.entries(planFiles(dir))) {
      writeFileSync(join(dir, name), text, { flag: "wx" });
      written.push(name);
    }
    return written;
  } catch (cause) {
    for (const name of written) rmSync(join(dir, name));
    if (AglError.is(cause)) throw cause;
    const problem = `Cannot write to ${resolve(dir)} (${failureOf(cause).message}).`;
    throw new AglError("AGL_INVALID_OPTION", `${problem} Name a folder that you can write to.`, { cause });
  }
}

function planFiles(dir: string): Record<string, string> {
  // On macOS and Windows, `Train.jsonl` is the same file as `train.jsonl`.
  const taken = readdirSync(dir).map((name) => name.toLowerCase());
  const existing = taken.find((name) => /^agl\.config\.m?[jt]s$/.test(name));
  if (existing) {
    const remedy = `Nothing was changed. For a second one, name a new folder: ${hint("init", "starter")}`;
    throw new AglError("AGL_CONFLICT", `${resolve(dir)} already has ${existing}. ${remedy}`);
  }
  for (let copy = 1; ; copy++) {
    const suffix = copy === 1 ? "" : `-${copy}`;
    const [train, val] = [`train${suffix}.jsonl`, `val${suffix}.jsonl`];
    if (taken.includes(train) || taken.includes(val)) continue;
    return { [CONFIG]: starterConfig(train, val), [train]: starterTasks("train"), [val]: starterTasks("val") };
  }
}

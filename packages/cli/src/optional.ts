import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { AglError } from "@agl/types";
import { howToInstall } from "./display/hints.js";

/** A package that is not installed with the command. It comes from the user's project, or from beside this package. */
export async function importOptional<Module>(name: string, neededBy: string): Promise<Module> {
  let path: string;
  try {
    path = createRequire(import.meta.url).resolve(name, { paths: [resolve(), import.meta.dirname] });
  } catch (cause) {
    throw new AglError("AGL_NOT_FOUND", `${neededBy} needs ${name}. ${howToInstall(name)}`, { cause });
  }
  return import(pathToFileURL(path).href);
}

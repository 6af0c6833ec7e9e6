import { stat } from "node:fs/promises";
import { AglError, failureOf } from "@agl/types";
import { parseOrRefuse, readText } from "@agl/utils";
import { z } from "zod";
import { badGame, Source } from "./engine/source.js";

/** Real games have 50 to 140 kB. */
const MAX_BYTES = 4_000_000;

const gameFileSchema = z.object({
  pddl_domain: z.string(),
  pddl_problem: z.string(),
  grammar: z.string(),
  solvable: z.boolean().nullish(),
});
export type GameFile = z.output<typeof gameFileSchema>;

export async function readGameFile(path: string): Promise<GameFile> {
  const json = new Source(path, await readSmallFile(path, "game")).json();
  return parseOrRefuse(gameFileSchema, json, (problem) => badGame(path, `It is not an ALFWorld game. ${problem}.`));
}

export async function readSmallFile(path: string, what: string): Promise<string> {
  const cannotRead = (cause: unknown) => {
    if (AglError.is(cause)) throw cause;
    const problem = `Cannot read the ALFWorld ${what} ${path} (${failureOf(cause).message}).`;
    throw new AglError("AGL_NOT_FOUND", `${problem} Check its path.`, { cause });
  };
  const stats = await stat(path).catch(cannotRead);
  if (!stats.isFile()) throw new AglError("AGL_NOT_FOUND", `${path} is not a file. Name the ${what}'s own file.`);
  if (stats.size > MAX_BYTES)
    throw badGame(path, `It has ${stats.size} bytes, and the limit is ${MAX_BYTES / 1e6} MB.`);
  return readText(path).catch(cannotRead);
}

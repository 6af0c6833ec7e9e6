import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { AglError } from "@agl/types";
import { readGameFile } from "./game-file.js";
import { type Settings, TASK_TYPES } from "./options.js";

export const SPLITS = ["train", "valid_train", "valid_seen", "valid_unseen"] as const;
export type Split = (typeof SPLITS)[number];

/** Every release of the data keeps this name. */
export const RELEASE = "json_2.1.1";
export const GAME_FILE = "game.tw-pddl";

export type AlfworldTask = {
  /** The path of a game.tw-pddl, absolute or relative to `data`. */
  game: string;
  type?: string;
  /** Things of one kind swap numbers, by the episode's seed. */
  shuffle?: boolean;
};

/** A split's playable games, sorted by path. */
export async function listGames(data: string, split: Split, settings: Settings): Promise<AlfworldTask[]> {
  const folder = resolve(data, RELEASE, split);
  const entries = await readdir(folder, { recursive: true }).catch((cause) => {
    const others = SPLITS.filter((name) => existsSync(join(data, RELEASE, name)));
    const remedy =
      others.length > 0
        ? `The splits there are ${others.join(", ")}.`
        : `Point ALFWORLD_DATA, or \`data\`, at the folder that holds ${RELEASE}, which \`alfworld-download\` fetches.`;
    throw new AglError("AGL_NOT_FOUND", `ALFWorld's games are missing: cannot read ${folder}. ${remedy}`, { cause });
  });
  const types = settings.taskTypes.map((type) => (typeof type === "number" ? TASK_TYPES[type - 1] : type));
  const training = split.endsWith("train");

  const tasks: AlfworldTask[] = [];
  for (const path of entries.map((entry) => entry.replaceAll("\\", "/")).sort()) {
    const type = types.find((name) => path.startsWith(`${name}-`));
    if (!type || !path.endsWith(`/${GAME_FILE}`) || /movable|Sliced/.test(path)) continue;
    if (!(await readGameFile(join(folder, path))).solvable) continue;
    tasks.push({
      game: `${RELEASE}/${split}/${path}`,
      type,
      ...(training && settings.domainRandomization && { shuffle: true }),
    });
  }
  if (tasks.length > 0) return spread(tasks, training ? settings.numTrainGames : settings.numEvalGames);
  const problem = `${folder} has no solvable ${GAME_FILE} of the types ${types.join(", ")}.`;
  throw new AglError(
    "AGL_NOT_FOUND",
    `${problem} Fetch the game files with \`alfworld-download\`, or widen \`taskTypes\`.`,
  );
}

/** Evenly spaced, because paths sort by task type and the first few would all be of one. */
function spread<T>(items: T[], count: number): T[] {
  if (count <= 0 || count >= items.length) return items;
  return Array.from({ length: count }, (_, i) => items[Math.floor((i * items.length) / count)] as T);
}

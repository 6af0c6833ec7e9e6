import { fileURLToPath } from "node:url";
import { type AlfworldOptions, alfworld, generateGames } from "@agl/env-alfworld";
import { AglError } from "@agl/types";
import type { Recipe } from "./recipes.js";

/** The recipe's world and games: those in ALFWORLD_DATA, or else a few small ones that are generated. */
export async function openGames({ splits, needsRealGames }: Recipe, options: AlfworldOptions, tune: boolean) {
  const { ALFWORLD_DATA, ALFWORLD_CONFIG } = process.env;
  const data = ALFWORLD_DATA || fileURLToPath(new URL(".cache/games", import.meta.url));
  if (!ALFWORLD_DATA) {
    if (needsRealGames) {
      const remedy = "Point it at the folder that holds json_2.1.1.";
      throw new AglError(
        "AGL_NOT_FOUND",
        `This recipe plays ALFWorld's own games, but ALFWORLD_DATA is not set. ${remedy}`,
      );
    }
    await generateGames(data, { split: splits.train, count: 24 });
    for (const split of [splits.val, splits.spare ?? []].flat()) await generateGames(data, { split, count: 12 });
  }

  const world = alfworld({ ...options, data, config: ALFWORLD_CONFIG });
  // These are limited as training games are, though their split is one for validation.
  const lender = alfworld({ numEvalGames: options.numTrainGames, data, config: ALFWORLD_CONFIG });
  const spare = splits.spare ? await lender.games(splits.spare) : [];
  const train = [...(await world.games(splits.train)), ...spare.filter((_, index) => index % 3 > 0)];
  const val = tune && splits.spare ? spare.filter((_, index) => index % 3 === 0) : await world.games(splits.val);
  // A broken game stops the launch, and not a rollout an hour later.
  for (const task of [...train, ...val]) await (await world.open(task)).close();
  return { world, train, val };
}

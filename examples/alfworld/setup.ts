import { environmentAgent } from "@agl/core";
import { parseOptions } from "@agl/types";
import { z } from "zod";
import { openGames } from "./games.js";
import { withNotes } from "./notes.js";
import { recipes } from "./recipes.js";

const count = z.int().min(1).optional();
const paramsSchema = z.strictObject({
  size: z.enum(["small", "full", "qwen-1.5b"]).default("small"),
  maxTurns: count,
  trainGames: count,
  valGames: count,
  tune: z.boolean().default(false).describe("Validates on spare games, and not on those that are reported."),
  stepPenalty: z.number().min(0).default(0).describe("Taken from the reward for each turn."),
});

/** The games, the agent and the model, which are the same whatever the algorithm. */
export async function setUp(params: unknown) {
  const { size, stepPenalty, tune, ...given } = parseOptions("params", paramsSchema, params);
  const recipe = recipes[size];
  const { maxTurns = recipe.agent.maxTurns, trainGames, valGames } = given;
  const { world, train, val } = await openGames(recipe, { numTrainGames: trainGames, numEvalGames: valGames }, tune);
  const agent = environmentAgent(recipe.notes ? withNotes(world) : world, {
    ...recipe.agent,
    maxTurns,
    reward: (step) => (recipe.agent.reward?.(step) ?? step.reward) - stepPenalty,
  });
  const { valEvery, valTemperature } = recipe;
  return { recipe, world, train, config: { agent, val, valEvery, valTemperature, policy: recipe.policy } };
}

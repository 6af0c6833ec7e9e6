import { resolve } from "node:path";
import { AglError, type Environment, type Episode, parseOptions } from "@agl/types";
import { randomStream } from "@agl/utils";
import { z } from "zod";
import { Game } from "./engine/game.js";
import { expert } from "./expert.js";
import { readGameFile } from "./game-file.js";
import { type AlfworldOptions, optionsSchema, resolveSettings, type Settings } from "./options.js";
import { type AlfworldTask, listGames, SPLITS, type Split } from "./splits.js";

export interface Alfworld extends Environment<AlfworldTask> {
  /** The playable games of a split of `data`, as tasks. */
  games(split: Split): Promise<AlfworldTask[]>;
  /** The commands with which the expert wins. It searches as a player does, so they may pass the limit on steps. */
  walkthrough(task: AlfworldTask, options?: { seed?: number }): Promise<string[]>;
}

const taskSchema = z.object({ game: z.string().min(1), shuffle: z.boolean().optional() });
/** Far more than a search of the largest room takes. */
const MAX_EXPERT_STEPS = 2000;

/** ALFWorld's text game. An observation's `actions` are the admissible commands, and the reward is 1 on winning. */
export function alfworld(input: AlfworldOptions = {}): Alfworld {
  const options = parseOptions("alfworld()", optionsSchema, input);
  let resolved: Promise<Settings> | undefined;
  const settings = () => {
    resolved ??= resolveSettings(options);
    return resolved;
  };
  const data = () => options.data || process.env.ALFWORLD_DATA || ".";

  async function load(task: AlfworldTask, seed = 0): Promise<Game> {
    const { game, shuffle } = parseOptions("An ALFWorld task", taskSchema, task);
    const path = resolve(data(), game);
    return new Game(path, await readGameFile(path), shuffle ? randomStream("alfworld", seed) : undefined);
  }

  return {
    open: async (task, { seed } = {}) => episodeOf(await load(task, seed), (await settings()).maxNbStepsPerEpisode),

    async games(name) {
      const { split } = parseOptions("games()", z.object({ split: z.enum(SPLITS) }), { split: name });
      return listGames(data(), split, await settings());
    },

    async walkthrough(task, { seed } = {}) {
      const game = await load(task, seed);
      const choose = expert(game.text);
      const commands: string[] = [];
      while (!game.won) {
        const command = commands.length < MAX_EXPERT_STEPS && choose(game.text, game.commands);
        if (!command) {
          const problem = `The expert found no way to win ${task.game} after ${commands.length} commands.`;
          throw new AglError("AGL_UNSUPPORTED", `${problem} It plays solvable games of the six task types.`);
        }
        commands.push(command);
        game.play(command);
      }
      return commands;
    },
  };
}

function episodeOf(game: Game, maxSteps: number): Episode {
  const observe = () => ({ text: game.text, actions: game.commands, info: { won: game.won } });
  let steps = 0;
  let paid = false;
  return {
    first: observe(),
    async step(command) {
      game.play(command);
      const reward = game.won && !paid ? 1 : 0;
      paid ||= game.won;
      const truncated = ++steps >= maxSteps && !paid;
      return { observation: observe(), reward, done: paid || truncated, truncated };
    },
    async close() {},
  };
}

import { AglError, failureOf, parseOptions } from "@agl/types";
import { parse } from "yaml";
import { z } from "zod";
import { readSmallFile } from "./game-file.js";

/** In the order of ALFWorld's ids, 1 to 6. */
export const TASK_TYPES = [
  "pick_and_place_simple",
  "look_at_obj_in_light",
  "pick_clean_then_place_in_recep",
  "pick_heat_then_place_in_recep",
  "pick_cool_then_place_in_recep",
  "pick_two_obj_and_place",
] as const;
export type TaskType = (typeof TASK_TYPES)[number];

const gameCount = z.int().min(-1);
const settings = {
  taskTypes: z
    .array(z.union([z.int().min(1).max(6), z.enum(TASK_TYPES)]))
    .min(1)
    .describe("Ids or names. Unset, all six."),
  domainRandomization: z.boolean().describe("In training games, things of one kind swap numbers in each episode."),
  numTrainGames: gameCount.describe(
    "The most games of `train` or `valid_train`, evenly spread. Unset, -1 or 0 is all.",
  ),
  numEvalGames: gameCount.describe("The same for `valid_seen` and `valid_unseen`."),
  maxNbStepsPerEpisode: z.int().min(1).describe("Invalid commands count too. Unset, 50."),
};
export type Settings = z.output<z.ZodObject<typeof settings>>;

export const optionsSchema = z
  .strictObject({
    data: z.string().describe("The folder that holds json_2.1.1. Unset, ALFWORLD_DATA."),
    config: z.string().describe("A file like ALFWorld's base_config.yaml. The other options win over it."),
    ...settings,
  })
  .partial();
export type AlfworldOptions = z.input<typeof optionsSchema>;

const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).partial().nullish();
const training = section({ training: section({ max_nb_steps_per_episode: settings.maxNbStepsPerEpisode }) });
const yamlSchema = z.object({
  dataset: section({ num_train_games: gameCount, num_eval_games: gameCount }),
  env: section({ task_types: settings.taskTypes, domain_randomization: z.boolean() }),
  general: section({ training_method: z.string() }),
  dagger: training,
  rl: training,
});

/** An option, else the YAML file's value, else ALFWorld's default. An empty `config` is none, as an empty variable is. */
export async function resolveSettings(options: AlfworldOptions): Promise<Settings> {
  const { dataset, env, general, dagger, rl } = options.config ? await readYaml(options.config) : yamlSchema.parse({});
  const method = general?.training_method === "dqn" ? rl : (dagger ?? rl);
  return {
    taskTypes: options.taskTypes ?? env?.task_types ?? [...TASK_TYPES],
    domainRandomization: options.domainRandomization ?? env?.domain_randomization ?? false,
    numTrainGames: options.numTrainGames ?? dataset?.num_train_games ?? -1,
    numEvalGames: options.numEvalGames ?? dataset?.num_eval_games ?? -1,
    maxNbStepsPerEpisode: options.maxNbStepsPerEpisode ?? method?.training?.max_nb_steps_per_episode ?? 50,
  };
}

async function readYaml(path: string) {
  const text = await readSmallFile(path, "config");
  let value: unknown;
  try {
    // PyYAML, which reads these files for ALFWorld, speaks YAML 1.1.
    value = parse(text, { version: "1.1" });
  } catch (cause) {
    throw new AglError("AGL_INVALID_INPUT", `${path} is not YAML: ${failureOf(cause).message}`, { cause });
  }
  return parseOptions(path, yamlSchema, value ?? {});
}

import type { Observation } from "@agl/types";
import { z } from "zod";
import { aFunction } from "../shapes.js";
import { parseAction } from "./actions.js";

const SYSTEM =
  "You act in a text world to complete a task. Reason briefly, then end with one line: `Action: ` and your next action.";

const listActions = ({ text, actions }: Observation) =>
  actions?.length ? `${text}\n\nAdmissible actions: ${actions.join(", ")}` : text;

type Step = { reward: number; valid: boolean };
const unshaped = ({ reward }: Step) => reward;

export const optionsSchema = z.strictObject({
  system: z.string().default(SYSTEM).describe("Empty for no system message."),
  prompt: aFunction<(observation: Observation) => string>()
    .default(() => listActions)
    .describe("The user's message for an observation."),
  history: z
    .union([z.literal("all"), z.int().min(1)], 'expected "all" or a number of turns, from 1')
    .default("all")
    .describe("How many of the latest turns follow the first observation, which holds the task and always stays."),
  maxTurns: z.int().min(1).default(50),
  maxTokens: z.int().min(1).default(256).describe("For each reply."),
  maxObservationLength: z.int().min(1).optional().describe("In characters. The first observation is never cut."),
  parseAction: aFunction<(reply: string) => string>()
    .default(() => parseAction)
    .describe("Finds the action in a reply."),
  snap: z.boolean().default(true).describe("Corrects an action to the nearest of the observation's `actions`."),
  recordOriginalAction: z.boolean().default(false).describe("History holds the model's reply, not the action taken."),
  reward: aFunction<(step: Step) => number>()
    .default(() => unshaped)
    .describe("A step's reward, from the environment's."),
  stepRewards: z.boolean().default(false).describe('Reports each step\'s reward, for `rewardMode: "stepSum"`.'),
});
export type EnvironmentAgentOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;

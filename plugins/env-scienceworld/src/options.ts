import { z } from "zod";

const SIMPLIFICATIONS = [
  "easy",
  "teleportAction",
  "openDoors",
  "openContainers",
  "selfWateringFlowerPots",
  "noElectricalAction",
] as const;

export const optionsSchema = z.strictObject({
  jar: z.string().optional().describe("The path of scienceworld.jar. Unset, SCIENCEWORLD_JAR."),
  java: z.string().optional().describe("The program. Unset, the one in JAVA_HOME, or else on the PATH."),
  jvms: z.int().min(1).default(8).describe("The most that run at once. Each plays one episode, and others wait."),
  simplifications: z.array(z.enum(SIMPLIFICATIONS)).default([]),
  stepLimit: z.int().min(1).default(100).describe("An episode ends once the simulator's moves exceed this."),
  validActions: z.boolean().default(false).describe("Lists every valid action in each observation, which is slow."),
  timeoutSeconds: z.number().positive().max(86_400).default(120).describe("A JVM that is silent so long is ended."),
});
export type ScienceworldOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;

export const taskSchema = z.object({ name: z.string(), variation: z.int().min(0) });
/** One of the 30 tasks, such as "boil", and the number of a variation of it. */
export type ScienceworldTask = z.input<typeof taskSchema>;

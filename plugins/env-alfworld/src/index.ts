export { type Alfworld, alfworld } from "./alfworld.js";
export { type GenerateOptions, generateGames } from "./generated/generate.js";
export type { AlfworldOptions } from "./options.js";
export type { AlfworldTask } from "./splits.js";

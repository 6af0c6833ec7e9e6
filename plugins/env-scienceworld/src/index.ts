export type { ScienceworldOptions, ScienceworldTask } from "./options.js";
export { type Scienceworld, scienceworld } from "./scienceworld.js";

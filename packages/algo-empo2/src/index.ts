export { empo2, empo2Adapt } from "./empo2.js";
export type { AdaptOptions, Empo2Options } from "./options.js";
export { tipBlock } from "./tips.js";

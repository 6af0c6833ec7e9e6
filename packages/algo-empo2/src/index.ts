export { empo2Adapt } from "./adapt.js";
export { tipBlock } from "./block.js";
export { empo2 } from "./empo2.js";
export type { AdaptOptions, Empo2Options } from "./options.js";

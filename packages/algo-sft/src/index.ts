export type { SftOptions } from "./options.js";
export { sft } from "./sft.js";

export { type SftOptions, sft } from "./sft.js";

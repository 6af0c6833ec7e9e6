export { type DpoOptions, dpo } from "./dpo.js";
export type { ExampleView } from "./example.js";
export { type KtoOptions, kto } from "./kto.js";
export { type SftOptions, sft } from "./sft.js";

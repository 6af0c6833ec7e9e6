export type { Lora } from "./checkpoint.js";
export type { Derivatives, Engine, Reply, ReplyRequest, WeightSet } from "./engine.js";
export { findModel, type Source } from "./hub.js";
export type { ImageFiles, Vision } from "./images.js";
export { commonOptions } from "./options.js";
export { createPolicy } from "./policy.js";

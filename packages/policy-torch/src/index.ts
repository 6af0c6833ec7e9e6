export { torchPolicy } from "./open.js";
export type { TorchPolicyOptions } from "./options.js";

export { apo } from "./apo.js";
export type { ApoOptions } from "./options.js";

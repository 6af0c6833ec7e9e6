export { type BaselineOptions, baseline } from "./baseline.js";

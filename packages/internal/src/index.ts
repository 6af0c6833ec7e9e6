export { mean, sum } from "./numbers.js";
export { parseOrRefuse } from "./parse.js";
export { deriveSeed, randomStream, shuffled } from "./random.js";
export { dot, packVector, unit, unpackVector } from "./vectors.js";

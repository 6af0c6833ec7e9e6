export { mean, sum } from "./numbers.js";
export { deriveSeed, randomStream, shuffled } from "./random.js";

export { type BigramOptions, bigramPolicy } from "./bigram/policy.js";

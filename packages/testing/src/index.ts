export { type BigramOptions, bigramPolicy } from "./bigram/policy.js";
export { storeContract } from "./store-contract/index.js";

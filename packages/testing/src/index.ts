export { type BigramOptions, bigramPolicy } from "./bigram/policy.js";
export { type CheckLossOptions, checkLoss } from "./check-loss.js";
export { policyContract } from "./policy-contract/index.js";
export { storeContract } from "./store-contract/index.js";

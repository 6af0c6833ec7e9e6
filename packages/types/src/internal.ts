// For AGL's own packages. Nothing here is public, and any of it may change in any release.
export { callSpan, continuedCallSpan, joinCalls, type StoredCall } from "./call.js";
export { MAX_JSON_DEPTH, nestsDeeperThan } from "./json.js";
export { mergeOptions } from "./options.js";
export { commonLength, earliestStart, isSameJson } from "./prefix.js";
export { isLlmResource, resourcesSchema } from "./resources.js";
export { readRewardParts, rewardSpan } from "./reward.js";
export { attemptSchema, hasEnded, rolloutConfigSchema, rolloutSchema, samplingSchema } from "./rollout.js";
export { hideKnown, isSecret, recordable, redact, rememberSecrets } from "./secrets.js";
export { redactSpan, spanSchema } from "./span.js";

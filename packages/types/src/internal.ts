// For AGL's own packages. Nothing here is public, and any of it may change in any release.
export { continuedCallSpan, joinCalls, type StoredCall } from "./call.js";
export { MAX_JSON_DEPTH, nestsDeeperThan } from "./json.js";
export { mergeOptions } from "./options.js";
export { commonLength, isSameJson } from "./prefix.js";
export { isLlmResource } from "./resources.js";
export { readRewardParts } from "./reward.js";
export { hideKnown, isSecret, recordable, redact, rememberSecrets } from "./secrets.js";
export { redactSpan } from "./span.js";

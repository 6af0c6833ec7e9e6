// For AGL's own packages. Nothing here is public, and any of it may change in any release.
export { pause, untilAborted } from "./abort.js";
export { extendKey, extendKeyWithIds } from "./conversation.js";
export { roundedInteger, spellingOf } from "./exact-json.js";
export { exactImage, namedImages, storeImages } from "./images.js";
export { MAX_RECORDS, parseKeepingDigits, readDataText, wouldRound } from "./records.js";

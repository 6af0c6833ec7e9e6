// For AGL's own packages. Nothing here is public, and any of it may change in any release.
export { MAX_RECORDS, parseKeepingDigits, wouldRound } from "./records.js";

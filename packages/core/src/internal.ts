// For AGL's own command. Nothing here is public, and any of it may change in any release.
export { parseConfig } from "./config.js";
export { claimUncaught } from "./runner/uncaught.js";

// For AGL's own packages. Nothing here is public, and any of it may change in any release.
export { splitThought } from "./reasoning.js";
export { openTokenizer, tokenizerOptionsSchema } from "./tokenizer.js";

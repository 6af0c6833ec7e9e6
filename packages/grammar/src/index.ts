export { createMatchers, type Matcher, type Vocabulary } from "./matcher.js";
export { replyGrammar } from "./reply.js";
export { allows, bitsOf, onlyToken, tokenSet } from "./token-sets.js";

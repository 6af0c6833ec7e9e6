export { TOKENIZER_FILES } from "./files.js";
export { type Reasoning, splitThought } from "./reasoning.js";
export {
  type ChatTokenizer,
  loadTokenizer,
  openTokenizer,
  type TokenizerOptions,
  tokenizerOptionsSchema,
} from "./tokenizer.js";
export type { ArgumentStyle, CallSyntax } from "./tool-formats.js";

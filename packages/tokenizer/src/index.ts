export { TOKENIZER_FILES } from "./files.js";
export type { Reasoning } from "./reasoning.js";
export {
  type ChatTokenizer,
  loadTokenizer,
  type TokenizerOptions,
} from "./tokenizer.js";
export type { ArgumentStyle, CallSyntax } from "./tool-formats.js";

import type { Family } from "./family.js";
import { llama } from "./llama.js";
import { qwen2 } from "./qwen2.js";
import { qwen3 } from "./qwen3.js";

/** By the `model_type` of config.json. */
export const FAMILIES = new Map<string, Family>(Object.entries({ llama, qwen2, qwen3 }));

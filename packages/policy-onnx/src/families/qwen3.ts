import { z } from "zod";
import { type Family, off } from "./family.js";

/** The dense Qwen3 models. */
export const qwen3: Family = z
  .object({ use_sliding_window: off, attention_bias: off })
  .transform(() => ({ biased: [], headNorm: true }));

import { z } from "zod";
import { type Family, off } from "./family.js";

/** Qwen2 and Qwen2.5. */
export const qwen2: Family = z
  .object({ use_sliding_window: off })
  .transform(() => ({ biased: ["q_proj", "k_proj", "v_proj"] as const, headNorm: false }));

import { z } from "zod";
import type { Family } from "./family.js";

/** Llama 2 and 3, and SmolLM2. */
export const llama: Family = z
  .object({ attention_bias: z.boolean().nullish(), mlp_bias: z.boolean().nullish() })
  .transform((config) => ({
    biased: [
      ...(config.attention_bias ? (["q_proj", "k_proj", "v_proj", "o_proj"] as const) : []),
      ...(config.mlp_bias ? (["gate_proj", "up_proj", "down_proj"] as const) : []),
    ],
    headNorm: false,
  }));

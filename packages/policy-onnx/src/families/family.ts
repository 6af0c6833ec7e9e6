import { z } from "zod";

export const PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"] as const;
export type Projection = (typeof PROJECTIONS)[number];

/** How a family's block differs from the plain one: RMS norms, rotary grouped-query attention and a SwiGLU MLP. */
export interface Traits {
  /** The projections that add a bias. */
  biased: readonly Projection[];
  /** Whether each head's queries and keys are normalised. */
  headNorm: boolean;
}

/** Reads a family's traits from config.json, and rejects the settings that the engine does not implement. */
export type Family = z.ZodType<Traits>;

/** A setting of config.json that is implemented only when it is off. */
export const off = z.literal(false).nullish();

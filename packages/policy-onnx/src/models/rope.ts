import { z } from "zod";

const rope_theta = z.number().positive().optional();
const common = { rope_theta, partial_rotary_factor: z.literal(1).optional(), type: z.string().optional() };

export const ropeSchema = z.discriminatedUnion("rope_type", [
  z.strictObject({ ...common, rope_type: z.literal("default") }),
  z.strictObject({
    ...common,
    rope_type: z.literal("llama3"),
    factor: z.number(),
    low_freq_factor: z.number(),
    high_freq_factor: z.number(),
    original_max_position_embeddings: z.number(),
  }),
]);

/** ωᵢ = θ^(−2i / headSize). Llama 3 slows the pairs that turned only a few times within its first context length. */
export function ropeFrequencies(headSize: number, theta: number, rope?: z.output<typeof ropeSchema> | null): number[] {
  return Array.from({ length: headSize / 2 }, (_, i) => {
    const frequency = (rope?.rope_theta ?? theta) ** ((-2 * i) / headSize);
    if (rope?.rope_type !== "llama3") return frequency;
    const turns = (rope.original_max_position_embeddings * frequency) / (2 * Math.PI);
    const ramp = (turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor);
    const kept = Math.min(1, Math.max(0, ramp));
    return frequency * (kept + (1 - kept) / rope.factor);
  });
}

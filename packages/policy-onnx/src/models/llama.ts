// Llama, and the families that share its block: RMS norms, rotary grouped-query attention and a SwiGLU MLP.
import { range } from "@agl/gpu-core/internal";
import { z } from "zod";
import { attention, block } from "./block.js";
import type { Architecture, Family } from "./model.js";
import { ropeFrequencies, ropeSchema } from "./rope.js";

export const count = z.int().positive();
/** A setting that is implemented only when it is off. */
export const off = z.literal(false).nullish();

/** The settings that transformers names alike for every family. */
export const sizes = z.object({
  vocab_size: count,
  hidden_size: count,
  intermediate_size: count,
  num_hidden_layers: count,
  num_attention_heads: count,
  num_key_value_heads: count.nullish(),
  head_dim: count.nullish(),
  max_position_embeddings: count,
  // transformers 4 writes the first of these, and transformers 5 the second.
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
});

export function headsOf(
  config: Pick<z.output<typeof sizes>, "hidden_size" | "num_attention_heads" | "num_key_value_heads" | "head_dim">,
) {
  const heads = config.num_attention_heads;
  return {
    heads,
    kvHeads: config.num_key_value_heads ?? heads,
    headSize: config.head_dim ?? config.hidden_size / heads,
  };
}

/** Llama's names for its tensors, which most other families keep. */
export const NAMES = {
  embedding: "model.embed_tokens.weight",
  norm: "model.norm.weight",
  output: "lm_head.weight",
  layer: (index: number) => `model.layers.${index}.`,
};
export const ATTENTION = {
  q: "self_attn.q_proj",
  k: "self_attn.k_proj",
  v: "self_attn.v_proj",
  output: "self_attn.o_proj",
};
export const HEAD_NORMS = { qNorm: "self_attn.q_norm", kNorm: "self_attn.k_norm" };
export const MLP = { gate: "mlp.gate_proj", up: "mlp.up_proj", down: "mlp.down_proj" };

const settings = sizes.extend({
  rms_norm_eps: z.number().default(1e-6),
  tie_word_embeddings: z.boolean().default(false),
  hidden_act: z.literal("silu").optional(),
  partial_rotary_factor: z.literal(1).nullish(),
  rope_interleaved: off,
  rope_theta: z.number().positive().default(10_000),
  // Llama has no window, and the others' is off.
  sliding_window: z.unknown().optional(),
  layer_types: z.array(z.literal("full_attention")).nullish(),
});
const windowless = settings.extend({
  use_sliding_window: off,
  max_window_layers: z.unknown().optional(),
  use_mrope: off,
});

/** Llama 2 and 3, and SmolLM2. */
export const llama: Family = settings
  .extend({ attention_bias: z.boolean().nullish(), mlp_bias: z.boolean().nullish() })
  .transform((config) => {
    const biased = Object.values({ ...(config.attention_bias && ATTENTION), ...(config.mlp_bias && MLP) });
    return architecture(config, { biased });
  });

/** Qwen2 and Qwen2.5. */
export const qwen2: Family = windowless.transform((config) =>
  architecture(config, { biased: [ATTENTION.q, ATTENTION.k, ATTENTION.v] }),
);

/** The dense Qwen3 models, which normalise each head's queries and keys. */
export const qwen3: Family = windowless
  .extend({ attention_bias: off })
  .transform((config) => architecture(config, { headNorms: HEAD_NORMS }));

/** SmolLM3 has no rotary embedding in some layers. Despite its name, `no_rope_layers` has 1 for those that do. */
export const smollm3: Family = windowless
  .extend({
    attention_bias: off,
    mlp_bias: off,
    tie_word_embeddings: z.boolean().default(true),
    rope_theta: z.number().positive().default(2_000_000),
    no_rope_layers: z.array(z.literal([0, 1])).nullish(),
    no_rope_layer_interval: count.default(4),
  })
  .transform((config) => {
    const rotates = (layer: number) =>
      Boolean(config.no_rope_layers?.[layer] ?? (layer + 1) % config.no_rope_layer_interval);
    return architecture(config, { rotates });
  });

interface Variant {
  biased?: string[];
  headNorms?: typeof HEAD_NORMS;
  rotates?(layer: number): boolean;
}

function architecture(
  config: z.output<typeof settings>,
  { biased, headNorms, rotates = () => true }: Variant,
): Architecture {
  const [width, heads] = [config.hidden_size, headsOf(config)];
  const mlp = {
    ...MLP,
    norm: "post_attention_layernorm",
    width: config.intermediate_size,
    activation: "silu" as const,
  };
  const blockWith = (frequencies: number[]) => {
    const mixer = attention(width, { ...heads, frequencies }, { ...ATTENTION, ...headNorms, norm: "input_layernorm" });
    return block(width, mixer, mlp, { biased });
  };
  const frequencies = ropeFrequencies(heads.headSize, config.rope_theta, config.rope_scaling ?? config.rope_parameters);
  const [rotating, still] = [blockWith(frequencies), blockWith(frequencies.map(() => 0))];
  return {
    vocabulary: config.vocab_size,
    width,
    maxPositions: config.max_position_embeddings,
    normEpsilon: config.rms_norm_eps,
    tied: config.tie_word_embeddings,
    names: NAMES,
    blocks: range(config.num_hidden_layers).map((layer) => (rotates(layer) ? rotating : still)),
  };
}

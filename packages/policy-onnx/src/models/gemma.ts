// The text models of Gemma 3, and FunctionGemma. Most layers see only a window of tokens, and have their own RoPE base.
import { range } from "@agl/gpu-core/internal";
import { z } from "zod";
import { attention, block } from "./block.js";
import { ATTENTION, count, HEAD_NORMS, headsOf, MLP, NAMES, off, sizes } from "./llama.js";
import type { Family } from "./model.js";
import { ropeFrequencies, ropeSchema } from "./rope.js";

const gelu = z.literal("gelu_pytorch_tanh").optional();

export const gemma3: Family = sizes
  .extend({
    head_dim: count.default(256),
    num_key_value_heads: count.default(4),
    rms_norm_eps: z.number().default(1e-6),
    tie_word_embeddings: z.boolean().default(true),
    hidden_activation: gelu,
    hidden_act: gelu,
    query_pre_attn_scalar: z.number().positive().default(256),
    sliding_window: count.default(4096),
    layer_types: z.array(z.enum(["sliding_attention", "full_attention"])).nullish(),
    sliding_window_pattern: count.default(6),
    rope_theta: z.number().positive().default(1_000_000),
    rope_local_base_freq: z.number().positive().default(10_000),
    rope_parameters: z.strictObject({ sliding_attention: ropeSchema, full_attention: ropeSchema }).nullish(),
    attention_bias: off,
    use_bidirectional_attention: off,
    cache_implementation: z.unknown().optional(),
  })
  .transform((config) => {
    const [width, heads, rope] = [config.hidden_size, headsOf(config), config.rope_parameters];
    const mlp = {
      ...MLP,
      norm: "pre_feedforward_layernorm",
      width: config.intermediate_size,
      activation: "gelu" as const,
    };
    const after = { mixer: "post_attention_layernorm", mlp: "post_feedforward_layernorm" };
    const blockWith = (frequencies: number[], window?: number) => {
      const modules = { ...ATTENTION, ...HEAD_NORMS, norm: "input_layernorm" };
      return block(width, attention(width, { ...heads, frequencies, window }, modules), mlp, { after });
    };
    const { headSize } = heads;
    const blocks = {
      full_attention: blockWith(
        ropeFrequencies(headSize, config.rope_theta, config.rope_scaling ?? rope?.full_attention),
      ),
      sliding_attention: blockWith(
        ropeFrequencies(headSize, config.rope_local_base_freq, rope?.sliding_attention),
        config.sliding_window,
      ),
    };
    const typeOf = (layer: number) =>
      config.layer_types?.[layer] ??
      ((layer + 1) % config.sliding_window_pattern ? "sliding_attention" : "full_attention");

    return {
      vocabulary: config.vocab_size,
      width,
      maxPositions: config.max_position_embeddings,
      normEpsilon: config.rms_norm_eps,
      tied: config.tie_word_embeddings,
      embeddingScale: Math.sqrt(width),
      names: NAMES,
      blocks: range(config.num_hidden_layers).map((layer) => blocks[typeOf(layer)]),
      // A norm's weight is stored less 1. The queries' also takes Gemma's own scale for the scores.
      prepare(name, { data, shape }) {
        const scale = name.includes(HEAD_NORMS.qNorm) ? Math.sqrt(headSize / config.query_pre_attn_scalar) : 1;
        return { data: data.map((weight) => (1 + weight) * scale), shape };
      },
    };
  });

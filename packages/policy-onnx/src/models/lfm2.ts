// LFM2, most of whose layers mix tokens with a short gated convolution in place of attention.
import { type Handle, range } from "@agl/gpu-core/internal";
import { z } from "zod";
import { attention, block, type Mixer } from "./block.js";
import { ATTENTION, count, headsOf, NAMES, off, sizes } from "./llama.js";
import type { Family, Layer } from "./model.js";
import { ropeFrequencies } from "./rope.js";

/** Its configs have these too, and transformers reads none of them. */
const UNREAD =
  `block_dim block_mlp_init_scale block_norm_eps block_out_init_scale block_use_swiglu block_use_xavier_init
  conv_dim conv_dim_out conv_use_xavier_init num_heads use_pos_enc`.split(/\s+/);

const NORM = "operator_norm";

export const lfm2: Family = sizes
  .extend({
    intermediate_size: count.default(12_288),
    block_ff_dim: count.optional(),
    block_auto_adjust_ff_dim: z.boolean().default(true),
    block_ffn_dim_multiplier: z.number().positive().default(1),
    block_multiple_of: count.default(256),
    num_key_value_heads: count.default(8),
    norm_eps: z.number().default(1e-5),
    tie_word_embeddings: z.boolean().default(true),
    tie_embedding: z.boolean().optional(),
    rope_theta: z.number().positive().default(1_000_000),
    conv_L_cache: count.default(3),
    conv_bias: off,
    layer_types: z.array(z.enum(["conv", "full_attention"])).nullish(),
    full_attn_idxs: z.array(z.int()).nullish(),
    ...(Object.fromEntries(UNREAD.map((name) => [name, z.unknown().optional()])) as object),
  })
  .transform((config) => {
    const { hidden_size: width, block_multiple_of: multiple, conv_L_cache: taps } = config;
    const asked = config.block_ff_dim ?? config.intermediate_size;
    const adjusted = Math.floor(config.block_ffn_dim_multiplier * Math.floor((2 * asked) / 3));
    const mlp = {
      ...{ norm: "ffn_norm", gate: "feed_forward.w1", up: "feed_forward.w3", down: "feed_forward.w2" },
      width: config.block_auto_adjust_ff_dim ? multiple * Math.ceil(adjusted / multiple) : asked,
      activation: "silu" as const,
    };
    const heads = headsOf(config);
    const frequencies = ropeFrequencies(
      heads.headSize,
      config.rope_theta,
      config.rope_scaling ?? config.rope_parameters,
    );
    const modules = {
      ...ATTENTION,
      norm: NORM,
      output: "self_attn.out_proj",
      qNorm: "self_attn.q_layernorm",
      kNorm: "self_attn.k_layernorm",
    };
    const blocks = {
      full_attention: block(width, attention(width, { ...heads, frequencies }, modules), mlp),
      conv: block(width, convolution(width, taps), mlp),
    };
    const typeOf = (layer: number) =>
      config.layer_types?.[layer] ?? (config.full_attn_idxs?.includes(layer) === false ? "conv" : "full_attention");

    return {
      vocabulary: config.vocab_size,
      width,
      maxPositions: config.max_position_embeddings,
      normEpsilon: config.norm_eps,
      tied: config.tie_embedding ?? config.tie_word_embeddings,
      names: { ...NAMES, norm: "model.embedding_norm.weight" },
      blocks: range(config.num_hidden_layers).map((layer) => blocks[typeOf(layer)]),
      // The files have the taps as [width, 1, taps], oldest first.
      prepare(_, tensor) {
        if (tensor.shape.length === 1) return tensor;
        const at = (i: number) => (i % width) * taps + taps - 1 - Math.floor(i / width);
        return { data: tensor.data.map((_, i) => tensor.data[at(i)] as number), shape: [taps, width] };
      },
    };
  });

function convolution(width: number, taps: number): Mixer {
  type Tensors<Name extends string> = Record<"x" | "gates" | Name, Handle>;
  const operations = ({ nodes, cache, weight, linear, norm }: Layer, { x, gates }: Tensors<never>) => ({
    input: { x, norm: norm(NORM), linears: [linear("conv.in_proj")] },
    convolve: { nodes, gates, taps: weight("conv.conv"), cache: cache.inputs as Handle },
  });

  return {
    shapes: {
      [`${NORM}.weight`]: [width],
      "conv.in_proj.weight": [3 * width, width],
      "conv.conv.weight": [width, 1, taps],
      "conv.out_proj.weight": [width, width],
    },
    output: "conv.out_proj",
    cache: { inputs: width },
    kept: { gates: 3 * width, mixed: width },
    scratch: { forward: {}, backward: { dGates: 3 * width } },

    async forward(layer, tensors: Tensors<"mixed">) {
      const { input, convolve } = operations(layer, tensors);
      await layer.device.project({ ...input, ys: [tensors.gates] });
      await layer.device.convolve({ ...convolve, y: tensors.mixed });
    },

    async backward(layer, tensors: Tensors<"dMixed" | "dGates">, gradient, dCache) {
      const [{ input, convolve }, { dMixed, dGates }] = [operations(layer, tensors), tensors];
      await layer.device.convolveBackward({ ...convolve, dCache: dCache.inputs as Handle, dY: dMixed, dGates });
      await layer.device.projectBackward({ ...input, dYs: [dGates], dSkip: gradient, dX: gradient });
    },
  };
}

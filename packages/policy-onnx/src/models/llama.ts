// Llama, and the families that share its block: RMS norms, rotary grouped-query attention and a SwiGLU MLP.
import type { Handle } from "@agl/gpu-core/internal";
import { z } from "zod";
import {
  type Architecture,
  type Block,
  type Family,
  type Layer,
  PROJECTIONS,
  type Projection,
  type Shapes,
} from "./model.js";
import { ropeFrequencies, ropeSchema } from "./rope.js";

const count = z.int().positive();
/** A setting that is implemented only when it is off. */
const off = z.literal(false).nullish();

const settings = z.object({
  vocab_size: count,
  hidden_size: count,
  intermediate_size: count,
  num_hidden_layers: count,
  num_attention_heads: count,
  num_key_value_heads: count.nullish(),
  head_dim: count.nullish(),
  max_position_embeddings: count,
  rms_norm_eps: z.number().default(1e-6),
  tie_word_embeddings: z.boolean().default(false),
  hidden_act: z.literal("silu").optional(),
  partial_rotary_factor: z.literal(1).nullish(),
  rope_interleaved: off,
  rope_theta: z.number().positive().default(10_000),
  // transformers 4 writes the first of these, and transformers 5 the second.
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
  // Llama has no window, and Qwen's is off.
  sliding_window: z.unknown().optional(),
  layer_types: z.array(z.literal("full_attention")).nullish(),
});
const qwenSettings = settings.extend({
  use_sliding_window: off,
  max_window_layers: z.unknown().optional(),
  use_mrope: off,
});

const [ATTENTION, MLP] = [PROJECTIONS.slice(0, 4), PROJECTIONS.slice(4)];

/** Llama 2 and 3, and SmolLM2. */
export const llama: Family = settings
  .extend({ attention_bias: z.boolean().nullish(), mlp_bias: z.boolean().nullish() })
  .transform((config) =>
    architecture(config, { biased: [...(config.attention_bias ? ATTENTION : []), ...(config.mlp_bias ? MLP : [])] }),
  );

/** Qwen2 and Qwen2.5. */
export const qwen2: Family = qwenSettings.transform((config) =>
  architecture(config, { biased: ["q_proj", "k_proj", "v_proj"] }),
);

/** The dense Qwen3 models, which normalise each head's queries and keys. */
export const qwen3: Family = qwenSettings
  .extend({ attention_bias: off })
  .transform((config) => architecture(config, { biased: [], headNorm: true }));

const MODULES = Object.fromEntries(
  PROJECTIONS.map((name) => [name, `${ATTENTION.includes(name) ? "self_attn" : "mlp"}.${name}`]),
) as Record<Projection, string>;

function architecture(
  config: z.output<typeof settings>,
  { biased, headNorm = false }: { biased: Projection[]; headNorm?: boolean },
): Architecture {
  const { hidden_size: width, intermediate_size: mlpWidth, num_attention_heads: heads } = config;
  const [kvHeads, headSize] = [config.num_key_value_heads ?? heads, config.head_dim ?? width / heads];
  const [qWidth, kvWidth] = [heads * headSize, kvHeads * headSize];
  const matrices: Record<Projection, [outputs: number, inputs: number]> = {
    q_proj: [qWidth, width],
    k_proj: [kvWidth, width],
    v_proj: [kvWidth, width],
    o_proj: [width, qWidth],
    gate_proj: [mlpWidth, width],
    up_proj: [mlpWidth, width],
    down_proj: [width, mlpWidth],
  };
  const layerShapes: Shapes = { "input_layernorm.weight": [width], "post_attention_layernorm.weight": [width] };
  for (const name of PROJECTIONS) layerShapes[`${MODULES[name]}.weight`] = matrices[name];
  for (const name of biased) layerShapes[`${MODULES[name]}.bias`] = [matrices[name][0]];
  if (headNorm) for (const name of ["q_norm", "k_norm"]) layerShapes[`self_attn.${name}.weight`] = [headSize];

  return {
    vocabulary: config.vocab_size,
    width,
    layers: config.num_hidden_layers,
    heads,
    kvHeads,
    headSize,
    frequencies: ropeFrequencies(headSize, config.rope_theta, config.rope_scaling ?? config.rope_parameters),
    maxPositions: config.max_position_embeddings,
    normEpsilon: config.rms_norm_eps,
    tied: config.tie_word_embeddings,
    names: {
      embedding: "model.embed_tokens.weight",
      norm: "model.norm.weight",
      output: "lm_head.weight",
      layer: (index) => `model.layers.${index}.`,
    },
    layerShapes,
    projections: MODULES,
    block: {
      kept: { x: width, q: qWidth, k: kvWidth, attended: qWidth, normalizer: heads },
      inner: { hidden: width, gate: mlpWidth, up: mlpWidth },
      scratch: {
        forward: { v: kvWidth, hidden: width },
        backward: { hidden: width, dAttended: qWidth, dQ: qWidth, dK: kvWidth, dV: kvWidth },
      },
      ...passes(headNorm),
    },
  };
}

type Tensors<Name extends string> = Record<"x" | "q" | "k" | "attended" | "normalizer" | "hidden" | Name, Handle> &
  Partial<Record<"gate" | "up", Handle>>;

function passes(headNorm: boolean): Pick<Block, "forward" | "backward"> {
  /** The block's four operations, as both passes see them. */
  function operations({ plan, cache, linear, norm }: Layer, tensors: Tensors<never>) {
    const { x, q, k, attended, normalizer, hidden, gate, up } = tensors;
    const of = (name: Projection) => linear(MODULES[name]);
    const norms = headNorm ? { q: norm("self_attn.q_norm"), k: norm("self_attn.k_norm") } : undefined;
    return {
      input: { x, norm: norm("input_layernorm"), linears: [of("q_proj"), of("k_proj"), of("v_proj")] },
      attention: { plan, cache, q, k, norms, y: attended, normalizer },
      output: { x: attended, linears: [of("o_proj")], ys: [hidden], skip: x },
      mlp: {
        x: hidden,
        norm: norm("post_attention_layernorm"),
        linears: { gate: of("gate_proj"), up: of("up_proj"), down: of("down_proj") },
        inner: gate && up && { gate, up },
      },
    };
  }

  return {
    async forward(layer, tensors: Tensors<"v">, y) {
      const [{ device }, { q, k, v }] = [layer, tensors];
      const { input, attention, output, mlp } = operations(layer, tensors);
      await device.project({ ...input, ys: [q, k, v] });
      await device.attend({ ...attention, v });
      await device.project(output);
      await device.mlp({ ...mlp, y });
    },

    async backward(layer, tensors: Tensors<"dAttended" | "dQ" | "dK" | "dV">, gradient, dCache) {
      const [{ device }, { dAttended, dQ, dK, dV }] = [layer, tensors];
      const { input, attention, output, mlp } = operations(layer, tensors);
      if (!mlp.inner) await device.project(output);
      await device.mlpBackward({ ...mlp, dY: gradient, dX: gradient });
      await device.projectBackward({ ...output, dYs: [gradient], dX: dAttended });
      await device.attendBackward({ ...attention, dCache, dY: dAttended, dQ, dK, dV });
      await device.projectBackward({ ...input, dYs: [dQ, dK, dV], dSkip: gradient, dX: gradient });
    },
  };
}

import { AglError } from "@agl/types";
import { z } from "zod";
import { PROJECTIONS, type Projection, type Traits } from "../families/family.js";
import { FAMILIES } from "../families/index.js";
import { ropeFrequencies, ropeSchema } from "./rope.js";

export interface Architecture extends Traits {
  vocabulary: number;
  width: number;
  mlpWidth: number;
  layers: number;
  heads: number;
  kvHeads: number;
  headSize: number;
  maxPositions: number;
  normEpsilon: number;
  frequencies: number[];
  /** Whether the output layer is the embedding table. */
  tied: boolean;
}

export type Shapes = Record<string, number[]>;

const count = z.int().positive();
const configSchema = z.object({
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
  quantization_config: z.null().optional(),
  rope_theta: z.number().positive().default(10_000),
  // transformers 4 writes the first of these, and transformers 5 the second.
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
});

/** Reads a model's config.json. */
export function architectureOf(model: string, json: Record<string, unknown>): Architecture {
  const family = FAMILIES.get(String(json.model_type));
  if (!family) {
    const problem = `${model} has the architecture "${json.model_type}", which onnxPolicy() cannot train.`;
    const remedy = `Choose a model whose model_type is one of ${[...FAMILIES.keys()].join(", ")}.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} ${remedy}`);
  }
  const read = <T>(schema: z.ZodType<T>): T => {
    const { data, error } = schema.safeParse(json);
    if (!error) return data;
    const keys = new Set(error.issues.map(({ path }) => String(path[0])));
    const settings = [...keys].map((key) => `${key} = ${JSON.stringify(json[key])}`).join(", ");
    const problem = `The config.json of ${model} has ${settings}, which onnxPolicy() does not support.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Choose an unquantised model with its family's usual settings.`);
  };
  const config = read(configSchema);
  const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  return {
    ...read(family),
    vocabulary: config.vocab_size,
    width: config.hidden_size,
    mlpWidth: config.intermediate_size,
    layers: config.num_hidden_layers,
    heads: config.num_attention_heads,
    kvHeads: config.num_key_value_heads ?? config.num_attention_heads,
    headSize,
    maxPositions: config.max_position_embeddings,
    normEpsilon: config.rms_norm_eps,
    frequencies: ropeFrequencies(headSize, config.rope_theta, config.rope_scaling ?? config.rope_parameters),
    tied: config.tie_word_embeddings,
  };
}

/** A projection's name within a layer, and the size of its matrix. */
export function projectionOf({ width, mlpWidth, heads, kvHeads, headSize }: Architecture, projection: Projection) {
  const at = (module: string, outputs: number, inputs: number) => ({
    path: `${module}.${projection}`,
    outputs,
    inputs,
  });
  return {
    q_proj: at("self_attn", heads * headSize, width),
    k_proj: at("self_attn", kvHeads * headSize, width),
    v_proj: at("self_attn", kvHeads * headSize, width),
    o_proj: at("self_attn", width, heads * headSize),
    gate_proj: at("mlp", mlpWidth, width),
    up_proj: at("mlp", mlpWidth, width),
    down_proj: at("mlp", width, mlpWidth),
  }[projection];
}

/** The frozen tensors of one layer, by their names within it. */
export function layerShapes(architecture: Architecture): Shapes {
  const { width, headSize, biased, headNorm } = architecture;
  const shapes: Shapes = { "input_layernorm.weight": [width], "post_attention_layernorm.weight": [width] };
  for (const projection of PROJECTIONS) {
    const { path, outputs, inputs } = projectionOf(architecture, projection);
    shapes[`${path}.weight`] = [outputs, inputs];
    if (biased.includes(projection)) shapes[`${path}.bias`] = [outputs];
  }
  if (headNorm) for (const norm of ["q_norm", "k_norm"]) shapes[`self_attn.${norm}.weight`] = [headSize];
  return shapes;
}

export const layerPrefix = (layer: number) => `model.layers.${layer}.`;

/** Every frozen tensor, by its name in the model's files. */
export function modelShapes(architecture: Architecture): Shapes {
  const { vocabulary, width, layers, tied } = architecture;
  const shapes: Shapes = { "model.embed_tokens.weight": [vocabulary, width], "model.norm.weight": [width] };
  if (!tied) shapes["lm_head.weight"] = [vocabulary, width];
  for (let layer = 0; layer < layers; layer++) {
    for (const [name, shape] of Object.entries(layerShapes(architecture))) shapes[layerPrefix(layer) + name] = shape;
  }
  return shapes;
}

// Writes a whole model for llama.cpp, which has each family's layers built in, and reads their sizes and weights.
import type { Tensor } from "@agl/gpu-core";
import { copyRows, discard, type Heads, type Lazy, range, sizeOf } from "@agl/gpu-core/internal";
import { type Metadata, writeGgufFile } from "./gguf-file.js";
import { tokenizerMetadata } from "./gguf-tokenizer.js";
import { cannotWrite, prepared, readModel, stepOf, type WholeModel } from "./model.js";

/** llama.cpp's names for the modules of a layer. */
const MODULES: Record<string, string> = {
  input_layernorm: "attn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "self_attn.q_norm": "attn_q_norm",
  "self_attn.k_norm": "attn_k_norm",
  post_attention_layernorm: "ffn_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

interface Target {
  /** llama.cpp's name for the family. */
  name: string;
  /** Its rotary embedding turns neighbours in a head together, where transformers turns i with i + headSize / 2. */
  rotatesNeighbours?: boolean;
  modules?: Record<string, string>;
}

const TARGETS: Record<WholeModel["family"], Target> = {
  llama: { name: "llama", rotatesNeighbours: true },
  smollm3: { name: "smollm3", rotatesNeighbours: true },
  qwen2: { name: "qwen2" },
  qwen3: { name: "qwen3" },
  gemma3_text: {
    name: "gemma3",
    modules: {
      post_attention_layernorm: "post_attention_norm",
      pre_feedforward_layernorm: "ffn_norm",
      post_feedforward_layernorm: "post_ffw_norm",
    },
  },
  lfm2: {
    name: "lfm2",
    modules: {
      operator_norm: "attn_norm",
      "self_attn.out_proj": "attn_output",
      "self_attn.q_layernorm": "attn_q_norm",
      "self_attn.k_layernorm": "attn_k_norm",
      "conv.in_proj": "shortconv.in_proj",
      "conv.conv": "shortconv.conv",
      "conv.out_proj": "shortconv.out_proj",
      ffn_norm: "ffn_norm",
      "feed_forward.w1": "ffn_gate",
      "feed_forward.w3": "ffn_up",
      "feed_forward.w2": "ffn_down",
    },
  },
};

export interface GgufOptions {
  /** For requests that set none. */
  temperature: number;
  weights?: "int8";
}

/** Converts the model in the folder `dir`. */
export async function writeGguf(dir: string, path: string, { temperature, weights }: GgufOptions): Promise<void> {
  const model = await readModel(dir, "GGUF");
  const { name } = TARGETS[model.family];
  const heads = model.layers.map((steps) => stepOf(steps, "attend")?.plan);
  const rope = ropeOf(model.family, heads);
  const settings = Object.entries({ ...sizesOf(model, heads), ...rope.settings });
  const metadata = {
    "general.architecture": name,
    "general.file_type": weights ? 7 : 0,
    "general.quantization_version": 2,
    // llama.cpp's own cut-offs were never scored.
    "general.sampling.temp": { float: temperature },
    "general.sampling.top_k": 0,
    "general.sampling.top_p": { float: 1 },
    "general.sampling.min_p": { float: 0 },
    ...Object.fromEntries(settings.map(([key, value]) => [`${name}.${key}`, value])),
    ...(await tokenizerMetadata(dir, model.architecture.vocabulary)),
  };
  await writeGgufFile(path, metadata, { ...tensorsOf(model, heads), ...rope.tensors }, weights === "int8");
}

/** For each layer. One that convolves has none. */
type LayerHeads = (Heads | undefined)[];

function sizesOf({ architecture, layers }: WholeModel, heads: LayerHeads): Metadata {
  const { heads: count, kvHeads, headSize } = heads.find(Boolean) as Heads;
  const taps = layers.map((steps) => stepOf(steps, "convolve")?.taps.shape[2]).find(Boolean);
  return {
    vocab_size: architecture.vocabulary,
    context_length: architecture.maxPositions,
    block_count: layers.length,
    embedding_length: architecture.width,
    feed_forward_length: stepOf(layers.flat(), "mlp")?.linears.up.weight.shape[0],
    "attention.layer_norm_rms_epsilon": { float: architecture.normEpsilon },
    "attention.head_count": count,
    "attention.head_count_kv": taps ? heads.map((layer) => layer?.kvHeads ?? 0) : kvHeads,
    "attention.key_length": headSize,
    "attention.value_length": headSize,
    "rope.dimension_count": headSize,
    "shortconv.l_cache": taps,
  };
}

/** Where and how fast llama.cpp is to rotate, and which of its layers see only a window. */
function ropeOf(family: WholeModel["family"], heads: LayerHeads) {
  const rotates = (layer?: Heads) => Boolean(layer?.frequencies[0]);
  // It cannot be told which layers differ, but only that every nth does. For SmolLM3, n is always 4.
  const isEvery = (n: number, differs: (layer?: Heads) => boolean) =>
    heads.every((layer, i) => differs(layer) === ((i + 1) % n === 0));
  const windowed = heads.find((layer) => layer?.window);
  const period = heads.findIndex((layer) => !layer?.window) + 1 || heads.length + 1;
  if (family === "smollm3" && !isEvery(4, (layer) => !rotates(layer))) {
    throw cannotWrite("GGUF", "llama.cpp leaves RoPE out of every fourth layer, and its no_rope_layers differ");
  }
  if (windowed && !isEvery(period, (layer) => !layer?.window)) {
    throw cannotWrite("GGUF", "its layers of full attention do not come at even steps, as llama.cpp needs");
  }

  const full = baseOf(heads.find((layer) => rotates(layer) && !layer?.window) ?? (windowed as Heads));
  const local = windowed && baseOf(windowed);
  if (local?.slowing || (full.slowing && family !== "llama")) {
    throw cannotWrite("GGUF", "llama.cpp has its kind of rope_scaling only for Llama");
  }
  const settings: Metadata = {
    "rope.freq_base": { float: full.theta },
    "rope.freq_base_swa": local && { float: local.theta },
    "attention.sliding_window": windowed?.window,
    "attention.sliding_window_pattern": windowed && period,
  };
  const { slowing } = full;
  return { settings, tensors: slowing && { "rope_freqs.weight": { shape: slowing.shape, read: async () => slowing } } };
}

/** Writes the frequencies as ωᵢ = θ^(−2i / headSize) / slowingᵢ, which any θ would allow. ω₁ gives the model's own. */
function baseOf({ frequencies, headSize }: Heads): { theta: number; slowing?: Tensor } {
  const theta = (frequencies[1] ?? 1) ** (-headSize / 2);
  const data = Float32Array.from(frequencies, (frequency, i) => theta ** ((-2 * i) / headSize) / frequency);
  return { theta, slowing: data.some((factor) => factor !== 1) ? { data, shape: [data.length] } : undefined };
}

function tensorsOf(model: WholeModel, heads: LayerHeads): Record<string, Lazy<Tensor>> {
  const { family, architecture, weights } = model;
  const { names, blocks } = architecture;
  const { rotatesNeighbours, modules } = TARGETS[family];
  const tensors: Record<string, Lazy<Tensor>> = {};
  function add(name: string, stored: string, change = (tensor: Tensor) => tensor): void {
    const { shape, read } = weights[stored] as Lazy<Tensor>;
    // A convolution's taps are taken as they are stored, less the middle axis of 1.
    if (shape.length === 3) tensors[name] = { shape: shape.toSpliced(1, 1), read };
    else tensors[name] = { shape, read: () => prepared(model, stored)().then(change) };
  }

  add("token_embd.weight", names.embedding);
  add(family === "lfm2" ? "token_embd_norm.weight" : "output_norm.weight", names.norm);
  if (weights[names.output]) add("output.weight", names.output);
  for (const [layer, { shapes }] of blocks.entries()) {
    for (const name of Object.keys(shapes)) {
      const [, module = "", kind] = /(.*)\.(weight|bias)$/.exec(name) ?? [];
      const renamed = modules?.[module] ?? MODULES[module];
      const isRotated = rotatesNeighbours && (renamed === "attn_q" || renamed === "attn_k");
      const change = isRotated ? (tensor: Tensor) => interleave(tensor, heads[layer] as Heads) : undefined;
      add(`blk.${layer}.${renamed}.${kind}`, names.layer(layer) + name, change);
    }
  }
  return tensors;
}

/** Within each head, rows i and i + headSize / 2 become rows 2i and 2i + 1. */
function interleave({ data, shape }: Tensor, { headSize }: Heads): Tensor {
  const rows = range(shape[0] as number);
  const from = rows.map((row) => row - (row % headSize) + ((row % headSize) >> 1) + (row % 2) * (headSize / 2));
  const matrix = [rows.length, sizeOf(shape) / rows.length];
  const result = { data: new Float32Array(data.length), shape: matrix };
  copyRows(result, rows, { data, shape: matrix }, from);
  discard({ data });
  return result;
}

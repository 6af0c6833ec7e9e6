// SigLIP and the projection into the text model, as one ONNX graph for a tile.
import { setImmediate } from "node:timers/promises";
import type { Tensor } from "@agl/gpu-core";
import {
  defaultThreads,
  type Lazy,
  type OnnxWriter,
  openRuntime,
  range,
  type Stored,
  widen,
} from "@agl/gpu-core/internal";
import { AglError } from "@agl/types";
import type { Settings } from "./settings.js";
import { decode, type Pixels, tilesOf } from "./tiles.js";

const [TOWER, PROJECTION] = ["model.vision_model.", "model.connector.modality_projection.proj.weight"];

/** Resolves to a function from an image's file to its features, [positions, the text model's width]. */
export async function openTower(
  settings: Settings,
  weights: Record<string, Lazy<Stored>>,
  threads = defaultThreads(),
): Promise<(file: Uint8Array) => Promise<Tensor>> {
  const tensors = new Map<string, Tensor>();
  for (const [name, { read }] of Object.entries(weights)) tensors.set(name, widen(await read()));
  // On WebGPU, this graph's log-probs were off by 0.01.
  const runtime = await openRuntime("cpu", threads);
  const run = await runtime.load((onnx) => [writeGraph(onnx, settings, tensors)]);
  tensors.clear();

  return async (file) => {
    const tiles: Tensor[] = [];
    for (const tile of tilesOf(await decode(file), settings)) {
      tiles.push((await run({ patches: patchesOf(tile, settings) }))[0] as Tensor);
      // A tile blocks the thread, and requests that are under way go on between two.
      await setImmediate();
    }
    const [positions = 0, width = 0] = (tiles[0] as Tensor).shape;
    const data = new Float32Array(tiles.length * positions * width);
    for (const [index, tile] of tiles.entries()) data.set(tile.data, index * positions * width);
    return { data, shape: [tiles.length * positions, width] };
  };
}

/** Normalised, with a row for each patch, in the order of the convolution's weights: channel, then y, then x. */
function patchesOf({ data, width }: Pixels, { vision_config: { patch_size: side }, images }: Settings): Tensor {
  const across = width / side;
  const patches = new Float32Array(data.length);
  for (let at = 0; at < data.length; at++) {
    const [channel, pixel] = [at % 3, Math.floor(at / 3)];
    const [y, x] = [Math.floor(pixel / width), pixel % width];
    const patch = Math.floor(y / side) * across + Math.floor(x / side);
    const centred = (data[at] as number) * images.rescale_factor - (images.image_mean[channel] as number);
    patches[((3 * patch + channel) * side + (y % side)) * side + (x % side)] =
      centred / (images.image_std[channel] as number);
  }
  return { data: patches, shape: [across * across, 3 * side * side] };
}

function writeGraph(onnx: OnnxWriter, settings: Settings, tensors: Map<string, Tensor>): string {
  const { hidden_size: width, patch_size, image_size, ...tower } = settings.vision_config;
  const across = settings.images.max_image_size.longest_edge / patch_size;

  function weight(name: string): string {
    const tensor = tensors.get(name);
    if (!tensor) throw new AglError("AGL_INVALID_INPUT", `The model's weights lack ${name}. Download them again.`);
    // A convolution over patches that do not overlap is a product.
    const [rows = 0, ...others] = tensor.shape;
    const shape = others.length > 0 ? [rows, tensor.data.length / rows] : [rows];
    return onnx.constant(name, "float32", { data: tensor.data, shape });
  }
  const pair = (module: string) => [weight(`${TOWER}${module}.weight`), weight(`${TOWER}${module}.bias`)];
  const linear = (x: string, module: string) => onnx.node("Gemm", [x, ...pair(module)], { transB: 1 });
  const norm = (x: string, module: string) =>
    onnx.node("LayerNormalization", [x, ...pair(module)], { epsilon: { float: tower.layer_norm_eps } });
  const reshape = (x: string, ...shape: number[]) => onnx.node("Reshape", [x, onnx.integers(shape)]);
  const add = (a: string, b: string) => onnx.node("Add", [a, b]);

  // A smaller tile takes every n-th of the learned positions, each way.
  const learned = image_size / patch_size;
  const stride = learned / across;
  const places = range(across * across).map((at) => stride * (Math.floor(at / across) * learned + (at % across)));
  const patches = onnx.input("patches", "float32", [across * across, 3 * patch_size ** 2]);
  let x = add(
    linear(patches, "embeddings.patch_embedding"),
    onnx.node("Gather", [weight(`${TOWER}embeddings.position_embedding.weight`), onnx.integers(places)]),
  );
  for (const layer of range(tower.num_hidden_layers).map((index) => `encoder.layers.${index}.`)) {
    const normed = norm(x, `${layer}layer_norm1`);
    const qkv = ["q", "k", "v"].map((name) => reshape(linear(normed, `${layer}self_attn.${name}_proj`), 1, -1, width));
    const mixed = onnx.node("com.microsoft:MultiHeadAttention", qkv, { num_heads: tower.num_attention_heads });
    x = add(x, linear(reshape(mixed, -1, width), `${layer}self_attn.out_proj`));
    const inner = linear(norm(x, `${layer}layer_norm2`), `${layer}mlp.fc1`);
    x = add(x, linear(onnx.node("com.microsoft:FastGelu", [inner]), `${layer}mlp.fc2`));
  }

  // Each square of patches becomes one position, with their features side by side.
  const side = settings.scale_factor;
  const squares = reshape(norm(x, "post_layernorm"), across / side, side, across / side, side * width);
  const joined = reshape(onnx.node("Transpose", [squares], { perm: [0, 2, 1, 3] }), -1, side * side * width);
  return onnx.node("Gemm", [joined, weight(PROJECTION)], { transB: 1 });
}

import { readSafetensors, type Tensor, type Tensors } from "@agl/gpu-core";
import { AglError } from "@agl/types";
import { type Architecture, layerPrefix, layerShapes, modelShapes, type Shapes } from "./architecture.js";

/** The frozen model. */
export interface Weights {
  /** By their names in the model's files. */
  all: Tensors;
  embedding: Tensor;
  /** By their names within a layer. */
  layers: Tensors[];
  head: Tensors;
}

export async function readWeights(architecture: Architecture, files: string[]): Promise<Weights> {
  const shapes = modelShapes(architecture);
  const all: Tensors = {};
  for (const file of files) Object.assign(all, await readSafetensors(file, (name) => name in shapes));
  checkShapes(all, shapes, files.join(", "), "Check that the weights and config.json belong to one model.");

  const tensor = (name: string) => all[name] as Tensor;
  const embedding = tensor("model.embed_tokens.weight");
  const names = Object.keys(layerShapes(architecture));
  return {
    all,
    embedding,
    layers: Array.from({ length: architecture.layers }, (_, layer) =>
      Object.fromEntries(names.map((name) => [name, tensor(layerPrefix(layer) + name)])),
    ),
    head: { norm: tensor("model.norm.weight"), unembedding: all["lm_head.weight"] ?? embedding },
  };
}

/** For each layer but the last, its tensors after attention with the next layer's before attention. */
export function bridgesOf(layers: Tensors[]): Tensors[] {
  const isBefore = ([name]: [string, unknown]) => /^(input_layernorm|self_attn\.[qkv]_)/.test(name);
  return layers
    .slice(1)
    .map((next, i) => ({ ...layers[i], ...Object.fromEntries(Object.entries(next).filter(isBefore)) }));
}

/** `tensors` must have exactly these names and shapes. */
export function checkShapes(tensors: Tensors, shapes: Shapes, source: string, remedy: string): void {
  const describe = (shape?: readonly number[]) => (shape ? `[${shape.join(", ")}]` : "absent");
  for (const name of Object.keys({ ...shapes, ...tensors })) {
    const [found, expected] = [describe(tensors[name]?.shape), describe(shapes[name])];
    if (found === expected) continue;
    throw new AglError("AGL_INVALID_INPUT", `In ${source}, ${name} is ${found} but should be ${expected}. ${remedy}`);
  }
}

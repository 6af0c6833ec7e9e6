// The frozen model: from its files to a device, and back out with LoRA folded in.
import type { Tensor, Tensors } from "@agl/gpu-core";
import {
  type Device,
  discard,
  type Handle,
  type IntegerFormat,
  type Lazy,
  listSafetensors,
  type Norm,
  quantize,
  type Shape,
  type Stored,
  widen,
} from "@agl/gpu-core/internal";
import { AglError } from "@agl/types";
import { foldInto, type Lora } from "./lora.js";
import { type Architecture, type Block, modelShapes, type Shapes } from "./model.js";

export interface Model {
  device: Device;
  architecture: Architecture;
  embedding: Handle;
  /** By their names within a layer. */
  layers: Record<string, Handle>[];
  head: { norm: Norm; weight: Handle };
}

/** By their names in the files, as the engine uses them. */
export type FrozenWeights = Record<string, Lazy<Stored>>;

export async function findWeights(architecture: Architecture, files: string[]): Promise<FrozenWeights> {
  const { embedding, output } = architecture.names;
  const stored: FrozenWeights = Object.assign({}, ...(await Promise.all(files.map(listSafetensors))));
  // Like transformers, a tied model uses an output layer that it has all the same, if that differs.
  const tied = architecture.tied && (!stored[output] || (await areEqual(stored[output], stored[embedding])));
  const shapes = modelShapes({ ...architecture, tied });
  const weights = Object.fromEntries(Object.entries(stored).filter(([name]) => name in shapes));
  checkShapes(weights, shapes, files.join(", "), "Check that the weights and config.json belong to one model.");
  return weights;
}

async function areEqual(first: Lazy<Stored>, second: Lazy<Stored> | undefined): Promise<boolean> {
  if (!second) return false;
  const [a, b] = [await first.read(), await second.read()];
  const equal = Buffer.compare(a.data, b.data) === 0;
  discard(a, b);
  return equal;
}

/** Rounds the layers' matrices as they are read. The embeddings and the output layer lose most by it, and are spared. */
export function quantized({ names }: Architecture, weights: FrozenWeights, format: IntegerFormat): FrozenWeights {
  const entries = Object.entries(weights).map(([name, { shape, read }]) => {
    if (shape.length !== 2 || name === names.embedding || name === names.output) return [name, { shape, read }];
    async function rounded() {
      const wide = await readWide({ shape, read });
      const result = quantize(wide, format);
      discard(wide);
      return result;
    }
    return [name, { shape, read: rounded }];
  });
  return Object.fromEntries(entries);
}

async function readWide({ read }: Lazy<Stored>): Promise<Tensor> {
  const stored = await read();
  const wide = widen(stored);
  if (stored.format !== "float32") discard(stored);
  return wide;
}

export async function loadModel(device: Device, architecture: Architecture, weights: FrozenWeights): Promise<Model> {
  const { names, blocks, normEpsilon, prepare = (_, tensor) => tensor } = architecture;
  const held: Record<string, Handle> = {};
  for (const [name, tensor] of Object.entries(weights)) {
    held[name] = await (tensor.shape.length === 2
      ? device.pack(await tensor.read())
      : device.upload(prepare(name, await readWide(tensor))));
  }
  const handle = (name: string) => held[name] as Handle;
  const layer = ({ shapes }: Block, index: number) =>
    Object.fromEntries(Object.keys(shapes).map((name) => [name, handle(names.layer(index) + name)]));
  return {
    device,
    architecture,
    embedding: handle(names.embedding),
    layers: blocks.map(layer),
    head: {
      norm: { weight: handle(names.norm), epsilon: normEpsilon },
      weight: held[names.output] ?? handle(names.embedding),
    },
  };
}

/** The model's tensors in 32 bits, with the adapter folded in. */
export function merged(weights: FrozenWeights, adapter: Tensors, lora: Lora): Record<string, Lazy<Tensor>> {
  const entries = Object.entries(weights).map(([name, tensor]) => {
    return [name, { shape: tensor.shape, read: async () => foldInto(await readWide(tensor), name, adapter, lora) }];
  });
  return Object.fromEntries(entries);
}

/** `tensors` must have exactly these names and shapes. */
export function checkShapes(
  tensors: Record<string, { shape: Shape }>,
  shapes: Shapes,
  source: string,
  remedy: string,
): void {
  const describe = (shape?: Shape) => (shape ? `[${shape.join(", ")}]` : "absent");
  for (const name of Object.keys({ ...shapes, ...tensors })) {
    const [found, expected] = [describe(tensors[name]?.shape), describe(shapes[name])];
    if (found === expected) continue;
    throw new AglError("AGL_INVALID_INPUT", `In ${source}, ${name} is ${found} but should be ${expected}. ${remedy}`);
  }
}

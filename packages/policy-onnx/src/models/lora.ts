import { type Tensor, type Tensors, zeros } from "@agl/gpu-core";
import { addInto, type Handle, rowOf, type Shape } from "@agl/gpu-core/internal";
import type { Lora as AnyLora } from "@agl/policy-core";
import { randomStream } from "@agl/utils";
import type { Architecture, Projection, Shapes } from "./model.js";

export type Lora = AnyLora<Projection>;

/** A tensor for each of LoRA's matrices, by the name of the matrix in a PEFT adapter's file. */
export type PerMatrix = Record<string, Handle>;

/** The names of a module's A and B. */
export function factorsOf(module: string): [a: string, b: string] {
  return [`base_model.model.${module}.lora_A.weight`, `base_model.model.${module}.lora_B.weight`];
}

export function loraShapes({ layers, names, projections, layerShapes }: Architecture, { rank, targets }: Lora): Shapes {
  const shapes: Shapes = {};
  for (let layer = 0; layer < layers; layer++) {
    for (const module of targets.map((target) => projections[target])) {
      const [outputs = 0, inputs = 0] = layerShapes[`${module}.weight`] as Shape;
      const [a, b] = factorsOf(names.layer(layer) + module);
      Object.assign(shapes, { [a]: [rank, inputs], [b]: [outputs, rank] });
    }
  }
  return shapes;
}

/** A is uniform within ±1 / √inputs, as in PEFT. B is zero, so training starts from the base model. */
export function randomLora(shapes: Shapes, seed: number): Tensors {
  const random = randomStream("lora", seed);
  const entries = Object.entries(shapes).map(([name, shape]) => {
    const { data } = zeros(...shape);
    const bound = 1 / Math.sqrt(shape[1] as number);
    if (name.includes("lora_A")) for (let i = 0; i < data.length; i++) data[i] = (2 * random() - 1) * bound;
    return [name, { data, shape }];
  });
  return Object.fromEntries(entries);
}

/** W += (alpha / rank) B A, if the frozen tensor `name` is adapted. */
export function foldInto(weight: Tensor, name: string, adapter: Tensors, { rank, alpha }: Lora): Tensor {
  const [a, b] = factorsOf(name.replace(/\.weight$/, "")).map((factor) => adapter[factor]);
  if (!a || !b) return weight;
  for (const [i, value] of b.data.entries()) {
    addInto(rowOf(weight, Math.floor(i / rank)), rowOf(a, i % rank), (value * alpha) / rank);
  }
  return weight;
}

import { addInto, sizeOf, type Tensor, type Tensors } from "@agl/gpu-core";
import { randomStream } from "@agl/internal";
import type { Lora as AnyLora } from "@agl/policy-core";
import type { Projection } from "../families/family.js";
import { type Architecture, layerPrefix, projectionOf, type Shapes } from "./architecture.js";
import { bridgesOf } from "./weights.js";

export type Lora = AnyLora<Projection>;

/** The trainable tensors of one layer, by their names within it. */
export function loraShapes(architecture: Architecture, { rank, targets }: Lora): Shapes {
  const shapes: Shapes = {};
  for (const target of targets) {
    const { path, outputs, inputs } = projectionOf(architecture, target);
    shapes[`${path}.lora_A.weight`] = [rank, inputs];
    shapes[`${path}.lora_B.weight`] = [outputs, rank];
  }
  return shapes;
}

/** One number for each LoRA weight, as a flat array for the optimizer and as tensors that share its memory. */
export class Adapter {
  readonly layers: Tensors[];
  readonly values: Float32Array;
  /** For each layer but the last. */
  readonly bridges: Tensors[];

  constructor(
    readonly architecture: Architecture,
    readonly lora: Lora,
  ) {
    const shapes = Object.entries(loraShapes(architecture, lora));
    this.values = new Float32Array(architecture.layers * shapes.reduce((size, [, shape]) => size + sizeOf(shape), 0));
    let end = 0;
    const next = (shape: number[]): Tensor => {
      end += sizeOf(shape);
      return { data: this.values.subarray(end - sizeOf(shape), end), shape };
    };
    this.layers = Array.from({ length: architecture.layers }, () =>
      Object.fromEntries(shapes.map(([name, shape]) => [name, next(shape)])),
    );
    this.bridges = bridgesOf(this.layers);
  }

  /** Another adapter of this shape, with a copy of `values`, or else zeros. */
  like(values: ArrayLike<number> = []): Adapter {
    const other = new Adapter(this.architecture, this.lora);
    other.values.set(values);
    return other;
  }

  /** The tensors by their names in a PEFT adapter's file. */
  named(): Tensors {
    const entries = this.layers.flatMap((tensors, layer) =>
      Object.entries(tensors).map(([name, tensor]) => [`base_model.model.${layerPrefix(layer)}${name}`, tensor]),
    );
    return Object.fromEntries(entries);
  }

  /** A is uniform within ±1 / √inputs, as in PEFT. B stays zero, so training starts from the base model. */
  randomize(seed: number): void {
    const random = randomStream("lora", seed);
    for (const [name, { data, shape }] of Object.entries(this.named())) {
      if (!name.includes("lora_A")) continue;
      const bound = 1 / Math.sqrt(shape[1] as number);
      for (let i = 0; i < data.length; i++) data[i] = (2 * random() - 1) * bound;
    }
  }

  /** The model's tensors with the adapter folded in. */
  mergedInto(base: Tensors): Tensors {
    const { rank, alpha, targets } = this.lora;
    const merged = { ...base };
    for (const [layer, tensors] of this.layers.entries()) {
      for (const target of targets) {
        const { path, inputs } = projectionOf(this.architecture, target);
        const [a, b] = [tensors[`${path}.lora_A.weight`], tensors[`${path}.lora_B.weight`]] as [Tensor, Tensor];
        const name = `${layerPrefix(layer)}${path}.weight`;
        const { data, shape } = structuredClone(base[name] as Tensor);
        const row = (matrix: Float32Array, i: number) => matrix.subarray(i * inputs, (i + 1) * inputs);
        for (const [i, value] of b.data.entries()) {
          addInto(row(data, Math.floor(i / rank)), row(a.data, i % rank), (value * alpha) / rank);
        }
        merged[name] = { data, shape };
      }
    }
    return merged;
  }
}

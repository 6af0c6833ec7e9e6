import { type Tensor, type Tensors, zeros } from "@agl/gpu-core";
import { addInto, type Handle, rowOf } from "@agl/gpu-core/internal";
import type { Lora } from "@agl/policy-core";
import { AglError } from "@agl/types";
import { randomStream } from "@agl/utils";
import { type Architecture, layerShapes, type Shapes } from "./model.js";

export type { Lora };

/** A tensor for each of LoRA's matrices, by the name of the matrix in a PEFT adapter's file. */
export type PerMatrix = Record<string, Handle>;

/** The names of a module's A and B. */
export function factorsOf(module: string): [a: string, b: string] {
  return [`base_model.model.${module}.lora_A.weight`, `base_model.model.${module}.lora_B.weight`];
}

export const factorNamed = (name: string) => (name.endsWith(".lora_A.weight") ? "a" : "b");

/** Every matrix in the layers. As in PEFT, a target is the last part of a module's name. */
function matricesOf(architecture: Architecture) {
  return Object.entries(layerShapes(architecture)).flatMap(([name, shape]) => {
    const module = name.replace(/\.weight$/, "");
    return shape.length === 2 ? { module, target: module.split(".").at(-1) as string, shape } : [];
  });
}

/** Those that are `wanted`, or else all, in the model's own order. */
export function targetsOf(architecture: Architecture, wanted?: readonly string[]): string[] {
  const all = [...new Set(matricesOf(architecture).map(({ target }) => target))];
  const unknown = wanted?.find((target) => !all.includes(target));
  if (!unknown) return all.filter((target) => wanted?.includes(target) ?? true);
  const problem = `\`lora.targets\` has ${unknown}, which this model lacks.`;
  throw new AglError("AGL_INVALID_OPTION", `${problem} Choose from ${all.join(", ")}.`);
}

export function loraShapes(architecture: Architecture, { rank, targets }: Lora): Shapes {
  const shapes: Shapes = {};
  for (const { module, target, shape } of matricesOf(architecture)) {
    const [[outputs = 0, inputs = 0], [a, b]] = [shape, factorsOf(module)];
    if (targets.includes(target)) Object.assign(shapes, { [a]: [rank, inputs], [b]: [outputs, rank] });
  }
  return shapes;
}

/** A is uniform within ±1 / √inputs, as in PEFT. B is zero, so training starts from the base model. */
export function randomLora(shapes: Shapes, seed: number): Tensors {
  const random = randomStream("lora", seed);
  const entries = Object.entries(shapes).map(([name, shape]) => {
    const { data } = zeros(...shape);
    const bound = 1 / Math.sqrt(shape[1] as number);
    if (factorNamed(name) === "a") for (let i = 0; i < data.length; i++) data[i] = (2 * random() - 1) * bound;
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

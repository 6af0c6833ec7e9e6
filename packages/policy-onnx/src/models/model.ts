// What a family of models gives the engine.
import type { Device, Handle, Heads, KeyValues, Linear, Norm, Shape } from "@agl/gpu-core/internal";
import type { z } from "zod";

export const PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"] as const;
export type Projection = (typeof PROJECTIONS)[number];

export type Shapes = Record<string, Shape>;

/** Reads every setting of a config.json that the family implements. */
export type Family = z.ZodPipe<z.ZodObject, z.ZodType<Architecture>>;

export interface Architecture extends Heads {
  vocabulary: number;
  width: number;
  layers: number;
  maxPositions: number;
  normEpsilon: number;
  /** Whether the embedding table is the output layer too, if the files hold no other. */
  tied: boolean;
  /** As in the model's files. A layer's tensors are named within it. */
  names: Record<"embedding" | "norm" | "output", string> & { layer(index: number): string };
  layerShapes: Shapes;
  /** The modules that LoRA can adapt. */
  projections: Record<Projection, string>;
  block: Block;
}

/** One layer at work on a chunk of tokens. Its weights are found by the names of their modules. */
export interface Layer {
  device: Device;
  plan: unknown;
  cache: KeyValues;
  linear(module: string): Linear;
  norm(module: string): Norm;
}

/** A block's tensors, each [tokens, width], by name. Its input is `x`. */
export type Activations = Record<string, Handle>;
export type Widths = Record<string, number>;

export interface Block {
  /** What `forward` writes and `backward` reads, with `x`. */
  kept: Widths;
  /** Also written and read, if they are given. Otherwise `backward` computes them again. */
  inner: Widths;
  /** Room to work in. */
  scratch: Record<"forward" | "backward", Widths>;
  /** `y` may be `x`. */
  forward(layer: Layer, tensors: Activations, y: Handle): Promise<void>;
  /** Turns `gradient` from that of the block's output into that of its input. */
  backward(layer: Layer, tensors: Activations, gradient: Handle, dCache: KeyValues): Promise<void>;
}

/** Every frozen tensor that the model needs, by its name in the files. */
export function modelShapes({ vocabulary, width, layers, tied, names, layerShapes }: Architecture): Shapes {
  const shapes: Shapes = { [names.embedding]: [vocabulary, width], [names.norm]: [width] };
  if (!tied) shapes[names.output] = [vocabulary, width];
  for (let layer = 0; layer < layers; layer++) {
    for (const [name, shape] of Object.entries(layerShapes)) shapes[names.layer(layer) + name] = shape;
  }
  return shapes;
}

// What a family of models gives the engine.
import type { Tensor } from "@agl/gpu-core";
import type { Device, Handle, Heads, Linear, Norm, Shape, TreeNode } from "@agl/gpu-core/internal";
import type { z } from "zod";

export type Shapes = Record<string, Shape>;

/** Reads every setting of a config.json that the family implements. */
export type Family = z.ZodPipe<z.ZodObject, z.ZodType<Architecture>>;

export interface Architecture {
  vocabulary: number;
  width: number;
  maxPositions: number;
  normEpsilon: number;
  /** Whether the embedding table is the output layer too, if the files hold no other. */
  tied: boolean;
  /** Multiplies the embeddings of the input. Unset, it is 1. */
  embeddingScale?: number;
  /** As in the model's files. A layer's tensors are named within it. */
  names: Record<"embedding" | "norm" | "output", string> & { layer(index: number): string };
  /** For a model that sees: the start of the names of its vision tower's tensors. */
  vision?: string[];
  /** One for each layer. Layers of one kind share theirs. */
  blocks: Block[];
  /** Turns a tensor that is not a matrix from its form in the files into the one that the device takes. */
  prepare?(name: string, tensor: Tensor): Tensor;
}

/** One layer at work on a chunk of tokens. Its weights are found by the names of their modules. */
export interface Layer {
  device: Device;
  nodes: readonly TreeNode[];
  /** The device's plan of attention for those nodes, which is made once for all layers with these heads. */
  plan(heads: Heads): unknown;
  cache: Activations;
  weight(module: string): Handle;
  linear(module: string): Linear;
  norm(module: string): Norm;
}

/** A block's tensors, each [tokens, width], by name. Its input is `x`. */
export type Activations = Record<string, Handle>;
export type Widths = Record<string, number>;

/** Within a family, a name stands for the same width in every block. */
export interface Block {
  /** Its frozen tensors. */
  shapes: Shapes;
  /** Its tables, with a row for each token that a later one may read. */
  cache: Widths;
  /** What `forward` writes and `backward` reads, with `x`. */
  kept: Widths;
  /** Also written and read, if they are given. Otherwise `backward` computes them again. */
  inner: Widths;
  /** Room to work in. */
  scratch: Record<"forward" | "backward", Widths>;
  /** `y` may be `x`. */
  forward(layer: Layer, tensors: Activations, y: Handle): Promise<void>;
  /** Turns `gradient` from that of the block's output into that of its input. `dCache` has the shapes of the cache. */
  backward(layer: Layer, tensors: Activations, gradient: Handle, dCache: Activations): Promise<void>;
}

/** The frozen tensors of all layers, by their names in the files. */
export function layerShapes({ blocks, names }: Architecture): Shapes {
  const entries = blocks.flatMap(({ shapes }, layer) =>
    Object.entries(shapes).map(([name, shape]) => [names.layer(layer) + name, shape]),
  );
  return Object.fromEntries(entries);
}

/** Every frozen tensor that the model needs. */
export function modelShapes(architecture: Architecture): Shapes {
  const { vocabulary, width, tied, names } = architecture;
  const table = [vocabulary, width];
  return {
    [names.embedding]: table,
    [names.norm]: [width],
    ...(!tied && { [names.output]: table }),
    ...layerShapes(architecture),
  };
}

// What the engine asks of a device. The device owns every large tensor, and the engine holds only handles. Operations
// are coarse, so that each device can do them its own way, and write their results into tensors that they are given.
import type { AdamStep } from "./adamw.js";
import type { Stored } from "./formats.js";
import { rowOf, type Shape, type Tensor } from "./tensor.js";

export const DEVICE_NAMES = ["cpu", "webgpu", "cuda"] as const;
export type DeviceName = (typeof DEVICE_NAMES)[number];

/** Numbers that a device holds. Activations are [tokens, width]. */
export interface Handle {
  readonly shape: Shape;
}

/** y = x Wᵀ + bias + scale · x Aᵀ Bᵀ. A backward pass adds to LoRA's `gradient`. */
export interface Linear<T = Handle, Matrix = Handle> {
  weight: Matrix;
  bias?: T;
  lora?: { a: Matrix; b: Matrix; scale: number; gradient?: { a: T; b: T } };
}

/** weight · x / √(mean(x²) + ε), over each run of numbers as long as the weight. */
export interface Norm<T = Handle> {
  weight: T;
  epsilon: number;
}

/** Several products of one input, which is first normalised if there is a `norm`. */
export interface Projection<T, Matrix> {
  x: T;
  norm?: Norm<T>;
  linears: Linear<T, Matrix>[];
}

/** down(activation(gate(n)) · up(n)), where n = norm(x). GELU is its tanh approximation. */
export interface Mlp<T, Matrix> {
  x: T;
  norm: Norm<T>;
  activation: "silu" | "gelu";
  linears: Record<"gate" | "up" | "down", Linear<T, Matrix>>;
  /** The forward pass leaves these two products here. Without them, the backward pass computes them again. */
  inner?: Record<"gate" | "up", T>;
}

/** A token in a prefix tree. It attends to itself and its ancestors. */
export interface TreeNode {
  readonly token: number;
  readonly parent: TreeNode | undefined;
  /** Its position in every sequence that passes through it. */
  readonly depth: number;
  /** Its row in the tables of keys and values. */
  readonly slot: number;
}

export interface Heads {
  heads: number;
  kvHeads: number;
  headSize: number;
  /** Of the rotary embedding, in radians a position. */
  frequencies: number[];
  /** How many tokens each sees, itself included. Unset, all of its ancestors. */
  window?: number;
}

/** One layer's tables, each [slots, kvHeads · headSize]. */
export type KeyValues<T = Handle> = Record<"keys" | "values", T>;

/** Attention for the nodes of a plan. Queries and keys are first normalised if there are `norms`, and then rotated. */
export interface Attention<T, Plan> {
  plan: Plan;
  q: T;
  k: T;
  norms?: Record<"q" | "k", Norm<T>>;
  cache: KeyValues<T>;
  /** The forward pass writes these two. `normalizer` is [tokens, heads], and means something only to the device. */
  y: T;
  normalizer: T;
}

/** With `gates` holding b, c and x side by side: y = c · Σ taps[j] · (b · x of the node's j-th ancestor, or itself for 0). */
export interface Convolution<T> {
  nodes: readonly TreeNode[];
  gates: T;
  /** [taps, width] */
  taps: T;
  /** b · x for each slot. */
  cache: T;
}

/** The slot of each node and of its nearest ancestors, [nodes, count]. −1 stands for what is before the first token. */
export function lineages(nodes: readonly TreeNode[], count: number): number[] {
  return nodes.flatMap((node) => {
    const slots: number[] = [];
    for (let at: TreeNode | undefined = node; slots.length < count; at = at?.parent) slots.push(at?.slot ?? -1);
    return slots;
  });
}

/** The logits of some `rows` of `x`: inverseTemperature · norm(x) Wᵀ. */
export interface Head<T, Matrix> {
  x: T;
  rows: number[];
  inverseTemperatures: number[];
  /** For each row, a bit for each token that may come next. The others have no probability. */
  allowed?: (Uint8Array | undefined)[];
  norm: Norm<T>;
  weight: Matrix;
}

/** Finite, since an entropy multiplies it by a probability of 0. */
const FORBIDDEN = -1e30;

/** Overwrites the logit of each token that is not allowed. */
export function forbid(logits: Tensor, allowed: (Uint8Array | undefined)[] = []): void {
  for (const [row, bits] of allowed.entries()) {
    if (!bits) continue;
    const own = rowOf(logits, row);
    for (let start = 0; start < own.length; start += 8) {
      const byte = bits[start >> 3] ?? 0;
      if (byte === 0xff) continue;
      if (byte === 0) {
        const first = start;
        while (start + 8 < own.length && !bits[(start >> 3) + 1]) start += 8;
        own.fill(FORBIDDEN, first, start + 8);
        continue;
      }
      for (let bit = 0; bit < 8; bit++) if (!((byte >> bit) & 1)) own[start + bit] = FORBIDDEN;
    }
  }
}

/** The derivatives are those of each row's own score with respect to its row of x. */
export interface HeadScores {
  logprobs: Tensor;
  entropy?: Tensor;
  dLogprobs?: Tensor;
  dEntropy?: Tensor;
}

/** `T` is a tensor of 32-bit floats. A `Matrix` never changes, and is laid out for products in both directions. */
export interface Device<T extends Handle = Handle, Matrix extends Handle = Handle, Plan = unknown> {
  readonly name: DeviceName;
  /** Says which kernels do the work. */
  readonly description: string;
  /** Whether frozen weights in 16 bits take 32 here. */
  readonly widensWeights: boolean;
  /** Bytes that have been read back from a GPU. */
  readonly downloadedBytes: number;

  /**
   * Zeros, which must be freed together. Many rows of a `table` may never be written. `results` are written before they
   * are read, so they need not be zeros.
   */
  allocate(shapes: Shape[], kind?: "table" | "results"): T[];
  /** Takes snapshots too. */
  free(tensors: (T | Matrix)[]): void;
  /** The device may keep the tensor's memory, and change it. */
  upload(tensor: Tensor): Promise<T>;
  download(tensor: T): Promise<Tensor>;
  /** Frozen weights, which last as long as the device. It may free the memory that it is given. */
  pack(weights: Stored): Promise<Matrix>;
  /** A copy of one of LoRA's matrices as it is now. */
  snapshot(weights: T, factor: "a" | "b"): Promise<Matrix>;
  /** to[toRows[i]] = from[fromRows[i]] */
  copyRows(to: T, toRows: number[], from: T, fromRows: number[]): Promise<void>;

  embed(y: T, table: Matrix, tokens: number[], scale: number): Promise<void>;
  /** y = skip + norm(x) */
  addNormalized(op: { x: T; norm: Norm<T>; skip: T; y: T }): Promise<void>;
  normalizeBackward(op: { x: T; norm: Norm<T>; dY: T; dX: T }): Promise<void>;
  /** Each y is its product, plus `skip` if there is one. */
  project(op: Projection<T, Matrix> & { ys: T[]; skip?: T }): Promise<void>;
  /** dX = ∂x + dSkip */
  projectBackward(op: Projection<T, Matrix> & { dYs: T[]; dSkip?: T; dX: T }): Promise<void>;
  mlp(op: Mlp<T, Matrix> & { y: T; skip?: T }): Promise<void>;
  /** dX = ∂x + dSkip. `dX` may be either of the other gradients. */
  mlpBackward(op: Mlp<T, Matrix> & { dY: T; dSkip: T; dX: T }): Promise<void>;

  /** Prepares attention for these nodes, for all layers. Their other ancestors must be in the cache by then. */
  plan(nodes: readonly TreeNode[], heads: Heads): Plan;
  /** Also puts the nodes' keys and values in the cache. */
  attend(op: Attention<T, Plan> & { v: T }): Promise<void>;
  /** Adds to `dCache`, where the nodes' descendants must already have added their share, and reads ∂k and ∂v from it. */
  attendBackward(
    op: Attention<T, Plan> & { dCache: KeyValues<T> } & Record<"dY" | "dQ" | "dK" | "dV", T>,
  ): Promise<void>;

  /** Also fills the nodes' slots in the cache, where their other ancestors must be by then. */
  convolve(op: Convolution<T> & { y: T }): Promise<void>;
  /** Uses `dCache` as `attendBackward` does. */
  convolveBackward(op: Convolution<T> & Record<"dCache" | "dY" | "dGates", T>): Promise<void>;

  /** Lends `use` the probabilities of the next token, [rows, vocabulary]. */
  predict(op: Head<T, Matrix>, use: (probabilities: Tensor) => void): Promise<void>;
  score(op: Head<T, Matrix> & { tokens: number[]; entropy: boolean; derivatives: boolean }): Promise<HeadScores>;

  /** to += from */
  add(to: T, from: T): Promise<void>;
  /** The sum of the squares of all their numbers. */
  squaredNorm(tensors: T[]): Promise<number>;
  adamW(tensors: Record<"weights" | "gradient" | "mean" | "square", T>, step: AdamStep): Promise<void>;

  close(): Promise<void>;
}

/** The angles by which the rotary embedding turns each node. Both are [nodes, frequencies]. */
export function anglesOf(nodes: readonly TreeNode[], { frequencies }: Heads): Record<"cos" | "sin", Tensor> {
  const shape = [nodes.length, frequencies.length];
  const angles = nodes.flatMap(({ depth }) => frequencies.map((frequency) => depth * frequency));
  const table = (of: (angle: number) => number) => ({ data: new Float32Array(angles.map(of)), shape });
  return { cos: table(Math.cos), sin: table(Math.sin) };
}

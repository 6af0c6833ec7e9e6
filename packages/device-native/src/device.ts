// The engine's operations, from kernels. Each runs to its end without yielding, so all can share one set of scratch.
import type { Tensor } from "@agl/gpu-core";
import {
  type Attention,
  addInto,
  anglesOf,
  applyAdam,
  copyRows,
  type Device,
  forbid,
  type Head,
  type Heads,
  type Linear,
  type Norm,
  type Projection,
  range,
  rowOf,
  type Shape,
  sumOfSquares,
} from "@agl/gpu-core/internal";
import { convolve, convolveBackward } from "./convolution.js";
import { type AttentionGradients, openKernels } from "./kernels.js";
import { type Packed, Storage } from "./storage.js";
import { describeTree } from "./tree.js";

interface Plan extends Heads, Record<"cos" | "sin", Tensor>, ReturnType<typeof describeTree> {
  slots: number[];
  rows: number[];
}

export interface NativeOptions {
  threads: number;
  /** `bfloat16` rounds both sides of attention's products, and of those with frozen weights. */
  arithmetic?: "float32" | "bfloat16" | "fastest";
  /** Unset, the fastest that the processor has. */
  instructionSet?: string;
}

const heightOf = ({ shape }: { shape: Shape }) => shape[0] as number;
const widthOf = ({ shape }: { shape: Shape }) => shape[1] as number;

export function openNativeDevice(options: NativeOptions): Device {
  return new NativeDevice(options);
}

class NativeDevice extends Storage implements Device<Tensor, Packed, Plan> {
  readonly name = "cpu";
  readonly description: string;
  readonly widensWeights = false;
  readonly downloadedBytes = 0;
  readonly #bfloat16: boolean;

  constructor({ threads, arithmetic, instructionSet: wanted }: NativeOptions) {
    const { kernels, instructionSet } = openKernels(threads, wanted);
    super(kernels);
    this.#bfloat16 = arithmetic === "fastest" ? instructionSet === "avx512bf16" : arithmetic === "bfloat16";
    this.description = `${instructionSet} kernels${this.#bfloat16 ? " in bfloat16" : ""}`;
  }

  async embed(y: Tensor, table: Packed, tokens: number[], factor: number) {
    this.kernels.embed(tokens.length, table.data, Int32Array.from(tokens), y.data);
    scale(y.data, factor);
  }

  addNormalized: Device<Tensor>["addNormalized"] = async ({ x, norm, skip, y }) => void this.#norm(x, norm, y, skip);
  normalizeBackward: Device<Tensor>["normalizeBackward"] = async ({ x, norm, dY, dX }) =>
    this.#normBackward(x, norm, dY, dX);

  project: Device<Tensor, Packed>["project"] = async ({ x, norm, linears, ys, skip }) => {
    const normed = this.#norm(x, norm);
    for (const [i, linear] of linears.entries()) this.#linear(normed, linear, ys[i] as Tensor, skip);
  };

  projectBackward: Device<Tensor, Packed>["projectBackward"] = async (op) =>
    this.#projectBackward(op, this.#norm(op.x, op.norm), op.dYs, op.dX, op.dSkip);

  mlp: Device<Tensor, Packed>["mlp"] = async ({ x, norm, activation, linears, inner, y, skip }) => {
    const normed = this.#norm(x, norm);
    const [gate, up] = [this.#inner("gate", normed, linears, inner), this.#inner("up", normed, linears, inner)];
    const gated = this.scratch("gated", gate.shape);
    this.kernels.swiglu(heightOf(x), widthOf(gate), activation === "gelu", gate.data, up.data, gated.data);
    this.#linear(gated, linears.down, y, skip);
  };

  mlpBackward: Device<Tensor, Packed>["mlpBackward"] = async ({
    x,
    norm,
    activation,
    linears,
    inner,
    dY,
    dSkip,
    dX,
  }) => {
    const normed = this.#norm(x, norm);
    const { gate, up } = inner ?? {
      gate: this.#inner("gate", normed, linears),
      up: this.#inner("up", normed, linears),
    };
    const [gated, dGate, dUp] = [
      this.scratch("gated", up.shape),
      this.scratch("dGate", up.shape),
      this.scratch("dUp", up.shape),
    ];
    // The gradient of `gated` becomes that of `gate` in place.
    const dNarrow = this.#inputGradient(dY, linears.down, dGate);
    const settings = [heightOf(x), widthOf(gate), activation === "gelu"] as const;
    this.kernels.swiglu(...settings, gate.data, up.data, gated.data, dGate.data, dGate.data, dUp.data);
    this.#loraGradient(gated, dY, dNarrow, linears.down);
    this.#projectBackward({ x, norm, linears: [linears.gate, linears.up] }, normed, [dGate, dUp], dX, dSkip);
  };

  plan: Device<Tensor, Packed, Plan>["plan"] = (nodes, heads) => ({
    ...heads,
    ...anglesOf(nodes, heads),
    ...describeTree(nodes, heads.window),
    slots: nodes.map(({ slot }) => slot),
    rows: range(nodes.length),
  });

  attend: Device<Tensor, Packed, Plan>["attend"] = async (op) => {
    const { cache, plan } = op;
    copyRows(cache.keys, plan.slots, this.#positioned("k", op), plan.rows);
    copyRows(cache.values, plan.slots, op.v, plan.rows);
    this.#attend(op);
  };

  attendBackward: Device<Tensor, Packed, Plan>["attendBackward"] = async (op) => {
    const { dCache, dY, dQ, dK, dV, plan } = op;
    this.#attend(op, dY.data, dQ.data, dCache.keys.data, dCache.values.data);
    copyRows(dK, plan.rows, dCache.keys, plan.slots);
    copyRows(dV, plan.rows, dCache.values, plan.slots);
    for (const [name, gradient] of [
      ["q", dQ],
      ["k", dK],
    ] as const) {
      this.#rotate(gradient, gradient, plan, true);
      if (op.norms) this.#normBackward(op[name], op.norms[name], gradient, gradient);
    }
  };

  convolve: Device<Tensor>["convolve"] = async (op) => convolve(op);
  convolveBackward: Device<Tensor>["convolveBackward"] = async (op) => convolveBackward(op);

  async predict(op: Head<Tensor, Packed>, use: (probabilities: Tensor) => void) {
    const { logits } = this.#logits(op);
    this.kernels.softmax(op.rows.length, widthOf(logits), logits.data, new Float32Array(op.rows.length));
    use(logits);
  }

  score: Device<Tensor, Packed>["score"] = async (op) => {
    const { x, logits } = this.#logits(op);
    const [rows, vocabulary] = [op.rows.length, widthOf(logits)];
    if (op.tokens.length !== rows || !op.tokens.every((token) => token >= 0 && token < vocabulary)) {
      throw new RangeError(`Each of ${rows} rows needs a token below ${vocabulary}.`);
    }
    const targets = op.tokens.map((token, row) => row * vocabulary + token);
    const column = (data: Float32Array) => ({ data, shape: [rows, 1] });
    const [chosen, normalizer] = [
      Float32Array.from(targets, (at) => logits.data[at] as number),
      new Float32Array(rows),
    ];
    const entropy = op.entropy ? column(new Float32Array(rows)) : undefined;
    const dEntropy = entropy && this.scratch("dEntropy", logits.shape);
    this.kernels.softmax(rows, vocabulary, logits.data, normalizer, entropy?.data, dEntropy?.data);
    addInto(chosen, normalizer, -1);
    if (!op.derivatives) return { logprobs: column(chosen), entropy };

    const throughHead = (dLogits: Tensor, sign: number) => {
      const dX = { data: new Float32Array(x.data.length), shape: x.shape };
      this.#inputGradient(dLogits, op, dX);
      for (const [row, factor] of op.inverseTemperatures.entries()) scale(rowOf(dX, row), sign * factor);
      this.#normBackward(x, op.norm, dX, dX);
      return dX;
    };
    // ∂ log p / ∂logits is 1 at the target, less the probabilities.
    for (const at of targets) (logits.data[at] as number) -= 1;
    return {
      logprobs: column(chosen),
      entropy,
      dLogprobs: throughHead(logits, -1),
      dEntropy: dEntropy && throughHead(dEntropy, 1),
    };
  };

  add = async (to: Tensor, from: Tensor) => addInto(to.data, from.data);
  squaredNorm = async (tensors: Tensor[]) => tensors.reduce((total, { data }) => total + sumOfSquares(data), 0);

  adamW: Device<Tensor>["adamW"] = async ({ weights, gradient, mean, square }, step) =>
    applyAdam(weights.data, gradient.data, { mean: mean.data, square: square.data }, step);

  close = async () => this.kernels.close();

  #norm(x: Tensor, norm: Norm<Tensor> | undefined, to?: Tensor, skip?: Tensor): Tensor {
    if (!norm) return x;
    const [y, weight] = [to ?? this.scratch("normed", x.shape), norm.weight.data];
    const sizes = [x.data.length / weight.length, weight.length] as const;
    this.kernels.norm(...sizes, norm.epsilon, weight, x.data, y.data, undefined, skip?.data);
    return y;
  }

  #normBackward(
    x: Tensor,
    { weight: { data: weight }, epsilon }: Norm<Tensor>,
    dY: Tensor,
    dX: Tensor,
    dSkip?: Tensor,
  ) {
    this.kernels.norm(
      x.data.length / weight.length,
      weight.length,
      epsilon,
      weight,
      x.data,
      dX.data,
      dY.data,
      dSkip?.data,
    );
  }

  /** One side of LoRA's bottleneck: scale · x Aᵀ, or going backward scale · ∂y B. */
  #narrow(x: Tensor, lora: NonNullable<Linear<Tensor, Packed>["lora"]>, backward: boolean): Float32Array {
    const [rows, rank] = [heightOf(x), heightOf(lora.a)];
    const { data } = this.scratch(backward ? "dNarrow" : "narrow", [rows, rank]);
    this.kernels.narrow(rows, rank, widthOf(x), lora.scale, x.data, (backward ? lora.b : lora.a).data, data);
    return data;
  }

  /** Returns what passed through LoRA's bottleneck. */
  #product(x: Tensor, { weight, bias, lora }: Linear<Tensor, Packed>, backward: boolean, y: Tensor, skip?: Tensor) {
    const narrow = lora && this.#narrow(x, lora, backward);
    const adapter = [lora && heightOf(lora.a), narrow, lora?.[backward ? "a" : "b"].data] as const;
    const addends = [skip?.data, backward ? undefined : bias?.data] as const;
    this.kernels.product(heightOf(x), backward, this.#bfloat16, weight.data, x.data, y.data, ...addends, ...adapter);
    return narrow;
  }

  #linear(x: Tensor, linear: Linear<Tensor, Packed>, y: Tensor, skip?: Tensor): Tensor {
    this.#product(x, linear, false, y, skip);
    return y;
  }

  /** dX = ∂x + dSkip. Returns the gradient at LoRA's bottleneck. */
  #inputGradient(dY: Tensor, linear: Linear<Tensor, Packed>, dX: Tensor, dSkip?: Tensor) {
    return this.#product(dY, linear, true, dX, dSkip);
  }

  #loraGradient(x: Tensor, dY: Tensor, dNarrow: Float32Array | undefined, { lora }: Linear<Tensor, Packed>): void {
    if (!lora?.gradient || !dNarrow) return;
    const [rows, rank] = [heightOf(x), heightOf(lora.a)];
    this.kernels.outer(rows, rank, widthOf(dY), true, this.#narrow(x, lora, false), dY.data, lora.gradient.b.data);
    this.kernels.outer(rows, rank, widthOf(x), false, dNarrow, x.data, lora.gradient.a.data);
  }

  #projectBackward(
    { x, norm, linears }: Projection<Tensor, Packed>,
    normed: Tensor,
    dYs: Tensor[],
    dX: Tensor,
    dSkip?: Tensor,
  ) {
    const dNormed = norm ? this.scratch("dNormed", x.shape) : dX;
    for (const [i, linear] of linears.entries()) {
      const [dY, earlier] = [dYs[i] as Tensor, i > 0 ? dNormed : norm ? undefined : dSkip];
      this.#loraGradient(normed, dY, this.#inputGradient(dY, linear, dNormed, earlier), linear);
    }
    if (norm) this.#normBackward(x, norm, dNormed, dX, dSkip);
  }

  #inner<Name extends string>(
    name: Name,
    normed: Tensor,
    linears: Record<Name, Linear<Tensor, Packed>>,
    kept?: Record<Name, Tensor>,
  ) {
    const y = kept?.[name] ?? this.scratch(name, [heightOf(normed), heightOf(linears[name].weight)]);
    return this.#linear(normed, linears[name], y);
  }

  #rotate(x: Tensor, y: Tensor, { headSize, cos, sin }: Plan, back: boolean): Tensor {
    this.kernels.rotate(heightOf(x), widthOf(x) / headSize, headSize / 2, back, cos.data, sin.data, x.data, y.data);
    return y;
  }

  /** Queries or keys as they meet. */
  #positioned(name: "q" | "k", op: Attention<Tensor, Plan>): Tensor {
    return this.#rotate(this.#norm(op[name], op.norms?.[name]), this.scratch(name, op[name].shape), op.plan, false);
  }

  #attend(op: Attention<Tensor, Plan>, ...gradients: Partial<AttentionGradients>): void {
    const { order, depths, seen, heads, kvHeads, headSize } = op.plan;
    const [q, { keys, values }] = [this.#positioned("q", op), op.cache];
    const sizes = [order.length, heads, kvHeads, headSize, heightOf(keys)] as const;
    this.kernels.attend(
      ...sizes,
      this.#bfloat16,
      order,
      depths,
      seen,
      q.data,
      keys.data,
      values.data,
      op.y.data,
      op.normalizer.data,
      ...gradients,
    );
  }

  #logits(op: Head<Tensor, Packed>): { x: Tensor; logits: Tensor } {
    const x = this.scratch("picked", [op.rows.length, widthOf(op.x)]);
    copyRows(x, range(op.rows.length), op.x, op.rows);
    const state = this.#norm(x, op.norm);
    for (const [row, factor] of op.inverseTemperatures.entries()) scale(rowOf(state, row), factor);
    const logits = this.#linear(state, op, this.scratch("logits", [op.rows.length, heightOf(op.weight)]));
    forbid(logits, op.allowed);
    return { x, logits };
  }
}

function scale(values: Float32Array, factor: number): void {
  if (factor !== 1) for (let i = 0; i < values.length; i++) (values[i] as number) *= factor;
}

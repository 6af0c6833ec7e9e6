// Writes a whole model for @huggingface/transformers: a graph of standard operators that takes a batch of tokens and
// the cache of earlier ones, under the names which that library feeds.
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Tensor } from "@agl/gpu-core";
import { discard, type Heads, type Linear, type Norm, OnnxWriter, range, sizeOf } from "@agl/gpu-core/internal";
import { type Named, type Operands, prepared, readModel, type Step, stepOf, type WholeModel } from "./model.js";

/** A browser fetches each file of weights into one buffer, which must stay under 2 GB. */
const FILE_BYTES = 2 ** 30;
const END = Number.MAX_SAFE_INTEGER;
/** Finite, so that padding, which sees nothing, still gets numbers. */
const HIDDEN = -1e30;

/** Converts the model in the folder `dir` to a graph, its weights and a config in the folder `out`. */
export async function writeOnnx(dir: string, out: string): Promise<void> {
  const model = await readModel(dir, "ONNX");
  const graph = new Graph(model);
  await mkdir(join(out, "onnx"), { recursive: true });
  await writeFile(join(out, "onnx", "model.onnx"), await graph.write(join(out, "onnx")));

  const types = model.layers.map((steps) => (stepOf(steps, "convolve") ? "conv" : "full_attention"));
  const config = {
    // The library finds the names of LFM2's cache by this, which its first configs lack.
    ...(types.includes("conv") && { layer_types: types }),
    ...model.config,
    "transformers.js_config": { dtype: "fp32", use_external_data_format: graph.files },
  };
  await writeFile(join(out, "config.json"), `${JSON.stringify(config, null, 2)}\n`);
}

/** Between its operations, an activation is [batch · tokens, width], as in the engine. */
class Graph {
  /** How many files the weights take. */
  files = 1;
  readonly #onnx = new OnnxWriter();
  readonly #weights = new Map<string, { tensor: string; location: string; read(): Promise<Tensor> }>();
  #offset = 0;

  readonly #ids = this.#onnx.input("input_ids", "int64", ["batch_size", "sequence_length"]);
  /** 1 for each token so far, and 0 for padding. [batch, seen] */
  readonly #mask = this.#onnx.node(
    "Cast",
    [this.#onnx.input("attention_mask", "int64", ["batch_size", "total_sequence_length"])],
    { to: 1 },
  );

  constructor(private readonly model: WholeModel) {}

  /** Writes the weights to `folder`, and returns the graph. */
  async write(folder: string): Promise<Uint8Array> {
    const { architecture, weights, layers } = this.model;
    const { names, width, vocabulary, embeddingScale = 1, normEpsilon: epsilon } = architecture;
    const stored = (name: string) => ({ name, shape: weights[name]?.shape ?? [] });

    const rows = this.op("Gather", this.weight(stored(names.embedding)), this.reshape(this.#ids, -1));
    let x = this.op("Mul", rows, embeddingScale);
    for (const [index, steps] of layers.entries()) x = this.layer(index, steps, x);

    // Sampling needs the logits of the last token alone. 0 stands for all.
    const wanted = this.reshape(this.#onnx.input("num_logits_to_keep", "int64", []), 1);
    const last = this.slice(this.byRow(x, width), 1, this.op("Neg", wanted));
    const normal = this.norm(this.reshape(last, -1, width), { weight: stored(names.norm), epsilon });
    const logits = this.linear(normal, { weight: stored(weights[names.output] ? names.output : names.embedding) });
    const shape = this.concat(0, this.#onnx.node("Shape", [last], { end: 2 }), [vocabulary]);
    this.#onnx.output(this.op("Reshape", logits, shape), "logits");

    for (const { location, read } of this.#weights.values()) {
      const tensor = await read();
      await appendFile(join(folder, location), new Uint8Array(tensor.data.buffer));
      discard(tensor);
    }
    return this.#onnx.finish();
  }

  layer(index: number, steps: Step[], x: string): string {
    const values = new Map([["x", x]]);
    const get = ({ name }: Named) => values.get(name) as string;
    const set = ({ name }: Named, value: string, skip?: Named) =>
      values.set(name, skip ? this.op("Add", get(skip), value) : value);

    for (const step of steps) {
      if (step.verb === "project") {
        const input = step.norm ? this.norm(get(step.x), step.norm) : get(step.x);
        for (const [i, linear] of step.linears.entries())
          set(step.ys[i] as Named, this.linear(input, linear), step.skip);
      } else if (step.verb === "attend") set(step.y, this.attend(index, step, get(step.q), get(step.k), get(step.v)));
      else if (step.verb === "convolve") set(step.y, this.convolve(index, step.taps, get(step.gates)));
      else if (step.verb === "mlp") set(step.y, this.mlp(step, get(step.x)), step.skip);
      else set(step.y, this.norm(get(step.x), step.norm), step.skip);
    }
    return values.get("x") as string;
  }

  linear(x: string, { weight, bias }: Linear<Named, Named>): string {
    return this.#onnx.node("Gemm", [x, this.weight(weight), ...(bias ? [this.weight(bias)] : [])], { transB: 1 });
  }

  norm(x: string, { weight, epsilon }: Norm<Named>): string {
    const square = this.op("ReduceMean", this.op("Mul", x, x), [-1]);
    return this.op("Mul", this.op("Div", x, this.op("Sqrt", this.op("Add", square, epsilon))), this.weight(weight));
  }

  mlp({ norm, activation, linears }: Operands<"mlp">, x: string): string {
    const normal = this.norm(x, norm);
    const gate = this.linear(normal, linears.gate);
    const active =
      activation === "silu"
        ? this.op("Mul", gate, this.op("Sigmoid", gate))
        : this.#onnx.node("Gelu", [gate], { approximate: "tanh" });
    return this.linear(this.op("Mul", active, this.linear(normal, linears.up)), linears.down);
  }

  attend(index: number, { plan, norms }: Operands<"attend">, q: string, k: string, v: string): string {
    const { heads, kvHeads, headSize } = plan;
    /** [batch, count, tokens, headSize] */
    const byHead = (x: string, count: number, norm?: Norm<Named>) => {
      const split = this.byRow(x, count, headSize);
      return this.transpose(norm ? this.norm(split, norm) : split, 0, 2, 1, 3);
    };
    /** [batch, kvHeads, 1, seen, headSize], whose third axis is for the query heads that share each. */
    const withPast = (kind: string, x: string) => {
      const shape = ["batch_size", kvHeads, "past_sequence_length", headSize];
      const all = this.concat(2, this.#onnx.input(`past_key_values.${index}.${kind}`, "float32", shape), x);
      this.#onnx.output(all, `present.${index}.${kind}`);
      return this.op("Unsqueeze", all, [2]);
    };
    const rotated = this.op("Mul", this.rotate(byHead(q, heads, norms?.q), plan), headSize ** -0.5);
    const queries = this.reshape(rotated, 0, kvHeads, heads / kvHeads, -1, headSize);
    const keys = withPast("key", this.rotate(byHead(k, kvHeads, norms?.k), plan));
    const values = withPast("value", byHead(v, kvHeads));

    const scores = this.op("MatMul", queries, this.transpose(keys, 0, 1, 2, 4, 3));
    const mixed = this.op("MatMul", this.op("Softmax", this.op("Add", scores, this.hiding(plan))), values);
    return this.reshape(this.transpose(mixed, 0, 3, 1, 2, 4), -1, heads * headSize);
  }

  /** Of each token so far, not counting padding. [batch, seen] */
  positions(): string {
    return this.op("Sub", this.op("CumSum", this.#mask, this.op("Squeeze", [1])), 1);
  }

  /** What is added to the scores. [batch, 1, 1, tokens, seen] */
  hiding({ window = Number.POSITIVE_INFINITY }: Heads): string {
    const across = (x: string) => this.op("Unsqueeze", x, [1, 2, 3]);
    const queries = this.op("Unsqueeze", this.latest(this.positions()), [1, 2, 4]);
    const distance = this.op("Sub", queries, across(this.positions()));
    const isNear = this.op("And", this.op("Greater", distance, -1), this.op("Less", distance, window));
    return this.op("Where", this.op("And", isNear, this.op("Greater", across(this.#mask), 0)), 0, HIDDEN);
  }

  /** (a, b) becomes (a cos − b sin, b cos + a sin), where a and b are the halves of a head. */
  rotate(x: string, { frequencies, headSize }: Heads): string {
    const positions = this.op("Unsqueeze", this.latest(this.positions()), [1, 3]);
    const angles = this.op("Mul", positions, this.#onnx.float(frequencies));
    const [a, b] = [this.slice(x, 3, [0], [headSize / 2]), this.slice(x, 3, [headSize / 2])];
    const times = (half: string, wave: "Cos" | "Sin") => this.op("Mul", half, this.op(wave, angles));
    const first = this.op("Sub", times(a, "Cos"), times(b, "Sin"));
    return this.concat(3, first, this.op("Add", times(b, "Cos"), times(a, "Sin")));
  }

  /** y = c · Σ taps[j] · (b · x of the token j before). The cache holds b · x for as many tokens as that reaches back. */
  convolve(index: number, taps: Named, gates: string): string {
    const [width = 0, , count = 0] = taps.shape;
    const part = (i: number) => this.slice(this.byRow(gates, 3 * width), 2, [i * width], [(i + 1) * width]);
    const inputs = this.op("Mul", this.op("Mul", part(0), part(2)), this.op("Unsqueeze", this.latest(this.#mask), [2]));
    const past = this.#onnx.input(`past_conv.${index}`, "float32", ["batch_size", count - 1, width]);
    const all = this.concat(1, past, inputs);
    this.#onnx.output(this.slice(all, 1, this.tokens()), `present_conv.${index}`);

    const table = this.weight({ ...taps, shape: [count, width] });
    const terms = range(count).map((j) =>
      this.op("Mul", this.slice(all, 1, [count - 1 - j], [-j || END]), this.slice(table, 0, [j], [j + 1])),
    );
    return this.reshape(this.op("Mul", part(1), this.op("Sum", ...terms)), -1, width);
  }

  /** Gives a weight its place in a file, the first time that it is used. */
  weight({ name, shape }: Named): string {
    const known = this.#weights.get(name);
    if (known) return known.tensor;
    const length = 4 * sizeOf(shape);
    if (this.#offset > 0 && this.#offset + length > FILE_BYTES) [this.files, this.#offset] = [this.files + 1, 0];
    const location = this.files === 1 ? "model.onnx_data" : `model.onnx_data_${this.files - 1}`;
    const tensor = this.#onnx.external("float32", shape, { location, offset: this.#offset, length });
    this.#weights.set(name, { tensor, location, read: prepared(this.model, name) });
    this.#offset += length;
    return tensor;
  }

  /** How many tokens of each row are new. [1] */
  tokens(): string {
    return this.#onnx.node("Shape", [this.#ids], { start: 1 });
  }

  /** Of [batch, seen], the columns of the new tokens. */
  latest(x: string): string {
    return this.slice(x, 1, this.op("Neg", this.tokens()));
  }

  /** An activation as [batch, tokens, ...rest]. */
  byRow(x: string, ...rest: number[]): string {
    return this.op("Reshape", x, this.concat(0, this.op("Shape", this.#ids), rest));
  }

  reshape(x: string, ...shape: number[]): string {
    return this.op("Reshape", x, shape);
  }

  transpose(x: string, ...perm: number[]): string {
    return this.#onnx.node("Transpose", [x], { perm });
  }

  slice(x: string, axis: number, from: Operand, to: Operand = [END]): string {
    return this.op("Slice", x, from, to, [axis]);
  }

  concat(axis: number, ...parts: Operand[]): string {
    return this.#onnx.node("Concat", parts.map(this.#tensorOf), { axis });
  }

  op(type: string, ...operands: Operand[]): string {
    return this.#onnx.node(type, operands.map(this.#tensorOf));
  }

  readonly #tensorOf = (operand: Operand) => {
    if (typeof operand === "string") return operand;
    return typeof operand === "number" ? this.#onnx.float(operand) : this.#onnx.integers(operand);
  };
}

/** A tensor's name, a float, or a list of integers. */
type Operand = string | number | number[];

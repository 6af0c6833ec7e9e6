// Where the ONNX device keeps its tensors, and how a graph reads and writes them. A program's results are new tensors,
// so to write into a handle is to replace its value. On WebGPU every value stays on the GPU.
import { type AdamStep, BETA1, BETA2, EPSILON } from "../adamw.js";
import { SCALE_BLOCK, type Stored, widen } from "../formats.js";
import { ANY, dependencies, input, type Value } from "../ops.js";
import { addRows, copyRows, discard, type Shape, sizeOf, type Tensor, type Tensors, zeros } from "../tensor.js";
import type { Feed, Resident, Runtime, Session } from "./runtime.js";
import { ELEMENT_TYPES, type OnnxWriter } from "./writer.js";

export interface Held {
  readonly shape: Shape;
  /** Unset, it is all zeros. */
  value?: Tensor | Resident;
  /** Set for frozen weights, each of which has a number of its own. */
  readonly frozen?: number;
  /** Set for weights that are kept as integers, and are widened for each use. */
  readonly dequantize?: () => Promise<Tensor | Resident>;
}

type Source = Held | Tensor<Float32Array | Int32Array>;

/** The inputs of a graph, each with the tensor that it stands for. */
export class Inputs {
  readonly sources: { source: Source; shape: Shape }[] = [];

  /** `declared` has ANY for the lengths that differ from run to run. If one axis does, it may be another view. */
  of(source: Source, declared: Shape = source.shape): Value {
    const open = declared.filter((length) => length === ANY).length;
    const fill = (length: number) => (length === ANY ? sizeOf(source.shape) / -sizeOf(declared) : length);
    const name = `x${this.sources.push({ source, shape: open === 1 ? declared.map(fill) : source.shape }) - 1}`;
    return input(name, declared, "data" in source && source.data instanceof Int32Array ? "int32" : "float32");
  }

  rows = (source: Source) => this.of(source, [ANY, ...source.shape.slice(1)]);
}

export const indices = (values: readonly number[]) => ({ data: Int32Array.from(values), shape: [values.length] });

/** Equal for graphs that compute the same from inputs of the same names and shapes. */
function signature(outputs: Value[]): string {
  const ids = new Map(dependencies(outputs).map((value, id) => [value as unknown, id]));
  const nodes = ([...ids.keys()] as Value[]).map(({ op, args, shape }) => {
    return `${op}(${Object.values(args).map((arg) => ids.get(arg) ?? `'${arg}`)})${shape}`;
  });
  return `${nodes.join(";")}>${outputs.map((output) => ids.get(output))}`;
}

export class Storage {
  downloadedBytes = 0;
  readonly #resident: boolean;
  readonly #sessions = new Map<string, Promise<Session>>();
  #frozen = 0;

  constructor(readonly runtime: Runtime) {
    this.#resident = runtime.name === "webgpu";
  }

  /** Runs a graph, whose results belong to the caller. They come to the host only if asked to `download`. */
  async run(inputs: Inputs, outputs: Value[], download = false): Promise<(Tensor | Resident)[]> {
    const [feeds, constants, temporaries]: [Record<string, Feed>, Tensors, (Tensor | Resident)[]] = [{}, {}, []];
    let owners = "";
    for (const [i, { source, shape }] of inputs.sources.entries()) {
      const value = "data" in source ? source : await (source.dequantize?.() ?? this.#valueOf(source));
      feeds[`x${i}`] = { ...value, shape };
      if ("data" in source) continue;
      if (source.dequantize) temporaries.push(value as Tensor | Resident);
      // CUDA's results cannot stay on the GPU, but a program's constants do. So there each layer has its own programs.
      else if (source.frozen && this.runtime.name === "cuda") {
        constants[`x${i}`] = value as Tensor;
        owners += ` ${source.frozen}`;
      }
    }
    const write = (onnx: OnnxWriter) => this.runtime.lower(onnx, outputs, constants);
    return this.#run(signature(outputs) + owners, write, feeds, { download, lean: owners !== "" }).finally(() => {
      for (const value of temporaries) release(value);
    });
  }

  /** Runs a graph, and puts each result in its handle. */
  async assign(inputs: Inputs, targets: (readonly [Held, Value])[]): Promise<void> {
    const results = await this.run(
      inputs,
      targets.map(([, value]) => value),
    );
    for (const [i, [held]] of targets.entries()) this.set(held, results[i]);
  }

  /** Frees what the handle held. */
  set(held: Held, value: Tensor | Resident | undefined): void {
    if (held.value) release(held.value);
    held.value = value && { ...value, shape: held.shape };
  }

  async upload(tensor: Tensor): Promise<Held> {
    // Its memory may be shared with other tensors, and a value is freed whole.
    return { shape: tensor.shape, value: await this.#copy(tensor, false) };
  }

  download = async (held: Held) => (await this.#copy(await this.#valueOf(held), true)) as Tensor;
  snapshot = async (held: Held) => ({ shape: held.shape, value: await this.#copy(await this.#valueOf(held), false) });

  async pack(stored: Stored): Promise<Held> {
    const { format, shape, scales } = stored;
    if (!scales) {
      const wide = widen(stored);
      const value = this.#resident ? await this.#copy(wide, false) : wide;
      discard(...(this.#resident ? [wide, stored] : format === "float32" ? [] : [stored]));
      return { shape, value, frozen: ++this.#frozen };
    }
    // The runtime's own products on integers round their other side too, or have no transpose.
    const write = (onnx: OnnxWriter) => {
      const levels = onnx.constant("levels", format as "int8" | "int4", stored);
      const blocks = { axis: 1, block_size: SCALE_BLOCK };
      return [onnx.node("DequantizeLinear", [levels, onnx.constant("scales", "float32", scales)], blocks)];
    };
    const session = await this.runtime.load(write, { resident: this.#resident, lean: true });
    return { shape, dequantize: async () => (await session({}))[0] as Tensor | Resident };
  }

  /** to[toRows[i]] = from[fromRows[i]] */
  async copyRows(to: Held, toRows: number[], from: Held, fromRows: number[]): Promise<void> {
    const [table, source] = [await this.#valueOf(to), await this.#valueOf(from)];
    if ("data" in table) return copyRows(table, toRows, source as Tensor, fromRows);
    const write = (onnx: OnnxWriter) => {
      const rows = onnx.node("Gather", [
        onnx.input("source", "float32", [ANY, ANY]),
        onnx.input("from", "int32", [ANY]),
      ]);
      return [scatter(onnx, rows, "none")];
    };
    const feeds = { table, source, to: { ...indices(toRows), shape: [toRows.length, 1] }, from: indices(fromRows) };
    this.set(to, (await this.#run("copyRows", write, feeds))[0]);
  }

  /** table[at[i]] += rows[i], where the table is viewed with rows as wide as those. Frees `rows`. */
  async addRows(held: Held, at: Int32Array, rows: Tensor | Resident): Promise<void> {
    const table = await this.#valueOf(held);
    if ("data" in table) addRows(table.data, at, (rows as Tensor).data);
    else {
      const width = sizeOf(rows.shape) / at.length;
      const view = (value: Resident) => ({ ...value, shape: [sizeOf(value.shape) / width, width] });
      const write = (onnx: OnnxWriter) => [scatter(onnx, onnx.input("rows", "float32", [ANY, ANY]), "add")];
      const feeds = { table: view(table), to: { data: at, shape: [at.length, 1] }, rows: view(rows as Resident) };
      this.set(held, (await this.#run("addRows", write, feeds))[0]);
    }
    release(rows);
  }

  /** As `applyAdam` does on the host. */
  async adamW(tensors: Record<"weights" | "gradient" | "mean" | "square", Held>, step: AdamStep): Promise<void> {
    const feeds: Record<string, Feed> = {};
    for (const [name, held] of Object.entries(tensors)) feeds[name] = await this.#valueOf(held);
    for (const [name, value] of Object.entries(step)) feeds[name] = { data: Float32Array.of(value), shape: [1, 1] };
    const write = (onnx: OnnxWriter) => {
      for (const name of Object.keys(feeds)) onnx.input(name, "float32", [ANY, ANY]);
      const binary = (type: string) => (a: string, b: string) => onnx.node(type, [a, b]);
      const [add, sub, mul, div] = [binary("Add"), binary("Sub"), binary("Mul"), binary("Div")];
      const decayed = (old: string, beta: number, next: string) =>
        add(mul(old, onnx.float(beta)), mul(next, onnx.float(1 - beta)));
      const g = mul("gradient", "clip");
      const [m, v] = [decayed("mean", BETA1, g), decayed("square", BETA2, mul(g, g))];
      const direction = div(div(m, "meanBias"), add(onnx.node("Sqrt", [div(v, "squareBias")]), onnx.float(EPSILON)));
      return [sub("weights", mul("learningRate", add(direction, mul("weightDecay", "weights")))), m, v];
    };
    const results = await this.#run("adamW", write, feeds);
    for (const [i, held] of [tensors.weights, tensors.mean, tensors.square].entries()) this.set(held, results[i]);
  }

  async #valueOf(held: Held): Promise<Tensor | Resident> {
    if (held.value) return held.value;
    if (this.#resident) {
      const write = (onnx: OnnxWriter) => {
        const [rows, columns] = [onnx.input("rows", "float32", [ANY, 1]), onnx.input("columns", "float32", [1, ANY])];
        return [onnx.node("Add", [rows, columns])];
      };
      const [height = 0, width = 0] = held.shape;
      this.set(held, (await this.#run("zeros", write, { rows: zeros(height, 1), columns: zeros(1, width) }))[0]);
    }
    held.value ??= zeros(...held.shape);
    return held.value;
  }

  async #copy(value: Tensor | Resident, download: boolean): Promise<Tensor | Resident> {
    if (!this.#resident) return { ...value, data: (value as Tensor).data.slice() };
    const write = (onnx: OnnxWriter) => [onnx.node("Mul", [onnx.input("x", "float32", [ANY]), onnx.float(1)])];
    const [copy] = await this.#run("copy", write, { x: { ...value, shape: [sizeOf(value.shape)] } }, { download });
    return { ...(copy as Tensor | Resident), shape: value.shape };
  }

  /** Every program runs through here, and is compiled when its key is first seen. */
  async #run(
    key: string,
    write: (onnx: OnnxWriter) => string[],
    feeds: Record<string, Feed>,
    { download = false, lean = false } = {},
  ) {
    const resident = this.#resident && !download;
    const session = this.#sessions.get(`${resident} ${key}`) ?? this.runtime.load(write, { resident, lean });
    this.#sessions.set(`${resident} ${key}`, session);
    const results = await (await session)(feeds);
    if (this.runtime.name === "cpu") return results;
    for (const result of results) if ("data" in result) this.downloadedBytes += result.data.byteLength;
    return results;
  }
}

export function release(value: Tensor | Resident): void {
  if ("gpu" in value) value.free();
  else discard(value);
}

/** The input `table`, with `rows` put or added at the input `to`. */
function scatter(onnx: OnnxWriter, rows: string, reduction: "none" | "add"): string {
  const at = onnx.node("Cast", [onnx.input("to", "int32", [ANY, 1])], { to: ELEMENT_TYPES.int64 });
  return onnx.node("ScatterND", [onnx.input("table", "float32", [ANY, ANY]), at, rows], { reduction });
}

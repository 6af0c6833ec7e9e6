import { ANY, dependencies, type Operator, type Operators, operands, type Value } from "../ops.js";
import type { Tensors } from "../tensor.js";
import { ELEMENT_TYPES, type OnnxWriter } from "./writer.js";

/** An operator's arguments, with the name of an ONNX tensor for each operand. */
type Named<Args> = { [Key in keyof Args]: Args[Key] extends Value ? string : Args[Key] };
type Lowering<Op extends Operator> = (
  onnx: OnnxWriter,
  args: Named<Operators[Op]>,
  y: Value<Op>,
  device: string,
) => string;

function gemm(onnx: OnnxWriter, { a, b, transposeA, transposeB }: Named<Operators["matmul"]>, ...addend: string[]) {
  return onnx.node("Gemm", [a, b, ...addend], { transA: +transposeA, transB: +transposeB });
}

const LOWERINGS: { [Op in Operator]: Lowering<Op> } = {
  input: (onnx, { name, type }, { shape }) => onnx.input(name, type, shape),
  scalar: (onnx, { value }) => onnx.float(value),
  add: (onnx, { a, b }) => onnx.node("Add", [a, b]),
  sub: (onnx, { a, b }) => onnx.node("Sub", [a, b]),
  mul: (onnx, { a, b }) => onnx.node("Mul", [a, b]),
  matmul(onnx, args, { shape }, device) {
    if (shape.length === 2) return gemm(onnx, args);
    const { a, b, transposeA, transposeB } = args;
    // WebGPU lacks this kernel, and would leave it to the CPU.
    if (device !== "webgpu") {
      return onnx.node("com.microsoft:FusedMatMul", [a, b], { transA: +transposeA, transB: +transposeB });
    }
    const perm = [...shape.slice(2).keys(), shape.length - 1, shape.length - 2];
    const flip = (x: string) => onnx.node("Transpose", [x], { perm });
    return onnx.node("MatMul", [transposeA ? flip(a) : a, transposeB ? flip(b) : b]);
  },
  reshape: (onnx, { x }, { shape }) => onnx.node("Reshape", [x, onnx.integers(shape)]),
  transpose: (onnx, { x, order }) => onnx.node("Transpose", [x], { perm: order }),
  sum: (onnx, { x, axes }) => onnx.node("ReduceSum", [x, onnx.integers(axes)]),
  expand: (onnx, { x, like }) => onnx.node("Expand", [x, onnx.node("Shape", [like])]),
  gather: (onnx, { table, indices }) => onnx.node("Gather", [table, indices]),
  scatter(onnx, { rows, indices, like }) {
    const zeros = onnx.node("ConstantOfShape", [onnx.node("Shape", [like])]);
    const wide = onnx.node("Cast", [indices], { to: ELEMENT_TYPES.int64 });
    return onnx.node("ScatterND", [zeros, onnx.node("Unsqueeze", [wide, onnx.integers([-1])]), rows], {
      reduction: "add",
    });
  },
  rsqrt: (onnx, { x }) => onnx.node("Reciprocal", [onnx.node("Sqrt", [x])]),
  sigmoid: (onnx, { x }) => onnx.node("Sigmoid", [x]),
  silu: (onnx, { x }) => onnx.node("com.microsoft:QuickGelu", [x], { alpha: { float: 1 } }),
  softmax: (onnx, { x }) => onnx.node("Softmax", [x]),
  // max(x) − log max(softmax(x)). The softmax kernel is far faster than ReduceLogSumExp, and the gradient shares it.
  logSumExp(onnx, { x }) {
    const max = (of: string) => onnx.node("ReduceMax", [of, onnx.integers([-1])]);
    return onnx.node("Sub", [max(x), onnx.node("Log", [max(onnx.node("Softmax", [x]))])]);
  },
  rmsNorm: (onnx, { x, weight, epsilon }) =>
    onnx.node("SimplifiedLayerNormalization", [x, weight], { axis: -1, epsilon: { float: epsilon } }),
  rotary(onnx, { x, cos, sin }, { shape }) {
    const [, groups = 0, width = 0] = shape;
    const sequence = onnx.node("Reshape", [x, onnx.integers([1, ANY, groups * width])]);
    const turned = onnx.node("com.microsoft:RotaryEmbedding", [sequence, onnx.integers([0]), cos, sin]);
    return onnx.node("Reshape", [turned, onnx.integers(shape)]);
  },
};

/** Writes the part of a graph that `outputs` need, and gives each output's name. `constants` stand for inputs. */
export function lower(onnx: OnnxWriter, outputs: Value[], device: string, constants: Tensors = {}): string[] {
  const names = new Map<Value, string>();
  const uses = [...outputs, ...dependencies(outputs).flatMap((value) => operands(value).map(([, x]) => x))];

  /** A product that is only added to something can accumulate onto it, which saves a pass over memory. */
  function multiplyAdd({ op, args, shape }: Value): string | undefined {
    if (op !== "add" || shape.length !== 2) return undefined;
    const { a, b } = args as Operators["add"];
    const [product, addend] = b.op === "matmul" ? [b, a] : [a, b];
    const usedOnce = uses.indexOf(product) === uses.lastIndexOf(product);
    if (product.op !== "matmul" || !usedOnce || `${product.shape}` !== `${shape}`) return undefined;
    return gemm(onnx, namedArgs(product as Value<"matmul">), nameOf(addend));
  }

  function namedArgs<Op extends Operator>(value: Value<Op>): Named<Operators[Op]> {
    const named = Object.fromEntries(operands(value).map(([key, operand]) => [key, nameOf(operand)]));
    return { ...value.args, ...named } as Named<Operators[Op]>;
  }

  function write<Op extends Operator>(value: Value<Op>): string {
    const { name } = value.args as Operators["input"];
    if (value.op === "input" && constants[name]) return onnx.constant(name, "float32", constants[name]);
    return multiplyAdd(value) ?? LOWERINGS[value.op](onnx, namedArgs(value), value, device);
  }

  function nameOf(value: Value): string {
    const name = names.get(value) ?? write(value);
    names.set(value, name);
    return name;
  }

  return outputs.map(nameOf);
}

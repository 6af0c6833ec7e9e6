import { ELEMENT_TYPES, OnnxWriter } from "./onnx-writer.js";
import { ANY, dependencies, type Operator, type Operators, operands, type Value } from "./ops.js";
import type { Tensors } from "./tensor.js";

/** An operator's arguments, with the name of an ONNX tensor for each operand. */
type Named<Args> = { [Key in keyof Args]: Args[Key] extends Value ? string : Args[Key] };
type Lowering<Op extends Operator> = (onnx: OnnxWriter, args: Named<Operators[Op]>, y: Value<Op>) => string;

const LOWERINGS: { [Op in Operator]: Lowering<Op> } = {
  input: (onnx, { name, type }, { shape }) => onnx.input(name, type, shape),
  scalar: (onnx, { value }) => onnx.float(value),
  add: (onnx, { a, b }) => onnx.node("Add", [a, b]),
  sub: (onnx, { a, b }) => onnx.node("Sub", [a, b]),
  mul: (onnx, { a, b }) => onnx.node("Mul", [a, b]),
  matmul(onnx, { a, b, transposeA, transposeB }, { shape }) {
    if (shape.length === 2) return onnx.node("Gemm", [a, b], { transA: +transposeA, transB: +transposeB });
    // The runtime folds these transposes into the product.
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

export interface CompileOptions {
  /** Values that each run supplies under these names, so that they are not computed again. */
  given?: Record<string, Value>;
  /** Inputs that never change. The program holds its own copy, laid out for the device's fastest kernels. */
  constants?: Tensors;
}

/** Outputs have names of their own, since one may be called the same as an input. */
export const outputName = (name: string) => `=${name}`;

/** Writes the part of a graph that `outputs` need as an ONNX model. */
export function lower(outputs: Record<string, Value>, { given = {}, constants = {} }: CompileOptions): OnnxWriter {
  const onnx = new OnnxWriter();
  const givenAs = new Map(Object.entries(given).map(([name, value]) => [value, name]));
  const names = new Map<Value, string>();

  function write<Op extends Operator>(value: Value<Op>): string {
    const supplied = givenAs.get(value);
    if (supplied) return onnx.input(supplied, "float32", value.shape);
    const { name = "" } = value.args as { name?: string };
    if (constants[name]) return onnx.constant(name, constants[name]);
    const named = Object.fromEntries(operands(value).map(([key, operand]) => [key, names.get(operand)]));
    return LOWERINGS[value.op](onnx, { ...value.args, ...named } as Named<Operators[Op]>, value);
  }

  for (const value of dependencies(Object.values(outputs), new Set(givenAs.keys()))) names.set(value, write(value));
  for (const [name, value] of Object.entries(outputs)) onnx.output(outputName(name), names.get(value) as string);
  return onnx;
}

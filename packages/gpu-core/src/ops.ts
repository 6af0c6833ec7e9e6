import type { Shape } from "./tensor.js";

/** The length of an axis that is known only when the graph runs. */
export const ANY = -1;

/** The closed set of operators, each with its operands and settings. */
export interface Operators {
  input: { name: string; type: "float32" | "int32" };
  scalar: { value: number };
  add: { a: Value; b: Value };
  sub: { a: Value; b: Value };
  mul: { a: Value; b: Value };
  matmul: { a: Value; b: Value; transposeA: boolean; transposeB: boolean };
  reshape: { x: Value };
  transpose: { x: Value; order: readonly number[] };
  sum: { x: Value; axes: readonly number[] };
  expand: { x: Value; like: Value };
  gather: { table: Value; indices: Value };
  scatter: { rows: Value; indices: Value; like: Value };
  rsqrt: { x: Value };
  sigmoid: { x: Value };
  silu: { x: Value };
  softmax: { x: Value };
  logSumExp: { x: Value };
  rmsNorm: { x: Value; weight: Value; epsilon: number };
  rotary: { x: Value; cos: Value; sin: Value };
}

export type Operator = keyof Operators;

/** A node of a graph: a tensor that has yet to be computed. */
export interface Value<Op extends Operator = Operator> {
  readonly op: Op;
  readonly args: Operators[Op];
  readonly shape: Shape;
}

const node = <Op extends Operator>(op: Op, args: Operators[Op], shape: Shape): Value => ({ op, args, shape });

/** `roots` and all that they depend on, operands first. */
export function dependencies(roots: Iterable<Value>): Value[] {
  const seen = new Set<Value>();
  const visit = (value: Value) => {
    if (seen.has(value)) return;
    for (const [, operand] of operands(value)) visit(operand);
    seen.add(value);
  };
  for (const root of roots) visit(root);
  return [...seen];
}

export function operands({ args }: Value): [string, Value][] {
  return Object.entries(args).filter(([, arg]) => typeof arg === "object" && "op" in arg);
}

function broadcast(a: Shape, b: Shape): Shape {
  if (a.length < b.length) return broadcast(b, a);
  return a.map((length, axis) => {
    const other = b[axis - a.length + b.length] ?? 1;
    if (length === 1 || other === 1 || length === other) return length === 1 ? other : length;
    throw new TypeError(`Shapes [${a}] and [${b}] do not broadcast.`);
  });
}

export const input = (name: string, shape: Shape, type: "float32" | "int32" = "float32") =>
  node("input", { name, type }, shape);
export const scalar = (value: number) => node("scalar", { value }, []);

export const add = (a: Value, b: Value) => node("add", { a, b }, broadcast(a.shape, b.shape));
export const sub = (a: Value, b: Value) => node("sub", { a, b }, broadcast(a.shape, b.shape));
export const mul = (a: Value, b: Value) => node("mul", { a, b }, broadcast(a.shape, b.shape));

/** Multiplies the matrices in the last two axes. Any axes before those are the same on both sides. */
export function matmul(a: Value, b: Value, { transposeA = false, transposeB = false } = {}): Value {
  const [rows = 0, inner] = transposeA ? a.shape.slice(-2).reverse() : a.shape.slice(-2);
  const [otherInner, columns = 0] = transposeB ? b.shape.slice(-2).reverse() : b.shape.slice(-2);
  const batch = a.shape.slice(0, -2);
  if (inner !== otherInner || `${batch}` !== `${b.shape.slice(0, -2)}`) {
    throw new TypeError(`Shapes [${a.shape}] and [${b.shape}] cannot be multiplied as matrices.`);
  }
  return node("matmul", { a, b, transposeA, transposeB }, [...batch, rows, columns]);
}

/** At most one axis, before and after, has the length `ANY`. */
export const reshape = (x: Value, shape: Shape) => node("reshape", { x }, shape);

export function transpose(x: Value, order: readonly number[]): Value {
  const shape = order.map((axis) => x.shape[axis] as number);
  return node("transpose", { x, order }, shape);
}

/** Keeps the summed axes, with length 1. */
export function sum(x: Value, axes: readonly number[] = [x.shape.length - 1]): Value {
  const shape = x.shape.map((length, axis) => (axes.includes(axis) ? 1 : length));
  return node("sum", { x, axes }, shape);
}

/** Repeats `x` until it has the shape of `like`. */
export const expand = (x: Value, like: Value) => node("expand", { x, like }, like.shape);

/** result[i] = table[indices[i]] */
export const gather = (table: Value, indices: Value) =>
  node("gather", { table, indices }, [...indices.shape, ...table.shape.slice(1)]);

/** Zeros in the shape of `like`, then result[indices[i]] += rows[i]. */
export const scatter = (rows: Value, indices: Value, like: Value) =>
  node("scatter", { rows, indices, like }, like.shape);

/** 1 / √x */
export const rsqrt = (x: Value) => node("rsqrt", { x }, x.shape);
export const sigmoid = (x: Value) => node("sigmoid", { x }, x.shape);
/** x · sigmoid(x) */
export const silu = (x: Value) => node("silu", { x }, x.shape);
/** Over the last axis. */
export const softmax = (x: Value) => node("softmax", { x }, x.shape);
/** log Σ exp(x) over the last axis, which is kept with length 1. */
export const logSumExp = (x: Value) => node("logSumExp", { x }, [...x.shape.slice(0, -1), 1]);

/** weight · x / √(mean(x²) + ε) over the last axis. */
export const rmsNorm = (x: Value, weight: Value, epsilon: number) => node("rmsNorm", { x, weight, epsilon }, x.shape);

/**
 * Turns each pair (xᵢ, xᵢ₊ₙ) by its row's i-th angle. `x` is [rows, groups, 2n]; `cos` and `sin` are [rows, n],
 * and count as constants.
 */
export const rotary = (x: Value, cos: Value, sin: Value) => node("rotary", { x, cos, sin }, x.shape);

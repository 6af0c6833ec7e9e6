import { afterAll, expect, test } from "vitest";
import { gradients, openDevice } from "../src/index.js";
import * as ops from "../src/ops.js";
import { sizeOf } from "../src/tensor.js";

const { add, expand, gather, input, matmul, mul, reshape, rmsNorm, rotary, scalar, scatter, sub, sum, transpose } = ops;

const device = await openDevice(process.env.AGL_TEST_DEVICE ?? "cpu");
afterAll(() => device.close());

const wave = (shape, phase) => ({
  shape,
  data: Float32Array.from({ length: sizeOf(shape) }, (_, i) => Math.sin(1.7 * i + phase)),
});
const [indices, cos, sin] = [input("indices", [4], "int32"), input("cos", [3, 2]), input("sin", [3, 2])];
const FIXED = { indices: { shape: [4], data: Int32Array.of(2, 0, 2, 1) }, cos: wave([3, 2], 1), sin: wave([3, 2], 2) };

/** Each case is a function, then the shapes of its arguments as `rows x columns`. */
const CASES = {
  add: [add, "2x3x4", "3x1"],
  sub: [sub, "4", "3x4"],
  mul: [mul, "3x1", "1x4"],
  scalar: [(x) => mul(x, scalar(-2.5)), "3"],
  input: [(x, _unused) => add(x, x), "3", "2"],
  matmul: [matmul, "2x3", "3x4"],
  "matmul of Aᵀ": [(a, b) => matmul(a, b, { transposeA: true }), "3x2", "3x4"],
  "matmul of Bᵀ": [(a, b) => matmul(a, b, { transposeB: true }), "2x3", "4x3"],
  "matmul of batches of Aᵀ and Bᵀ": [(a, b) => matmul(a, b, { transposeA: true, transposeB: true }), "2x3x2", "2x4x3"],
  "matmul onto a sum": [(a, b, c) => add(c, mul(matmul(a, b), scalar(3))), "2x3", "3x4", "2x4"],
  "matmul onto a bias": [(a, b, c) => add(matmul(a, b), c), "2x3", "3x4", "4"],
  reshape: [(x) => reshape(x, [4, 3]), "2x6"],
  transpose: [(x) => transpose(x, [1, 2, 0]), "2x3x4"],
  sum: [(x) => sum(x, [0, 2]), "2x3x4"],
  expand: [expand, "1x4", "3x4"],
  gather: [(table) => gather(table, indices), "3x2"],
  scatter: [(rows, like) => scatter(rows, indices, like), "4x2", "3x2"],
  rsqrt: [(x) => ops.rsqrt(add(x, scalar(2))), "5"],
  sigmoid: [ops.sigmoid, "5"],
  silu: [ops.silu, "5"],
  softmax: [ops.softmax, "2x5"],
  logSumExp: [ops.logSumExp, "2x5"],
  rmsNorm: [(x, weight) => rmsNorm(x, weight, 0.1), "2x3x4", "4"],
  rotary: [(x) => rotary(x, cos, sin), "3x2x4"],
};

test("every operator has a case", () => {
  const helpers = ["ANY", "dependencies", "operands"];
  expect(Object.keys(CASES)).toEqual(expect.arrayContaining(Object.keys(ops).filter((op) => !helpers.includes(op))));
});

test.each(Object.entries(CASES))("the gradient of %s matches finite differences", async (_, [build, ...sizes]) => {
  const shapes = sizes.map((size) => size.split("x").map(Number));
  const inputs = Object.fromEntries(shapes.map((shape, i) => [`x${i}`, input(`x${i}`, shape)]));
  const feeds = Object.fromEntries(shapes.map((shape, i) => [`x${i}`, wave(shape, i + 0.3)]));
  const y = build(...Object.values(inputs));
  const g = wave(y.shape, 5);
  const forward = await device.compile({ y });
  const backward = await device.compile(gradients([[y, input("g", y.shape)]], inputs));

  const loss = async () => (await forward.run(feeds, FIXED)).y.data.reduce((total, v, i) => total + v * g.data[i], 0);
  const step = 0.01;
  for (const [name, gradient] of Object.entries(await backward.run(feeds, FIXED, { g }))) {
    const { data, shape } = feeds[name];
    expect(gradient.shape).toEqual(shape);
    for (const [i, value] of data.entries()) {
      data[i] = value + step;
      const above = await loss();
      data[i] = value - step;
      const below = await loss();
      data[i] = value;
      expect(gradient.data[i], `${name}[${i}]`).toBeCloseTo((above - below) / (2 * step), 3);
    }
  }
});

import type { OnnxWriter } from "./onnx-writer.js";
import { ANY } from "./ops.js";
import { sliceRows, type Tensor, zeros } from "./tensor.js";

const BLOCKS = [64, 16, 4, 1];
const LEVELS = 127;
/** The unsigned byte that stands for 0. */
const ZERO = 128;
/** Rows that are transposed together, so that each write fills a line of the cache. */
const STRIP = 64;

type Bytes = Int8Array | Uint8Array;

/** Multiplies each block of `values`, in place, by a Hadamard matrix H of ±1, for which H Hᵀ = block · I. */
function turn(values: Float32Array, block: number): void {
  for (let step = 1; step < block; step *= 4) {
    for (let n = 0; n < values.length >> 2; n++) {
      const i = 4 * n - 3 * (n & (step - 1));
      const a = values[i] as number;
      const b = values[i + step] as number;
      const c = values[i + 2 * step] as number;
      const d = values[i + 3 * step] as number;
      const half = (a + b + c + d) / 2;
      values[i] = 2 * (half - a);
      values[i + step] = 2 * (half - b);
      values[i + 2 * step] = 2 * (half - c);
      values[i + 3 * step] = 2 * (half - d);
    }
  }
}

function largestOf(values: Float32Array): number {
  let largest = 0;
  for (let i = 0; i < values.length; i++) {
    const size = Math.abs(values[i] as number);
    if (size > largest) largest = size;
  }
  return largest;
}

/** Writes a column of `values` as integers. Truncating a positive number is much faster than `Math.round`. */
function roundColumn(values: Float32Array, width: number, factors: Float32Array, levels: Bytes, at: number) {
  const shift = levels instanceof Int8Array ? ZERO : 0;
  for (let row = 0; row < factors.length; row++) {
    levels[at + row] = (((values[row * width] as number) * (factors[row] as number) + (ZERO + 0.5)) | 0) - shift;
  }
}

/** (W H)ᵀ as integers, with a scale for each row of W that also undoes the turn and the levels of x. */
function roundWeight(weight: Tensor, block: number, signed: boolean) {
  const [rows = 0, width = 0] = weight.shape;
  const [levels, scales] = [new (signed ? Int8Array : Uint8Array)(width * rows), zeros(rows)];
  for (let start = 0; start < rows; start += STRIP) {
    const strip = sliceRows(weight, start, STRIP).data.slice();
    turn(strip, block);
    const factors = new Float32Array(strip.length / width).map((_, row) => {
      const scale = largestOf(strip.subarray(row * width, (row + 1) * width)) / LEVELS;
      scales.data[start + row] = scale / block / LEVELS;
      return 1 / scale;
    });
    for (let i = 0; i < width; i++) roundColumn(strip.subarray(i), width, factors, levels, i * rows + start);
  }
  return { levels: { data: levels, shape: [width, rows] }, scales };
}

/**
 * x Wᵀ in 8-bit integers, with one scale for each row of either. A model's activations have a few huge columns, which
 * would leave no levels for the rest, so both sides are first turned, which spreads them: x Wᵀ = (x H)(W H)ᵀ / block.
 * x is held in unsigned bytes. W is too unless it is `signed`, which is faster and has the same value.
 */
export function quantizedProduct(onnx: OnnxWriter, x: string, name: string, weight: Tensor, signed: boolean): string {
  const width = weight.shape[1] as number;
  const block = BLOCKS.find((size) => width % size === 0) as number;
  const hadamard = zeros(block, block);
  for (let i = 0; i < block; i++) hadamard.data[i * block + i] = 1;
  turn(hadamard.data, block);

  const reshape = (values: string, length: number) => onnx.node("Reshape", [values, onnx.integers([ANY, length])]);
  const turned = reshape(onnx.node("MatMul", [reshape(x, block), onnx.constant(`hadamard${block}`, hadamard)]), width);
  const largest = onnx.node("ReduceMax", [onnx.node("Abs", [turned]), onnx.integers([-1])]);
  const zero = onnx.byte(ZERO);
  const levels = onnx.node("QuantizeLinear", [onnx.node("Div", [turned, largest]), onnx.float(1 / LEVELS), zero]);

  const w = roundWeight(weight, block, signed);
  const inputs = [levels, onnx.constant(name, w.levels), largest, onnx.constant(`${name}.scales`, w.scales), zero];
  return onnx.node("com.microsoft:MatMulIntegerToFloat", signed ? inputs : [...inputs, zero]);
}

// The number formats in which frozen weights are kept.
import { discard, type Shape, sizeOf, type Tensor, zeros } from "./tensor.js";

export const BITS = { float32: 32, bfloat16: 16, float16: 16, int8: 8, int4: 4 };
export type Format = keyof typeof BITS;
export type IntegerFormat = "int8" | "int4";

/** In an integer format, this many neighbours in a row share a scale. */
export const SCALE_BLOCK = 32;

/** Rows of numbers as bytes. An integer stands for itself times its scale, and the first of two is in the low bits. */
export interface Stored {
  format: Format;
  shape: Shape;
  data: Uint8Array;
  /** [rows, blocks] */
  scales?: Tensor;
}

let halves: Float32Array | undefined;

function fromFloat16(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 2 ** (exponent - 15) * (1 + fraction) : 2 ** -14 * fraction);
}

/** The same numbers as 32-bit floats, which hold them exactly. */
export function widen({ format, shape, data, scales }: Stored): Tensor {
  const size = sizeOf(shape);
  if (format === "float32") return { data: new Float32Array(data.buffer, data.byteOffset, size), shape };
  const wide = new Float32Array(size);
  if (scales) {
    const [bits, width] = [BITS[format], shape[1] as number];
    for (let i = 0, block = 0; i < size; block++) {
      const scale = scales.data[block] as number;
      for (const end = blockEnd(i, width); i < end; i++) {
        const top = bits === 8 ? (data[i] as number) << 24 : (data[i >> 1] as number) << (i & 1 ? 24 : 28);
        wide[i] = (top >> (32 - bits)) * scale;
      }
    }
    return { data: wide, shape };
  }
  const narrow = new Uint16Array(data.buffer, data.byteOffset, size);
  if (format === "bfloat16") {
    const bits = new Int32Array(wide.buffer);
    for (let i = 0; i < size; i++) bits[i] = (narrow[i] as number) << 16;
  } else {
    halves ??= Float32Array.from({ length: 1 << 16 }, (_, bits) => fromFloat16(bits));
    for (let i = 0; i < size; i++) wide[i] = halves[narrow[i] as number] as number;
  }
  return { data: wide, shape };
}

/** A block ends early at the end of its row. */
const blockEnd = (start: number, width: number) => start + Math.min(SCALE_BLOCK, width - (start % width));

/**
 * Rounds a matrix to integers. In each block, the number furthest from zero takes the lowest level, of which two's
 * complement has one more than of the highest. The scale is then the one with the least squared error: Σ w q / Σ q².
 */
export function quantize({ data, shape }: Tensor, format: IntegerFormat): Stored {
  const [rows = 0, width = 0] = shape;
  if (width % 2) throw new RangeError(`A matrix of [${shape}] has an odd width, and cannot be quantised.`);
  const levels = new Int8Array(data.length);
  const scales = zeros(rows, Math.ceil(width / SCALE_BLOCK));
  const half = 2 ** (BITS[format] - 1);
  for (let start = 0, block = 0; start < data.length; block++) {
    const end = blockEnd(start, width);
    scales.data[block] = roundBlock(data, levels, start, end, half);
    start = end;
  }
  if (format === "int8") return { format, shape, data: new Uint8Array(levels.buffer), scales };
  const pairs = new Uint8Array(data.length / 2);
  for (let i = 0; i < pairs.length; i++)
    pairs[i] = ((levels[2 * i] as number) & 15) | ((levels[2 * i + 1] as number) << 4);
  discard({ data: levels });
  return { format, shape, data: pairs, scales };
}

/** Levels run from −half to half − 1. Returns the scale. */
function roundBlock(values: Float32Array, levels: Int8Array, start: number, end: number, half: number): number {
  let extreme = 0;
  let largest = 0;
  for (let i = start; i < end; i++) {
    const value = values[i] as number;
    if (Math.abs(value) <= largest) continue;
    extreme = value;
    largest = Math.abs(value);
  }
  if (extreme === 0) return 0;
  const factor = -half / extreme;
  let products = 0;
  let squares = 0;
  for (let i = start; i < end; i++) {
    const value = values[i] as number;
    // Truncating a positive number is much faster than `Math.round`.
    const level = Math.min(half - 1, ((value * factor + half + 0.5) | 0) - half);
    levels[i] = level;
    products += value * level;
    squares += level * level;
  }
  return products / squares;
}

import { MessageChannel } from "node:worker_threads";

export type Shape = readonly number[];

/** Numbers in row-major order. */
export interface Tensor<Numbers extends Float32Array | Int32Array = Float32Array> {
  readonly data: Numbers;
  readonly shape: Shape;
}

export type Tensors = Record<string, Tensor>;

export function sizeOf(shape: Shape): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function zeros(...shape: number[]): Tensor {
  return { data: new Float32Array(sizeOf(shape)), shape };
}

/** 0, 1, … length − 1 */
export const range = (length: number) => Array.from({ length }, (_, i) => i);

/** In bytes. The collector is as quick with smaller blocks. */
const WORTH_FREEING = 32_768;
const nowhere = new MessageChannel().port1;
nowhere.close();

/**
 * Frees large arrays now, with every view of them, by sending their memory to a closed port. The next result then reuses
 * memory that is still in the cache. Left to the collector, it would fault in new pages, which takes longer than most
 * operators do.
 */
export function discard(...tensors: { data: ArrayBufferView }[]): void {
  const buffers = new Set(tensors.map(({ data }) => data.buffer as ArrayBuffer));
  const large = [...buffers].filter(({ byteLength }) => byteLength >= WORTH_FREEING);
  if (large.length > 0) nowhere.postMessage(null, large);
}

/** A view of one row of a matrix. */
export function rowOf({ data, shape: [, width = 0] }: Tensor, row: number): Float32Array {
  return data.subarray(row * width, (row + 1) * width);
}

/** to[toRows[i]] = from[fromRows[i]]. Rows that are consecutive on both sides move in one piece. */
export function copyRows(to: Tensor, toRows: readonly number[], from: Tensor, fromRows: readonly number[]): void {
  const width = from.shape[1] as number;
  for (let i = 0, count = 1; i < toRows.length; i += count, count = 1) {
    const [target, source] = [toRows[i] as number, fromRows[i] as number];
    while (toRows[i + count] === target + count && fromRows[i + count] === source + count) count += 1;
    const rows = from.data.subarray(source * width, (source + count) * width);
    if (rows.length !== count * (to.shape[1] as number)) {
      throw new RangeError(`Row ${source + count - 1} of [${from.shape}] cannot be copied into [${to.shape}].`);
    }
    to.data.set(rows, target * width);
  }
}

/** table[indices[i]] += rows[i] */
export function addRows(table: Float32Array, indices: Int32Array, rows: Float32Array): void {
  const width = rows.length / indices.length;
  for (let i = 0; i < indices.length; i++) {
    const [from, to] = [i * width, (indices[i] as number) * width];
    for (let j = 0; j < width; j++) (table[to + j] as number) += rows[from + j] as number;
  }
}

/** target += scale · source */
export function addInto(target: Float32Array, source: Float32Array, scale = 1): void {
  for (let i = 0; i < target.length; i++) (target[i] as number) += scale * (source[i] as number);
}

export function sumOfSquares(values: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += (values[i] as number) * (values[i] as number);
  return sum;
}

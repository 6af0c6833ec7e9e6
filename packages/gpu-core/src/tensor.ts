import { MessageChannel } from "node:worker_threads";

type Data = Float32Array | Int32Array | Int8Array | Uint8Array;

/** Numbers in row-major order. */
export interface Tensor<Numbers extends Data = Float32Array> {
  readonly data: Numbers;
  readonly shape: readonly number[];
}

export type Tensors = Record<string, Tensor>;

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function zeros(...shape: number[]): Tensor {
  return { data: new Float32Array(sizeOf(shape)), shape };
}

/** In bytes. The collector is as quick with smaller blocks. */
const WORTH_FREEING = 32_768;
const nowhere = new MessageChannel().port1;
nowhere.close();

/**
 * Frees large tensors now, with every view of them, by sending their memory to a closed port. The next result then reuses
 * memory that is still in the cache. Left to the collector, it would fault in new pages, which takes longer than most
 * operators do.
 */
export function discard(tensors: Record<string, Tensor<Data>>): void {
  const buffers = new Set(Object.values(tensors).map(({ data }) => data.buffer as ArrayBuffer));
  const large = [...buffers].filter(({ byteLength }) => byteLength >= WORTH_FREEING);
  if (large.length > 0) nowhere.postMessage(null, large);
}

/** A view of `count` rows, which shares the tensor's memory. */
export function sliceRows({ data, shape }: Tensor, start: number, count: number): Tensor {
  const rest = shape.slice(1);
  const width = sizeOf(rest);
  return { data: data.subarray(start * width, (start + count) * width), shape: [count, ...rest] };
}

/** result[i] = table[indices[i]] */
export function takeRows({ data, shape }: Tensor, indices: readonly number[]): Tensor {
  const result = zeros(indices.length, ...shape.slice(1));
  const width = sizeOf(shape.slice(1));
  for (const [i, row] of indices.entries()) result.data.set(data.subarray(row * width, (row + 1) * width), i * width);
  return result;
}

/** table[indices[i]] = rows[i] */
export function putRows(table: Tensor, indices: readonly number[] | Int32Array, { data }: Tensor): void {
  const width = data.length / indices.length;
  for (const [i, row] of indices.entries()) table.data.set(data.subarray(i * width, (i + 1) * width), row * width);
}

/** table[indices[i]] += rows[i] */
export function addRows(table: Tensor, indices: ArrayLike<number>, { data }: Tensor): void {
  const width = data.length / indices.length;
  const target = table.data;
  for (let i = 0; i < indices.length; i++) {
    const [from, to] = [i * width, (indices[i] as number) * width];
    for (let j = 0; j < width; j++) (target[to + j] as number) += data[from + j] as number;
  }
}

/** target += scale · source */
export function addInto(target: Float32Array, source: Float32Array, scale = 1): void {
  for (let i = 0; i < target.length; i++) (target[i] as number) += scale * (source[i] as number);
}

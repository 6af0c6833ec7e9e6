/** Numbers in row-major order. */
export interface Tensor<Data extends Float32Array | Int32Array = Float32Array> {
  readonly data: Data;
  readonly shape: readonly number[];
}

export type Tensors = Record<string, Tensor>;

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function zeros(...shape: number[]): Tensor {
  return { data: new Float32Array(sizeOf(shape)), shape };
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

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** NaN for an empty list. */
export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The vector scaled to length 1, so that a dot product is a cosine. Zero stays zero, and so is like nothing. */
export function unit(vector: ArrayLike<number>): Float32Array {
  const values = Array.from(vector);
  const length = Math.hypot(...values) || 1;
  return new Float32Array(values.map((value) => value / length));
}

export function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += (a[index] as number) * (b[index] as number);
  return total;
}

/** Base64 of the 32-bit floats, which is exact and a quarter the size of their digits. */
export function packVector({ buffer, byteOffset, byteLength }: Float32Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

export function unpackVector(text: string): Float32Array {
  const bytes = new Uint8Array(Buffer.from(text, "base64"));
  return new Float32Array(bytes.buffer, 0, bytes.length >> 2);
}

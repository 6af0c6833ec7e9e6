// The gated convolution. It is a few operations for each number, beside thousands in the products around it.
import type { Tensor } from "@agl/gpu-core";
import { type Convolution, lineages, rowOf } from "@agl/gpu-core/internal";

/** to += a · b */
function addProduct(to: Float32Array, a: Float32Array, b: Float32Array): Float32Array {
  for (let i = 0; i < to.length; i++) (to[i] as number) += (a[i] as number) * (b[i] as number);
  return to;
}

const setProduct = (to: Float32Array, a: Float32Array, b: Float32Array) => addProduct(to.fill(0), a, b);

function thirds(row: Float32Array): Record<"b" | "c" | "x", Float32Array> {
  const width = row.length / 3;
  return { b: row.subarray(0, width), c: row.subarray(width, 2 * width), x: row.subarray(2 * width) };
}

/** For each node, its taps with the slots that they fall on. */
function reachOf({ nodes, taps }: Convolution<Tensor>): [tap: Float32Array, slot: number][][] {
  const count = taps.shape[0] as number;
  return nodes.map((node) => lineages([node], count).flatMap((slot, j) => (slot < 0 ? [] : [[rowOf(taps, j), slot]])));
}

function filtered(to: Float32Array, reach: [Float32Array, number][], cache: Tensor): Float32Array {
  to.fill(0);
  for (const [tap, slot] of reach) addProduct(to, tap, rowOf(cache, slot));
  return to;
}

export function convolve(op: Convolution<Tensor> & { y: Tensor }): void {
  const { nodes, gates, cache, y } = op;
  for (const [row, { slot }] of nodes.entries()) {
    const { b, x } = thirds(rowOf(gates, row));
    setProduct(rowOf(cache, slot), b, x);
  }
  const scratch = new Float32Array(y.shape[1] as number);
  for (const [row, reach] of reachOf(op).entries()) {
    setProduct(rowOf(y, row), thirds(rowOf(gates, row)).c, filtered(scratch, reach, cache));
  }
}

export function convolveBackward(op: Convolution<Tensor> & Record<"dCache" | "dY" | "dGates", Tensor>): void {
  const { nodes, gates, cache, dCache, dY, dGates } = op;
  const scratch = new Float32Array(dY.shape[1] as number);
  for (const [row, reach] of reachOf(op).entries()) {
    setProduct(thirds(rowOf(dGates, row)).c, rowOf(dY, row), filtered(scratch, reach, cache));
    const dFiltered = setProduct(scratch, rowOf(dY, row), thirds(rowOf(gates, row)).c);
    for (const [tap, slot] of reach) addProduct(rowOf(dCache, slot), tap, dFiltered);
  }
  for (const [row, { slot }] of nodes.entries()) {
    const [{ b, x }, gradient] = [thirds(rowOf(gates, row)), thirds(rowOf(dGates, row))];
    setProduct(gradient.b, rowOf(dCache, slot), x);
    setProduct(gradient.x, rowOf(dCache, slot), b);
  }
}

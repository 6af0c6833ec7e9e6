import { addInto, addRows, putRows, sliceRows, type Tensor, type Tensors, takeRows, zeros } from "@agl/gpu-core";
import type { Architecture } from "../model/architecture.js";
import type { Adapter } from "../model/lora.js";
import { ropeAngles } from "../model/rope.js";
import type { Weights } from "../model/weights.js";
import type { Programs } from "./programs.js";
import { planTiles, type TreeNode } from "./tiles.js";

/** Tokens that go through the layers together: enough for the products to run at full speed. */
export const CHUNK_TOKENS = 512;
/** Rows of logits that exist at once. */
export const HEAD_ROWS = 256;

/** The fewest pieces of at most `maxSize`, as even as they can be. */
export function inPieces<T>(items: readonly T[], maxSize: number): T[][] {
  const size = Math.ceil(items.length / Math.ceil(items.length / maxSize));
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

export interface Model {
  architecture: Architecture;
  weights: Weights;
  programs: Programs;
}

/** For each layer, the keys and values of every slot, each [slots · kvHeads, headSize]. */
export type KeyValues = { keys: Tensor; values: Tensor }[];

/** One large block, which the system takes back when it is freed. Many small ones would stay in the process's heap. */
export function allocateKeyValues({ layers, kvHeads, headSize }: Architecture, slots: number): KeyValues {
  const rows = slots * kvHeads;
  const block = zeros(2 * layers * rows, headSize);
  const table = (index: number) => sliceRows(block, index * rows, rows);
  return Array.from({ length: layers }, (_, i) => ({ keys: table(2 * i), values: table(2 * i + 1) }));
}

/** What a layer's forward pass leaves for its backward pass. `inner` is computed again if it was not kept. */
export interface Activations {
  x: Tensor;
  q: Tensor;
  attended: Tensor;
  inner?: Tensors;
}

/** Nodes whose ancestors are among them or already in `keyValues`. */
export interface Chunk {
  nodes: readonly TreeNode[];
  adapter: Adapter;
  keyValues: KeyValues;
  signal?: AbortSignal;
}

function prepare({ architecture, programs }: Model, { nodes, adapter, keyValues }: Chunk) {
  const positions = nodes.map(({ depth }) => depth);
  const slots = nodes.map(({ slot }) => slot);
  return {
    slots,
    /** A view with a row for each token and key head. Reshaping an input within a program would copy it. */
    byKeyHead({ data }: Tensor): Tensor {
      const rows = nodes.length * architecture.kvHeads;
      return { data, shape: [rows, data.length / rows] };
    },
    angles: ropeAngles(architecture.frequencies, positions),
    tiles: planTiles(nodes, architecture),
    layers: programs.layers.map((layer, i) => ({
      ...layer,
      lora: adapter.layers[i] as Tensors,
      cache: keyValues[i] as KeyValues[number],
    })),
  };
}

/** Where a forward pass leaves its activations. */
export interface Recording {
  tape: Activations[];
  /** How many layers, from the first, keep their `inner` values. */
  innerLayers: number;
}

/** Stores the chunk's keys and values, and returns the last layer's output, [nodes, width]. */
export async function forward(model: Model, chunk: Chunk, recording?: Recording): Promise<Tensor> {
  const { heads, headSize } = model.architecture;
  const { slots, byKeyHead, angles, tiles, layers } = prepare(model, chunk);
  const tokens = chunk.nodes.map(({ token }) => token);
  let x = takeRows(model.weights.embedding, tokens);
  for (const [i, { project, mix, mixKeeping, lora, cache }] of layers.entries()) {
    chunk.signal?.throwIfAborted();
    const { q, k, v } = await project.run({ x }, angles, lora);
    putRows(cache.keys, slots, k);
    putRows(cache.values, slots, v);
    const attended = zeros(slots.length, heads * headSize);
    for (const tile of tiles) {
      const result = await model.programs.attend.run(tile.feeds, { q: byKeyHead(q) }, cache);
      for (const [head, { queries }] of tile.heads.entries()) {
        putRows(attended, queries, result[`attended${head}`] as Tensor);
      }
    }
    const keeps = i < (recording?.innerLayers ?? 0);
    const { y, ...inner } = await (keeps ? mixKeeping : mix).run({ x, attended }, lora);
    recording?.tape.push({ x, q, attended, inner: keeps ? inner : undefined });
    x = y;
  }
  return x;
}

/**
 * Adds the chunk's share to `gradient`. Its slots must be consecutive, and the chunks of its descendants must have
 * gone first, since they add to `dKeyValues` what its keys and values owe them.
 */
export async function backward(
  model: Model,
  chunk: Chunk,
  {
    tape,
    dOutput,
    dKeyValues,
    gradient,
  }: { tape: Activations[]; dOutput: Tensor; dKeyValues: KeyValues; gradient: Adapter },
): Promise<void> {
  const { kvHeads, headSize } = model.architecture;
  const { slots, byKeyHead, angles, tiles, layers } = prepare(model, chunk);
  const own = (table: Tensor) =>
    sliceRows({ ...table, shape: [-1, kvHeads, headSize] }, slots[0] as number, slots.length);
  let dY = dOutput;
  for (const [i, { mixInner, mixBackward, projectBackward, lora, cache }] of [...layers.entries()].reverse()) {
    chunk.signal?.throwIfAborted();
    const { x, q, attended, inner } = tape.pop() as Activations;
    const given = inner ?? (await mixInner.run({ x, attended }, lora));
    const { dSkip, dAttended, ...dMix } = await mixBackward.run({ x, attended, dY }, given, lora);

    const dCache = dKeyValues[i] as KeyValues[number];
    const dQ = zeros(...q.shape);
    const queried = { q: byKeyHead(q), dAttended: byKeyHead(dAttended) };
    for (const tile of tiles) {
      const result = await model.programs.attendBackward.run(tile.feeds, queried, cache);
      for (const [head, { queries, seen }] of tile.heads.entries()) {
        putRows(dQ, queries, result[`dQ${head}`] as Tensor);
        addRows(dCache.keys, seen, result[`dK${head}`] as Tensor);
        addRows(dCache.values, seen, result[`dV${head}`] as Tensor);
      }
    }

    const upstream = { dSkip, dQ, dK: own(dCache.keys), dV: own(dCache.values) };
    const { dX, ...dProject } = await projectBackward.run({ x }, upstream, angles, lora);
    const dLora: Tensors = { ...dMix, ...dProject };
    for (const [name, { data }] of Object.entries(gradient.layers[i] as Tensors)) {
      addInto(data, (dLora[name] as Tensor).data);
    }
    dY = dX;
  }
}

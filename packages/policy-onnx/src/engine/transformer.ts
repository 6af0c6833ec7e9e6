import { addInto, discard, putRows, sliceRows, type Tensor, type Tensors, takeRows, zeros } from "@agl/gpu-core";
import type { Architecture } from "../model/architecture.js";
import type { Adapter } from "../model/lora.js";
import { ropeAngles } from "../model/rope.js";
import type { Weights } from "../model/weights.js";
import { chunkAttention, type LayerCache } from "./attention.js";
import type { Programs } from "./programs.js";
import { planAttention, type TreeNode } from "./tiles.js";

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

export type KeyValues = LayerCache[];

/** One large block, which the system takes back when it is freed. Many small ones would stay in the process's heap. */
export function allocateKeyValues({ layers, kvHeads, headSize }: Architecture, slots: number): KeyValues {
  const rows = slots * kvHeads;
  const block = zeros(2 * layers * rows, headSize);
  const table = (index: number) => sliceRows(block, index * rows, rows);
  return Array.from({ length: layers }, (_, i) => ({ keys: table(2 * i), values: table(2 * i + 1) }));
}

/** Every table is a view of the one block, so freeing the first frees them all. */
export function freeKeyValues([first]: KeyValues): void {
  if (first) discard(first);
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
    angles: ropeAngles(architecture.frequencies, positions),
    attention: chunkAttention(programs, planAttention(nodes, architecture), architecture),
    layers: programs.layers.map((layer, i) => ({
      ...layer,
      lora: adapter.layers[i] as Tensors,
      cache: keyValues[i] as LayerCache,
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
  const { slots, angles, attention, layers } = prepare(model, chunk);
  const tokens = chunk.nodes.map(({ token }) => token);
  let x = takeRows(model.weights.embedding, tokens);
  let projected: Record<"q" | "k" | "v", Tensor> | undefined;
  for (const [i, { project, mix, mixKeeping, lora, cache }] of layers.entries()) {
    chunk.signal?.throwIfAborted();
    const { q, k, v } = projected ?? (await project.run({ x }, angles, lora));
    putRows(cache.keys, slots, k);
    putRows(cache.values, slots, v);
    const attended = await attention.forward(q, cache);

    const feeds = { x, attended };
    const bridge = recording ? undefined : model.programs.bridges[i];
    if (bridge) {
      ({ y: x, ...projected } = await bridge.run(feeds, angles, chunk.adapter.bridges[i] as Tensors));
    } else {
      const keeps = i < (recording?.innerLayers ?? 0);
      const { y, ...inner } = await (keeps ? mixKeeping : mix).run(feeds, lora);
      recording?.tape.push({ ...feeds, q, inner: keeps ? inner : undefined });
      x = y;
    }
    discard(recording ? { k, v } : { ...feeds, q, k, v });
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
  const { slots, angles, attention, layers } = prepare(model, chunk);
  const own = (table: Tensor) =>
    sliceRows({ ...table, shape: [-1, kvHeads, headSize] }, slots[0] as number, slots.length);
  let dY = dOutput;
  for (const [i, { mixInner, mixBackward, projectBackward, lora, cache }] of [...layers.entries()].reverse()) {
    chunk.signal?.throwIfAborted();
    const { x, q, attended, inner } = tape.pop() as Activations;
    const given = inner ?? (await mixInner.run({ x, attended }, lora));
    const { dSkip, dAttended, ...dMix } = await mixBackward.run({ x, attended, dY }, given, lora);
    discard(given);

    const dCache = dKeyValues[i] as LayerCache;
    const dQ = await attention.backward(q, cache, dAttended, dCache);
    const upstream = { dSkip, dQ, dK: own(dCache.keys), dV: own(dCache.values) };
    const { dX, ...dProject } = await projectBackward.run({ x }, upstream, angles, lora);
    const dLora: Tensors = { ...dMix, ...dProject };
    for (const [name, { data }] of Object.entries(gradient.layers[i] as Tensors)) {
      addInto(data, (dLora[name] as Tensor).data);
    }
    discard({ x, q, attended, dSkip, dAttended, dQ, ...(dY !== dOutput && { dY }) });
    dY = dX;
  }
}

// Takes a chunk of a prefix tree through the layers, forward or backward. The sampler and the learner share this.
import { setImmediate } from "node:timers/promises";
import { type Device, type Handle, type Heads, range } from "@agl/gpu-core/internal";
import { factorsOf, type PerMatrix } from "../models/lora.js";
import type { Activations, Block, Layer, Widths } from "../models/model.js";
import { embed, type Features } from "./images.js";
import type { CacheNode, PrefixCache, Tape } from "./prefix-cache.js";

/** Tokens that go through the layers together: enough for the products to run at full speed. */
export const CHUNK_TOKENS = 512;

export function inPieces<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

/** Kernels block the thread, so long work stops here to let in new requests, or an abort. */
export async function takeMessages(signal?: AbortSignal): Promise<void> {
  await setImmediate();
  signal?.throwIfAborted();
}

/** LoRA's matrices at one moment, laid out for products. */
export interface Snapshot {
  matrices: PerMatrix;
  /** alpha / rank */
  scale: number;
}

/** Nodes whose ancestors are among them or have been computed. The cache is that of `weights`. */
export interface Chunk {
  nodes: readonly CacheNode[];
  weights: Snapshot;
  cache: PrefixCache;
  features?: Features;
  signal?: AbortSignal;
}

/** A set of tensors for each of `sets`, all in one allocation. */
function allocateRows(device: Device, rows: number, sets: Widths[]): Activations[] {
  const tensors = device
    .allocate(
      sets.flatMap((widths) => Object.values(widths).map((width) => [rows, width])),
      "results",
    )
    .values();
  return sets.map((widths) =>
    Object.fromEntries(Object.keys(widths).map((name) => [name, tensors.next().value as Handle])),
  );
}

/** What any of the blocks needs. */
const unionOf = (blocks: Block[], part: (block: Block) => Widths): Widths =>
  Object.assign({}, ...[...new Set(blocks)].map(part));

function layersOf({ nodes, weights, cache }: Chunk, gradients?: PerMatrix): (Layer & { block: Block })[] {
  const { device, architecture, layers } = cache.model;
  const plans = new Map<Heads, unknown>();
  return layers.map((frozen, index) => ({
    device,
    block: architecture.blocks[index] as Block,
    nodes,
    plan: (heads) => plans.get(heads) ?? plans.set(heads, device.plan(nodes, heads)).get(heads),
    cache: cache.tables[index] as Activations,
    weight: (module) => frozen[`${module}.weight`] as Handle,
    norm: (module) => ({ weight: frozen[`${module}.weight`] as Handle, epsilon: architecture.normEpsilon }),
    linear(module) {
      const names = factorsOf(architecture.names.layer(index) + module);
      const pair = (all: PerMatrix) => ({ a: all[names[0]] as Handle, b: all[names[1]] as Handle });
      const adapted = names[0] in weights.matrices;
      return {
        weight: frozen[`${module}.weight`] as Handle,
        bias: frozen[`${module}.bias`],
        lora: adapted
          ? { ...pair(weights.matrices), scale: weights.scale, gradient: gradients && pair(gradients) }
          : undefined,
      };
    },
  }));
}

function newTape(cache: PrefixCache, tokens: number, innerShare: number): Tape {
  const { device, architecture } = cache.model;
  const { blocks } = architecture;
  const innerLayers = Math.min(cache.innerLayersFor(tokens), Math.ceil(innerShare * blocks.length));
  const sets = blocks.map(({ kept, inner }, layer) => ({ ...kept, ...(layer < innerLayers && inner) }));
  return { tokens, innerLayers, layers: allocateRows(device, tokens, sets) };
}

/**
 * Fills the nodes' slots. If asked to `record`, it also leaves a tape in the cache, and returns that. Up to `innerShare`
 * of the layers keep their inner activations, as memory allows.
 */
export async function forward(chunk: Chunk, record?: { innerShare: number }): Promise<Tape | undefined> {
  const { nodes, cache, signal } = chunk;
  const { device, architecture } = cache.model;
  const { blocks } = architecture;
  const tokens = nodes.length;
  const tape = record && newTape(cache, tokens, record.innerShare);
  const [scratch = {}] = allocateRows(device, tokens, [
    unionOf(blocks, ({ kept, scratch }) => ({ ...kept, ...scratch.forward })),
  ]);
  const inputOf = (layer: number) => (tape?.layers[layer] ?? scratch).x as Handle;
  try {
    await embed(cache.model, inputOf(0), nodes, chunk.features);
    for (const [i, layer] of layersOf(chunk).entries()) {
      await takeMessages(signal);
      await layer.block.forward(layer, { ...scratch, ...tape?.layers[i] }, inputOf(i + 1));
    }
    await device.copyRows(
      cache.outputs,
      nodes.map(({ slot }) => slot),
      inputOf(blocks.length),
      range(tokens),
    );
  } catch (error) {
    cache.freeTapes(tape ? [tape] : []);
    throw error;
  } finally {
    device.free(Object.values(scratch));
  }
  if (tape) cache.tapes.add(tape);
  for (const [row, node] of nodes.entries())
    Object.assign(node, { computed: true }, tape && { recorded: { tape, row } });
  return tape;
}

/**
 * Adds the chunk's share to `gradients`, given that of its output. Every node must be on a tape. The chunks of its
 * descendants must have gone first, since they add to `dTables` what its rows of the cache owe them.
 */
export async function backward(
  chunk: Chunk,
  dOutput: Handle,
  dTables: Activations[],
  gradients: PerMatrix,
): Promise<void> {
  const { nodes, cache, signal } = chunk;
  const { device, architecture } = cache.model;
  const { blocks } = architecture;
  const sources = new Map<Tape, Record<"from" | "to", number[]>>();
  for (const [to, { recorded }] of nodes.entries()) {
    const { tape, row } = recorded as NonNullable<CacheNode["recorded"]>;
    const rows = sources.get(tape) ?? { from: [], to: [] };
    rows.from.push(row);
    rows.to.push(to);
    sources.set(tape, rows);
  }
  const tapes = [...sources.keys()];
  // A chunk that is exactly one tape is read where it lies. Any other is gathered, a layer at a time.
  const whole = tapes.find(
    (tape) =>
      tape.tokens === nodes.length &&
      nodes.every(({ recorded }, row) => recorded?.tape === tape && recorded.row === row),
  );
  const innerLayers = Math.min(...tapes.map((tape) => tape.innerLayers));
  const [scratch = {}, room = {}] = allocateRows(device, nodes.length, [
    unionOf(blocks, (block) => block.scratch.backward),
    whole ? {} : unionOf(blocks, ({ kept, inner }) => ({ ...kept, ...inner })),
  ]);
  try {
    for (const [i, layer] of [...layersOf(chunk, gradients).entries()].reverse()) {
      await takeMessages(signal);
      const { block } = layer;
      const names = whole ? [] : Object.keys({ ...block.kept, ...(i < innerLayers && block.inner) });
      const gathered = Object.fromEntries(names.map((name) => [name, room[name] as Handle]));
      for (const [name, tensor] of Object.entries(gathered)) {
        for (const [{ layers }, { from, to }] of sources) {
          await device.copyRows(tensor, to, layers[i]?.[name] as Handle, from);
        }
      }
      await block.backward(layer, { ...scratch, ...gathered, ...whole?.layers[i] }, dOutput, dTables[i] as Activations);
    }
  } finally {
    device.free([scratch, room].flatMap(Object.values));
  }
}

// Takes a chunk of a prefix tree through the layers, forward or backward. The sampler and the learner share this.
import { setImmediate } from "node:timers/promises";
import { type Device, type Handle, type KeyValues, range } from "@agl/gpu-core/internal";
import { factorsOf, type PerMatrix } from "../models/lora.js";
import type { Activations, Layer, Widths } from "../models/model.js";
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
  signal?: AbortSignal;
}

/** `count` sets of tensors, all in one allocation. */
function allocateRows(device: Device, rows: number, widths: Widths, count: number): Activations[] {
  const names = Object.keys(widths);
  const tensors = device.allocate(range(count).flatMap(() => Object.values(widths).map((width) => [rows, width])));
  const set = (index: number) => names.map((name, i) => [name, tensors[index * names.length + i]]);
  return range(count).map((index) => Object.fromEntries(set(index)));
}

function layersOf({ nodes, weights, cache }: Chunk, gradients?: PerMatrix): Layer[] {
  const { device, architecture, layers } = cache.model;
  const plan = device.plan(nodes, architecture);
  return layers.map((frozen, index) => ({
    device,
    plan,
    cache: cache.keyValues[index] as KeyValues,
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
  const { block, layers } = architecture;
  const innerLayers = Math.min(cache.innerLayersFor(tokens), Math.ceil(innerShare * layers));
  const full = allocateRows(device, tokens, { ...block.kept, ...block.inner }, innerLayers);
  return { tokens, innerLayers, layers: [...full, ...allocateRows(device, tokens, block.kept, layers - innerLayers)] };
}

/**
 * Fills the nodes' slots. If asked to `record`, it also leaves a tape in the cache, and returns that. Up to `innerShare`
 * of the layers keep their inner activations, as memory allows.
 */
export async function forward(chunk: Chunk, record?: { innerShare: number }): Promise<Tape | undefined> {
  const { nodes, cache, signal } = chunk;
  const { device, architecture, embedding } = cache.model;
  const { block } = architecture;
  const tokens = nodes.length;
  const tape = record && newTape(cache, tokens, record.innerShare);
  const [scratch = {}] = allocateRows(device, tokens, { ...block.kept, ...block.scratch.forward }, 1);
  const inputOf = (layer: number) => (tape?.layers[layer] ?? scratch).x as Handle;
  try {
    await device.embed(
      inputOf(0),
      embedding,
      nodes.map(({ token }) => token),
    );
    for (const [i, layer] of layersOf(chunk).entries()) {
      await takeMessages(signal);
      await block.forward(layer, { ...scratch, ...tape?.layers[i] }, inputOf(i + 1));
    }
    await device.copyRows(
      cache.outputs,
      nodes.map(({ slot }) => slot),
      inputOf(architecture.layers),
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
 * descendants must have gone first, since they add to `dKeyValues` what its keys and values owe them.
 */
export async function backward(
  chunk: Chunk,
  dOutput: Handle,
  dKeyValues: KeyValues[],
  gradients: PerMatrix,
): Promise<void> {
  const { nodes, cache, signal } = chunk;
  const { device, architecture } = cache.model;
  const { block } = architecture;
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
  const gathering = whole ? [{}, {}] : [block.kept, block.inner];
  const [scratch = {}, kept = {}, inner = {}] = [block.scratch.backward, ...gathering].map(
    (widths) => allocateRows(device, nodes.length, widths, 1)[0],
  );
  try {
    for (const [i, layer] of [...layersOf(chunk, gradients).entries()].reverse()) {
      await takeMessages(signal);
      const gathered = { ...kept, ...(i < innerLayers && inner) };
      for (const [name, tensor] of Object.entries(gathered)) {
        for (const [{ layers }, { from, to }] of sources) {
          await device.copyRows(tensor, to, layers[i]?.[name] as Handle, from);
        }
      }
      await block.backward(
        layer,
        { ...scratch, ...gathered, ...whole?.layers[i] },
        dOutput,
        dKeyValues[i] as KeyValues,
      );
    }
  } finally {
    device.free([scratch, kept, inner].flatMap(Object.values));
  }
}

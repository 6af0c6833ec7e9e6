// Scores rows as one prefix tree, and learns from them. Whatever the cache already holds of that tree is not computed again.
import { zeros } from "@agl/gpu-core";
import { addInto, type Handle, rowOf } from "@agl/gpu-core/internal";
import type { Derivatives } from "@agl/policy-core";
import type { Row, Scores } from "@agl/types";
import { sum } from "@agl/utils";
import type { PerMatrix } from "../models/lora.js";
import { score } from "./head.js";
import type { CacheNode, PrefixCache, Tape } from "./prefix-cache.js";
import { packRows, type Target } from "./prefix-tree.js";
import { backward, CHUNK_TOKENS, type Chunk, forward, inPieces } from "./transformer.js";

export interface Learning {
  entropy: boolean;
  /** The loss, which runs between the forward and backward passes. */
  derive(scores: Scores[]): Derivatives[] | Promise<Derivatives[]>;
  gradients: PerMatrix;
}

type Pass = Omit<Chunk, "nodes">;
type Scored = Target & Awaited<ReturnType<typeof score>>[number];

export async function runBatch(pass: Pass, rows: Row[], learning?: Learning): Promise<Scores[]> {
  const { cache, signal } = pass;
  const tree = packRows(rows);
  const nodes: CacheNode[] = [];
  for (const { parent, token } of tree.nodes) nodes.push(cache.hold(parent && nodes[parent.slot], token));
  const ownTapes: Tape[] = [];
  try {
    await cache.grow(1);
    if (learning) makeRoomForTapes(cache, nodes);
    const missing = nodes.filter((node) => (learning ? !cache.tapeOf(node) : !node.computed));
    for (const piece of inPieces(missing, CHUNK_TOKENS)) {
      const tape = await forward({ ...pass, nodes: piece }, learning && { innerShare: 1 });
      if (tape) ownTapes.push(tape);
    }

    const wanted = { entropy: learning?.entropy ?? false, derivatives: Boolean(learning) };
    const positions = tree.targets.map((target) => ({ ...target, slot: (nodes[target.slot] as CacheNode).slot }));
    const results = await score(cache.model, cache.outputs, positions, wanted, signal);
    const scored = tree.targets.map((target, i) => ({ ...target, ...results[i] }) as Scored);
    const scores = byRow(rows, scored, wanted.entropy);
    if (learning) await learn(pass, nodes, scored, await learning.derive(scores), learning.gradients);
    return scores;
  } finally {
    cache.freeTapes(ownTapes);
    for (const node of nodes.toReversed()) cache.release(node);
  }
}

/** Frees the sampler's tapes, least useful first, until the rest and those still to be made fit a micro-batch. */
function makeRoomForTapes(cache: PrefixCache, nodes: CacheNode[]): void {
  const unused = new Map([...cache.tapes].map((tape) => [tape, tape.tokens]));
  for (const tape of nodes.map((node) => cache.tapeOf(node)))
    if (tape) unused.set(tape, (unused.get(tape) as number) - 1);
  let excess = nodes.length + sum([...unused.values()]) - Math.max(nodes.length, cache.memory.microBatchTokens);
  for (const [tape, waste] of [...unused].sort(([a, x], [b, y]) => y / b.tokens - x / a.tokens)) {
    if (excess <= 0) return;
    cache.freeTapes([tape]);
    excess -= waste;
  }
}

function byRow(rows: Row[], scored: Scored[], withEntropy: boolean): Scores[] {
  const blank = ({ response }: Row) => new Float32Array(response.length);
  const scores: Scores[] = rows.map((row) => ({ logprobs: blank(row), ...(withEntropy && { entropy: blank(row) }) }));
  for (const { uses, logprob, entropy } of scored) {
    for (const { row, position } of uses) {
      const own = scores[row] as Scores;
      own.logprobs[position] = logprob;
      if (own.entropy) own.entropy[position] = entropy;
    }
  }
  return scores;
}

/** The chunks depend only on the rows, so the gradient has the same bits wherever the activations came from. */
async function learn(
  pass: Pass,
  nodes: CacheNode[],
  scored: Scored[],
  derivatives: Derivatives[],
  gradients: PerMatrix,
) {
  if (nodes.length === 0) return;
  const { model, tables } = pass.cache;
  const { device, architecture } = model;
  const zerosLike = ({ shape }: Handle) => device.allocate([shape], "table")[0] as Handle;
  const dTables = tables.map((own) =>
    Object.fromEntries(Object.entries(own).map(([name, table]) => [name, zerosLike(table)])),
  );
  try {
    for (const [index, piece] of [...inPieces(nodes, CHUNK_TOKENS).entries()].reverse()) {
      const dOutput = zeros(piece.length, architecture.width);
      for (const { slot, uses, gradients } of scored) {
        if (Math.floor(slot / CHUNK_TOKENS) !== index) continue;
        for (const key of ["dLogprobs", "dEntropy"] as const) {
          const weight = sum(uses.map(({ row, position }) => derivatives[row]?.[key]?.[position] ?? 0));
          if (gradients[key]) addInto(rowOf(dOutput, slot % CHUNK_TOKENS), gradients[key], weight);
        }
      }
      const held = await device.upload(dOutput);
      await backward({ ...pass, nodes: piece }, held, dTables, gradients).finally(() => device.free([held]));
    }
  } finally {
    device.free(dTables.flatMap(Object.values));
  }
}

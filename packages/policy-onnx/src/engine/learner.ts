import { addInto, sliceRows, type Tensor, type Tensors, takeRows, zeros } from "@agl/gpu-core";
import { sum } from "@agl/internal";
import type { Derivatives } from "@agl/policy-core";
import type { Row, Scores } from "@agl/types";
import type { Adapter } from "../model/lora.js";
import { keptTokens, type MemoryPlan } from "./memory.js";
import { packRows, type Target } from "./prefix-tree.js";
import {
  type Activations,
  allocateKeyValues,
  backward,
  CHUNK_TOKENS,
  forward,
  freeKeyValues,
  HEAD_ROWS,
  inPieces,
  type Model,
} from "./transformer.js";

/** A micro-batch between its forward and backward passes, which is when the loss runs. */
export interface Pass {
  scores: Scores[];
  backward(derivatives: Derivatives[], gradient: Adapter, signal?: AbortSignal): Promise<void>;
}

export interface PassOptions {
  /** Unset, nothing is kept for a backward pass. */
  training?: { entropy: boolean; memory: MemoryPlan };
  signal?: AbortSignal;
}

/** Scores rows as one prefix tree. */
export async function forwardPass(
  model: Model,
  adapter: Adapter,
  rows: Row[],
  { training, signal }: PassOptions,
): Promise<Pass> {
  const { architecture } = model;
  const { nodes, targets } = packRows(rows);
  const keyValues = allocateKeyValues(architecture, nodes.length);
  const chunks = inPieces(nodes, CHUNK_TOKENS).map((piece) => ({
    nodes: piece,
    tape: [] as Activations[],
    rowsOf: (all: Tensor) => sliceRows(all, piece[0]?.slot ?? 0, piece.length),
  }));

  const output = zeros(nodes.length, architecture.width);
  let room = (training ? keptTokens(training.memory, nodes.length) : 0) * architecture.layers;
  for (const { nodes, tape, rowsOf } of chunks) {
    const recording = training && { tape, innerLayers: Math.floor(room / nodes.length) };
    room -= architecture.layers * nodes.length;
    rowsOf(output).data.set((await forward(model, { nodes, adapter, keyValues, signal }, recording)).data);
  }

  const scored = await scoreTargets(model, output, targets, { training, signal });
  const blank = ({ response }: Row) => new Float32Array(response.length);
  const scores: Scores[] = rows.map((row) => ({
    logprobs: blank(row),
    ...(training?.entropy && { entropy: blank(row) }),
  }));
  for (const { uses, logprob, entropy } of scored) {
    for (const { row, position } of uses) {
      const own = scores[row] as Scores;
      own.logprobs[position] = logprob;
      if (own.entropy) own.entropy[position] = entropy;
    }
  }

  return {
    scores,
    async backward(derivatives, gradient, signal) {
      const dOutput = zeros(...output.shape);
      for (const { slot, uses, slopes } of scored) {
        for (const key of ["dLogprobs", "dEntropy"] as const) {
          const weight = sum(uses.map(({ row, position }) => derivatives[row]?.[key]?.[position] ?? 0));
          if (slopes[key]) addInto(sliceRows(dOutput, slot, 1).data, slopes[key], weight);
        }
      }
      const dKeyValues = allocateKeyValues(architecture, nodes.length);
      for (const { nodes, tape, rowsOf } of chunks.toReversed()) {
        const flow = { tape, dOutput: rowsOf(dOutput), dKeyValues, gradient };
        await backward(model, { nodes, adapter, keyValues, signal }, flow);
      }
      for (const table of [keyValues, dKeyValues]) freeKeyValues(table);
    },
  };
}

/**
 * Each target's scores, with their derivatives with respect to its node's output. Taking those now, and scaling
 * them once the loss is known, means that logits are neither kept nor computed twice.
 */
async function scoreTargets(
  { programs, weights }: Model,
  output: Tensor,
  targets: Target[],
  { training, signal }: PassOptions,
) {
  const program = training ? programs[training.entropy ? "scoreWithEntropy" : "scoreWithSlopes"] : programs.score;
  const scored = [];
  for (const piece of inPieces(targets, HEAD_ROWS)) {
    signal?.throwIfAborted();
    const column = (value: (target: Target) => number) => ({
      data: Float32Array.from(piece, value),
      shape: [piece.length, 1],
    });
    const [slots, tokens] = [piece.map(({ slot }) => slot), piece.map(({ token }) => token)];
    const result: Tensors = await program.run({
      x: takeRows(output, slots),
      target: takeRows(weights.head.unembedding as Tensor, tokens),
      coldness: column(({ temperature }) => 1 / temperature),
      ones: column(() => 1),
    });
    for (const [i, target] of piece.entries()) {
      const row = (tensor?: Tensor) => tensor && sliceRows(tensor, i, 1).data;
      scored.push({
        ...target,
        // Rounding can put a certain token just above zero.
        logprob: Math.min(0, result.logprobs?.data[i] ?? 0),
        entropy: result.entropy?.data[i] ?? 0,
        slopes: { dLogprobs: row(result.logprobSlopes), dEntropy: row(result.entropySlopes) },
      });
    }
  }
  return scored;
}

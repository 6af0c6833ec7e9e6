import { totalmem } from "node:os";
import { sizeOf } from "@agl/gpu-core";
import { sum } from "@agl/internal";
import { AglError } from "@agl/types";
import { type Architecture, modelShapes, type Shapes } from "../model/architecture.js";
import { type Lora, loraShapes } from "../model/lora.js";

const GB = 1e9;
const FLOAT = 4;
/** Node, the tokenizer, and the temporaries of one chunk. */
const OVERHEAD = 0.7 * GB;
/** The initial, published and training adapters, two gradients and two Adam moments. */
const ADAPTER_COPIES = 7;
/** The size of an 8-bit copy of the weights with its scales, beside that of the weights. */
const QUANTIZED_SHARE = 1 / 3;
/** Shorter than this, and hardly a prompt would fit. */
const MIN_ROW_TOKENS = 512;

/** How the engine spends memory. */
export interface MemoryPlan {
  /** The longest sequence. A row this long can be trained. */
  contextLength: number;
  cacheTokens: number;
  /** The most distinct tokens that are trained at once. */
  microBatchTokens: number;
  /** The most whose MLP activations are kept. The rest are computed again. */
  keepTokens: number;
  /** The expected peak, with a full micro-batch. */
  bytes: number;
}

/** Of a micro-batch of `tokens`, how many keep their MLP activations: these use the room that a full one would take. */
export function keptTokens({ microBatchTokens, keepTokens }: MemoryPlan, tokens: number): number {
  return keepTokens * Math.max(0, Math.min(1, 4 * (1 - tokens / microBatchTokens)));
}

/** The machine's memory, or the container's if that is less. */
export const machineBytes = () => Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

export const gigabytes = (bytes: number) => `${(bytes / GB).toFixed(1)} GB`;

/** Sizes the engine for `available` bytes, or says what would fit. */
export function planMemory(
  architecture: Architecture,
  lora: Lora,
  available: number,
  asked: { contextLength?: number; microBatchTokens?: number; samplerPrecision?: string } = {},
): MemoryPlan {
  const { layers, width, mlpWidth, heads, kvHeads, headSize } = architecture;
  const bytesOf = (shapes: Shapes) => FLOAT * sum(Object.values(shapes).map(sizeOf));
  const weights = bytesOf(modelShapes(architecture));
  const adapters = ADAPTER_COPIES * layers * bytesOf(loraShapes(architecture, lora));
  const fixed = OVERHEAD + adapters + weights * (asked.samplerPrecision === "int8" ? 1 + QUANTIZED_SHARE : 1);

  const cachedToken = FLOAT * layers * 2 * kvHeads * headSize;
  // Keys and values, their gradients, and each layer's input, queries and attention output.
  const trainedToken = 2 * cachedToken + FLOAT * layers * (width + 2 * heads * headSize);
  const keptToken = FLOAT * layers * (width + 2 * mlpWidth);

  const needed = fixed + MIN_ROW_TOKENS * trainedToken;
  if (needed > available) {
    const parameters = Math.max(0, (available - OVERHEAD) / (needed - OVERHEAD)) * (weights / FLOAT);
    throw new AglError(
      "AGL_OUT_OF_MEMORY",
      `Training this model needs ${gigabytes(needed)} of memory, and there is ${gigabytes(available)}. ` +
        `Choose a model of up to about ${Math.round(parameters / 1e6)} million parameters, or a larger machine.`,
    );
  }

  const spare = available - fixed;
  const fitting = Math.floor(spare / trainedToken);
  for (const option of ["contextLength", "microBatchTokens"] as const) {
    if ((asked[option] ?? 0) <= fitting) continue;
    const problem = `\`${option}\` is ${asked[option]}, but ${gigabytes(available)} of memory trains ${fitting} tokens.`;
    throw new AglError("AGL_OUT_OF_MEMORY", `${problem} Lower it or leave it unset.`);
  }
  const {
    contextLength = Math.min(architecture.maxPositions, fitting),
    microBatchTokens = Math.floor(Math.min(2.4 * GB, spare / 2) / trainedToken),
  } = asked;
  const batchBytes = microBatchTokens * trainedToken;
  return {
    contextLength,
    // One more than the longest sequence, so that a lone request always has room.
    cacheTokens: Math.max(contextLength + 1, Math.floor(Math.min(2 * GB, spare / 4) / cachedToken)),
    microBatchTokens,
    keepTokens: Math.floor(batchBytes / 4 / keptToken),
    bytes: fixed + batchBytes,
  };
}

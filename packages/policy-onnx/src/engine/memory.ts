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
/** Shorter than this, and hardly a prompt would fit. */
const MIN_ROW_TOKENS = 512;

/** How the engine spends memory. */
export interface MemoryPlan {
  /** Whether the forward programs get their own copy of the weights. */
  packed: boolean;
  cacheTokens: number;
  microBatchTokens: number;
  /** Tokens of a micro-batch whose MLP activations are kept. The rest are computed again. */
  keepTokens: number;
  /** The longest row that can be trained. */
  maxRowTokens: number;
  /** The expected peak, with a full micro-batch. */
  bytes: number;
}

/** The machine's memory, or the container's if that is less. */
export const machineBytes = () => Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

export const gigabytes = (bytes: number) => `${(bytes / GB).toFixed(1)} GB`;

/** Sizes the engine for `available` bytes, or says what would fit. */
export function planMemory(
  architecture: Architecture,
  lora: Lora,
  contextLength: number,
  available: number,
): MemoryPlan {
  const { layers, width, mlpWidth, heads, kvHeads, headSize } = architecture;
  const bytesOf = (shapes: Shapes) => FLOAT * sum(Object.values(shapes).map(sizeOf));
  const weights = bytesOf(modelShapes(architecture));
  const fixed = OVERHEAD + ADAPTER_COPIES * layers * bytesOf(loraShapes(architecture, lora)) + weights;

  const cachedToken = FLOAT * layers * 2 * kvHeads * headSize;
  // Keys and values, their gradients, and each layer's input, queries and attention output.
  const trainedToken = 2 * cachedToken + FLOAT * layers * (width + 2 * heads * headSize);
  const keptToken = FLOAT * layers * (width + 2 * mlpWidth);

  const needed = fixed + MIN_ROW_TOKENS * trainedToken;
  if (needed > available) {
    const fitting = Math.max(0, (available - OVERHEAD) / (needed - OVERHEAD)) * (weights / FLOAT);
    throw new AglError(
      "AGL_OUT_OF_MEMORY",
      `Training this model needs ${gigabytes(needed)} of memory, and there is ${gigabytes(available)}. ` +
        `Choose a model of up to about ${Math.round(fitting / 1e6)} million parameters, or a larger machine.`,
    );
  }

  const packed = weights < 3 * GB && needed + weights < available / 2;
  const resident = fixed + (packed ? weights : 0);
  const spare = available - resident;
  const [batchBytes, keptBytes] = [Math.min(2.4 * GB, spare / 2), Math.min(0.25 * GB, spare / 8)];
  return {
    packed,
    // One more than the longest sequence, so that a lone request always has room.
    cacheTokens: Math.max(contextLength + 1, Math.floor(Math.min(2 * GB, spare / 4) / cachedToken)),
    microBatchTokens: Math.floor(batchBytes / trainedToken),
    keepTokens: Math.floor(keptBytes / keptToken),
    maxRowTokens: Math.floor(spare / trainedToken),
    bytes: resident + batchBytes + keptBytes,
  };
}

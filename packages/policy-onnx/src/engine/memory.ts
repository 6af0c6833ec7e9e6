import { totalmem } from "node:os";
import { BITS, type IntegerFormat, SCALE_BLOCK, sizeOf } from "@agl/gpu-core/internal";
import { AglError } from "@agl/types";
import { sum } from "@agl/utils";
import { type Lora, loraShapes } from "../models/lora.js";
import { type Architecture, layerShapes, modelShapes, type Shapes } from "../models/model.js";

const GB = 1e9;
const FLOAT = 4;
/** Node, the tokenizer, and the temporaries of one chunk. */
const OVERHEAD = 0.6 * GB;
/** LoRA's weights, three snapshots of them, two gradients and two Adam moments. */
const ADAPTER_COPIES = 8;
/** The most for a micro-batch, and for the cache. Whoever quantises weights is short of memory, and gets a fifth. */
const [BATCH_BYTES, CACHE_BYTES] = [2.6 * GB, 2 * GB];
/** Shorter than this, and hardly a prompt would fit. */
const MIN_ROW_TOKENS = 512;

/** How the engine spends memory. */
export interface MemoryPlan {
  /** The longest sequence. A row this long can be trained. */
  contextLength: number;
  /** The most tokens that the sampler keeps, unless a sequence is over half as long. */
  cacheTokens: number;
  /** The most distinct tokens that are trained at once. */
  microBatchTokens: number;
  /** The most whose MLP activations are kept. The rest are computed again. */
  keepTokens: number;
  /** The expected peak, with a full micro-batch and a full cache. */
  bytes: number;
}

/** The machine's memory, or the container's if that is less. */
export const machineBytes = () => Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

export const gigabytes = (bytes: number) => `${(bytes / GB).toFixed(1)} GB`;

interface Asked {
  contextLength?: number;
  microBatchTokens?: number;
  weights?: IntegerFormat;
  samplerPrecision?: "float32" | "int8";
}

/** Sizes the engine for `available` bytes, or says what would fit. An unquantised weight takes `weightBytes`. */
export function planMemory(
  architecture: Architecture,
  lora: Lora,
  weightBytes: number,
  available: number,
  asked: Asked = {},
): MemoryPlan {
  const count = (shapes: Shapes) => sum(Object.values(shapes).map(sizeOf));
  const [all, inLayers] = [count(modelShapes(architecture)), count(layerShapes(architecture))];
  const bytesIn = (format?: IntegerFormat) =>
    (all - inLayers) * weightBytes + inLayers * (format ? BITS[format] / 8 + FLOAT / SCALE_BLOCK : weightBytes);
  const weights = bytesIn(asked.weights) + (asked.samplerPrecision === "int8" ? bytesIn("int8") : 0);
  const fixed = OVERHEAD + weights + ADAPTER_COPIES * FLOAT * count(loraShapes(architecture, lora));

  const tokenBytes = (part: "cache" | "kept" | "inner") =>
    FLOAT * sum(architecture.blocks.flatMap((block) => Object.values(block[part])));
  const [cachedToken, keptToken] = [tokenBytes("cache"), tokenBytes("inner")];
  // The cache, its gradient, and what each block keeps.
  const trainedToken = 2 * cachedToken + tokenBytes("kept");

  const needed = fixed + MIN_ROW_TOKENS * trainedToken;
  if (needed > available) {
    const parameters = Math.max(0, (available - OVERHEAD) / (needed - OVERHEAD)) * all;
    throw new AglError(
      "AGL_OUT_OF_MEMORY",
      `Training this model needs ${gigabytes(needed)} of memory, and there is ${gigabytes(available)}. ` +
        `Choose a model of up to about ${Math.round(parameters / 1e6)} million parameters, ` +
        `${asked.weights === "int4" ? "" : '`weights: "int4"`, '}or a larger machine.`,
    );
  }

  const spare = available - fixed;
  const fitting = Math.floor(spare / trainedToken);
  for (const option of ["contextLength", "microBatchTokens"] as const) {
    if ((asked[option] ?? 0) <= fitting) continue;
    const problem = `\`${option}\` is ${asked[option]}, but ${gigabytes(available)} of memory trains ${fitting} tokens.`;
    throw new AglError("AGL_OUT_OF_MEMORY", `${problem} Lower it or leave it unset.`);
  }
  const share = asked.weights ? 1 / 5 : 1;
  const {
    contextLength = Math.min(architecture.maxPositions, fitting),
    microBatchTokens = Math.floor(Math.min(share * BATCH_BYTES, spare / 2) / trainedToken),
  } = asked;
  const [batchBytes, cacheBytes] = [microBatchTokens * trainedToken, Math.min(share * CACHE_BYTES, spare / 4)];
  const keptBytes = Math.min(batchBytes / 4, Math.max(0, spare - batchBytes - cacheBytes));
  return {
    contextLength,
    cacheTokens: Math.floor(cacheBytes / cachedToken),
    microBatchTokens,
    keepTokens: Math.floor(keptBytes / keptToken),
    bytes: fixed + batchBytes + keptBytes + cacheBytes,
  };
}

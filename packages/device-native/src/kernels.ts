// Loads the compiled kernels. native/kernels.h says what each computes, and native/binding.c checks these arguments.
import { createRequire } from "node:module";
import { AglError } from "@agl/types";

type Floats = Float32Array;
type Optional = Floats | undefined;

/** By their numbers in C. */
export const FORMATS = { float32: 0, bfloat16: 1, float16: 2, int8: 3, int4: 4 };

/** As `factor_row` in kernels.h. */
export const factorRow = (width: number) => Math.ceil(width / 32) * 32;

export interface Kernels {
  packedLength(format: number, rows: number, columns: number): number;
  pack(format: number, rows: number, columns: number, values: Uint8Array, scales: Optional, packed: Floats): void;
  embed(rows: number, table: Floats, tokens: Int32Array, y: Floats): void;
  product(
    ...args: [
      rows: number,
      backward: boolean,
      bfloat16: boolean,
      matrix: Floats,
      x: Floats,
      y: Floats,
      addend: Optional,
      bias: Optional,
      ...lora: [rank?: number, narrow?: Floats, factor?: Floats],
    ]
  ): void;
  narrow(rows: number, rank: number, width: number, scale: number, x: Floats, factor: Floats, y: Floats): void;
  outer(rows: number, rank: number, width: number, transposed: boolean, narrow: Floats, wide: Floats, to: Floats): void;
  norm(
    rows: number,
    width: number,
    epsilon: number,
    weight: Floats,
    x: Floats,
    out: Floats,
    ...backward: [dY?: Floats, addend?: Floats]
  ): void;
  rotate(
    rows: number,
    heads: number,
    half: number,
    back: boolean,
    cos: Floats,
    sin: Floats,
    x: Floats,
    y: Floats,
  ): void;
  swiglu(
    rows: number,
    width: number,
    gelu: boolean,
    gate: Floats,
    up: Floats,
    y: Floats,
    ...backward: [dY?: Floats, dGate?: Floats, dUp?: Floats]
  ): void;
  softmax(rows: number, width: number, logits: Floats, normalizer: Floats, entropy?: Floats, dEntropy?: Floats): void;
  attend(
    ...args: [
      ...AttentionSizes,
      bfloat16: boolean,
      order: Int32Array,
      depths: Int32Array,
      seen: Int32Array,
      ...AttentionArrays,
      ...Partial<AttentionGradients>,
    ]
  ): void;
  /** Zeros that start on a cache line. `sparse` says that much of them may never be written. */
  allocate(floats: number, sparse: boolean): ArrayBuffer;
  /** Frees a buffer without waiting for the collector. Its views become empty. */
  release(buffer: ArrayBufferLike): void;
  close(): void;
}

type AttentionSizes = [rows: number, heads: number, kvHeads: number, headSize: number, slots: number];
type AttentionArrays = [q: Floats, keys: Floats, values: Floats, y: Floats, normalizer: Floats];
export type AttentionGradients = [dY: Floats, dQ: Floats, dKeys: Floats, dValues: Floats];

interface Library {
  instructionSets: string[];
  open(instructionSet: number, threads: number): Kernels;
}

const SYSTEM = `${process.platform}-${process.arch}`;

function load(): Library {
  try {
    // This path leads there from src/ and from dist/ alike.
    return createRequire(import.meta.url)(`../prebuilds/${SYSTEM}/kernels.node`);
  } catch (cause) {
    const remedy = "On Linux or macOS, install a C compiler and run build.mjs in @agl/device-native.";
    throw new AglError(
      "AGL_UNAVAILABLE",
      `No native kernels have been built that load on this ${SYSTEM} system. ${remedy}`,
      { cause },
    );
  }
}

/** Those that this processor has kernels for, fastest first. */
export const instructionSets = (): string[] => load().instructionSets;

export function openKernels(threads: number, wanted?: string): { kernels: Kernels; instructionSet: string } {
  const library = load();
  const [fastest, all] = [library.instructionSets[0], library.instructionSets];
  if (!fastest) throw new AglError("AGL_UNAVAILABLE", "The native kernels need a processor with AVX2.");
  const instructionSet = wanted ?? fastest;
  if (all.includes(instructionSet))
    return { kernels: library.open(all.indexOf(instructionSet), threads), instructionSet };
  const remedy = `Choose one of ${all.join(", ")}.`;
  throw new AglError("AGL_INVALID_OPTION", `This processor has no kernels named "${instructionSet}". ${remedy}`);
}

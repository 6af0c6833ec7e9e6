// Where the native device keeps its tensors: in memory that the kernels allocate, seen as typed arrays.
import type { Tensor } from "@agl/gpu-core";
import { copyRows, discard, type Shape, type Stored, sizeOf } from "@agl/gpu-core/internal";
import { FORMATS, type Kernels } from "./kernels.js";

/** A matrix in the layout of native/kernels.h. */
export interface Packed {
  shape: Shape;
  data: Uint32Array;
}

/** In floats. */
const CACHE_LINE = 16;
/** Frozen weights lie together in blocks of this many floats, which can then have huge pages. */
const SLAB = 1 << 24;

const wholeLines = (floats: number) => Math.ceil(floats / CACHE_LINE) * CACHE_LINE;

export class Storage {
  readonly #scratches = new Map<string, Float32Array>();
  #slab: Float32Array = new Float32Array(0);

  constructor(protected readonly kernels: Kernels) {}

  allocate(shapes: Shape[], { sparse = false } = {}): Tensor[] {
    const block = this.#memory(
      shapes.reduce((floats, shape) => floats + wholeLines(sizeOf(shape)), 0),
      sparse,
    );
    let end = 0;
    return shapes.map((shape) => {
      const data = block.subarray(end, end + sizeOf(shape));
      end += wholeLines(data.length);
      return { data, shape };
    });
  }

  free(tensors: (Tensor | Packed)[]): void {
    for (const buffer of new Set(tensors.map(({ data }) => data.buffer))) this.kernels.release(buffer);
  }

  upload = async (tensor: Tensor) => tensor;
  download = async ({ data, shape }: Tensor) => ({ data: data.slice(), shape });
  copyRows = async (...args: Parameters<typeof copyRows>) => copyRows(...args);

  async pack(weights: Stored): Promise<Packed> {
    const packed = this.#pack(weights, (floats) => {
      if (this.#slab.length < floats) this.#slab = this.#memory(Math.max(SLAB, floats));
      const memory = this.#slab.subarray(0, floats);
      this.#slab = this.#slab.subarray(wholeLines(floats));
      return memory;
    });
    discard(weights, ...(weights.scales ? [weights.scales] : []));
    return packed;
  }

  async snapshot({ data, shape }: Tensor): Promise<Packed> {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    return this.#pack({ format: "float32", shape, data: bytes }, (floats) => this.#memory(floats));
  }

  /** The same memory each time that a name is asked for, with whatever it last held. */
  protected scratch(name: string, shape: Shape): Tensor {
    const size = sizeOf(shape);
    let data = this.#scratches.get(name);
    if (!data || data.length < size) {
      if (data) this.kernels.release(data.buffer);
      data = this.#memory(size);
      this.#scratches.set(name, data);
    }
    return { data: data.subarray(0, size), shape };
  }

  #memory(floats: number, sparse = false): Float32Array {
    return new Float32Array(this.kernels.allocate(floats, sparse));
  }

  #pack({ format, shape, data, scales }: Stored, reserve: (floats: number) => Float32Array): Packed {
    const sizes = [FORMATS[format], shape[0] as number, shape[1] as number] as const;
    const { buffer, byteOffset, length } = reserve(this.kernels.packedLength(...sizes));
    const words = new Uint32Array(buffer, byteOffset, length);
    this.kernels.pack(...sizes, data, scales?.data, words);
    return { shape, data: words };
  }
}

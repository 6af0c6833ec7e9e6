// Where the native device keeps its tensors: in memory that the kernels allocate, seen as typed arrays.
import type { Tensor } from "@agl/gpu-core";
import { copyRows, type Device, discard, type Shape, type Stored, sizeOf } from "@agl/gpu-core/internal";
import { Arena, wholeLines } from "./arena.js";
import { FORMATS, factorRow, type Kernels } from "./kernels.js";

/** A frozen matrix or one of LoRA's factors, in its layout of native/kernels.h. */
export type Packed = Tensor;

export class Storage {
  readonly #scratches = new Map<string, Float32Array>();
  readonly #arena = new Arena((floats) => this.#memory(floats));

  constructor(protected readonly kernels: Kernels) {}

  allocate: Device<Tensor>["allocate"] = (shapes, kind) => {
    if (kind === "results") return shapes.map((shape) => ({ data: this.#arena.take(sizeOf(shape)), shape }));
    const floats = shapes.reduce((total, shape) => total + wholeLines(sizeOf(shape)), 0);
    const block = this.#memory(floats, kind === "table");
    let end = 0;
    return shapes.map((shape) => {
      const data = block.subarray(end, end + sizeOf(shape));
      end += wholeLines(data.length);
      return { data, shape };
    });
  };

  free(tensors: Tensor[]): void {
    for (const { data } of tensors) this.#arena.giveBack(data);
    for (const buffer of new Set(tensors.map(({ data }) => data.buffer))) {
      if (!this.#arena.owns(buffer)) this.kernels.release(buffer);
    }
  }

  upload = async (tensor: Tensor) => tensor;
  download = async ({ data, shape }: Tensor) => ({ data: data.slice(), shape });
  copyRows = async (...args: Parameters<typeof copyRows>) => copyRows(...args);

  async pack(weights: Stored): Promise<Packed> {
    const { format, shape, scales } = weights;
    const sizes = [FORMATS[format], shape[0] as number, shape[1] as number] as const;
    const data = this.#arena.take(this.kernels.packedLength(...sizes));
    this.kernels.pack(...sizes, weights.data, scales?.data, data);
    discard(weights, ...(scales ? [scales] : []));
    return { shape, data };
  }

  async snapshot({ data, shape }: Tensor, factor: "a" | "b"): Promise<Packed> {
    const [rank = 0, width = 0] = factor === "a" ? shape : shape.toReversed();
    const [rankStep, widthStep, row] = factor === "a" ? [width, 1, factorRow(width)] : [1, rank, factorRow(width)];
    const copy = this.#memory(rank * row);
    for (let r = 0; r < rank; r++) {
      for (let i = 0; i < width; i++) copy[r * row + i] = data[r * rankStep + i * widthStep] as number;
    }
    return { shape, data: copy };
  }

  /** The same memory each time that a name is asked for, with whatever it last held. */
  protected scratch(name: string, shape: Shape): Tensor {
    const size = sizeOf(shape);
    let data = this.#scratches.get(name);
    if (!data || data.length < size) {
      if (data) this.#arena.giveBack(data);
      data = this.#arena.take(size);
      this.#scratches.set(name, data);
    }
    return { data: data.subarray(0, size), shape };
  }

  #memory(floats: number, sparse = false): Float32Array {
    return new Float32Array(this.kernels.allocate(floats, sparse));
  }
}

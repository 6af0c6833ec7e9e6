import type { AdamOptions, Tensors } from "@agl/gpu-core";
import { adamStep, type Device, type Handle } from "@agl/gpu-core/internal";
import type { Checkpoint } from "../checkpoint.js";
import { factorNamed, type PerMatrix } from "../models/lora.js";
import type { Shapes } from "../models/model.js";

async function mapEach<From, To>(items: Record<string, From>, map: (item: From, name: string) => Promise<To>) {
  const mapped: Record<string, To> = {};
  for (const [name, item] of Object.entries(items)) mapped[name] = await map(item, name);
  return mapped;
}

/** LoRA's weights with their gradient and AdamW's state. All stay on the device, so a step moves none of them. */
export class Optimizer {
  #state: Record<"adapter" | "mean" | "square", PerMatrix> = { adapter: {}, mean: {}, square: {} };
  #steps = 0;
  /** Unset, they are zero. */
  #gradient: PerMatrix | undefined;
  #pending: PerMatrix | undefined;

  constructor(
    readonly device: Device,
    readonly shapes: Shapes,
  ) {}

  /** Starts again from these weights, with fresh moments unless they are given. */
  async restore({
    adapter,
    mean,
    square,
    optimizerSteps = 0,
  }: Partial<Checkpoint> & { adapter: Tensors }): Promise<void> {
    const upload = (tensors?: Tensors) =>
      tensors ? mapEach(tensors, (one) => this.device.upload(one)) : this.#zeros();
    this.#free(...Object.values(this.#state), this.#gradient);
    this.#state = { adapter: await upload(adapter), mean: await upload(mean), square: await upload(square) };
    [this.#steps, this.#gradient] = [optimizerSteps, undefined];
  }

  /** Keeps the weights, and forgets the moments and the gradient. */
  reset(): void {
    const { adapter, mean, square } = this.#state;
    this.#free(mean, square, this.#gradient);
    this.#state = { adapter, mean: this.#zeros(), square: this.#zeros() };
    [this.#steps, this.#gradient] = [0, undefined];
  }

  download = (part: "adapter" | "mean" | "square") => mapEach(this.#state[part], (one) => this.device.download(one));
  snapshot = () => mapEach(this.#state.adapter, (one, name) => this.device.snapshot(one, factorNamed(name)));

  get steps(): number {
    return this.#steps;
  }

  /** Where backward passes add up until they are settled. */
  get pending(): PerMatrix {
    this.#pending ??= this.#zeros();
    return this.#pending;
  }

  /** Adds what is pending to the gradient, or else forgets it. */
  async settle(keep: boolean): Promise<void> {
    const pending = this.#pending;
    this.#pending = undefined;
    if (keep && !this.#gradient) {
      this.#gradient = pending;
      return;
    }
    for (const [name, tensor] of Object.entries(keep ? (pending ?? {}) : {})) {
      await this.device.add(this.#gradient?.[name] as Handle, tensor);
    }
    this.#free(pending);
  }

  /** A gradient that is not finite changes nothing. The norm returned is the one before clipping. */
  async step(options: AdamOptions): Promise<{ gradNorm: number; applied: boolean }> {
    const gradients = this.#gradient ?? this.#zeros();
    this.#gradient = undefined;
    const gradNorm = Math.sqrt(await this.device.squaredNorm(Object.values(gradients)));
    const applied = Number.isFinite(gradNorm);
    if (applied) {
      const step = adamStep(++this.#steps, gradNorm, options);
      for (const [name, gradient] of Object.entries(gradients)) {
        const { adapter, mean, square } = this.#state;
        const of = (tensors: PerMatrix) => tensors[name] as Handle;
        await this.device.adamW({ weights: of(adapter), gradient, mean: of(mean), square: of(square) }, step);
      }
    }
    this.#free(gradients);
    return { gradNorm, applied };
  }

  #zeros(): PerMatrix {
    const tensors = this.device.allocate(Object.values(this.shapes));
    return Object.fromEntries(Object.keys(this.shapes).map((name, i) => [name, tensors[i] as Handle]));
  }

  #free(...sets: (PerMatrix | undefined)[]): void {
    this.device.free(sets.flatMap((set) => Object.values(set ?? {})));
  }
}

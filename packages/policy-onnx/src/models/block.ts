// The block that every family here is built from: a mixer, which reads earlier tokens, and then a gated MLP. Each has
// a norm before it, and its output is added to its input.
import type { Handle, Heads, KeyValues } from "@agl/gpu-core/internal";
import type { Activations, Block, Layer, Shapes, Widths } from "./model.js";

type Tensors<Name extends string> = Record<"x" | "mixed" | Name, Handle>;

/** Writes `mixed` from `x`. The block then multiplies that by the module `output`. */
export interface Mixer extends Pick<Block, "shapes" | "cache" | "scratch"> {
  kept: Widths & { mixed: number };
  output: string;
  forward(layer: Layer, tensors: Activations): Promise<void>;
  /** Adds to `gradient` what x owes `dMixed`. */
  backward: Block["backward"];
}

const weightShapes = (modules: [module: string | undefined, ...shape: number[]][]): Shapes =>
  Object.fromEntries(modules.flatMap(([module, ...shape]) => (module ? [[`${module}.weight`, shape]] : [])));

/** Rotary grouped-query attention. With `qNorm` and `kNorm`, each head's queries and keys are normalised. */
export function attention(
  width: number,
  heads: Heads,
  modules: Record<"norm" | "q" | "k" | "v" | "output", string> & { qNorm?: string; kNorm?: string },
): Mixer {
  const { qNorm, kNorm } = modules;
  const [qWidth, kvWidth] = [heads.heads * heads.headSize, heads.kvHeads * heads.headSize];

  function operations(
    { plan, cache, linear, norm }: Layer,
    { x, q, k, mixed, normalizer }: Tensors<"q" | "k" | "normalizer">,
  ) {
    const norms = qNorm && kNorm ? { q: norm(qNorm), k: norm(kNorm) } : undefined;
    return {
      input: { x, norm: norm(modules.norm), linears: [modules.q, modules.k, modules.v].map(linear) },
      attend: { plan: plan(heads), cache: cache as KeyValues, q, k, norms, y: mixed, normalizer },
    };
  }

  return {
    shapes: weightShapes([
      [modules.norm, width],
      [modules.q, qWidth, width],
      [modules.k, kvWidth, width],
      [modules.v, kvWidth, width],
      [modules.output, width, qWidth],
      [qNorm, heads.headSize],
      [kNorm, heads.headSize],
    ]),
    output: modules.output,
    cache: { keys: kvWidth, values: kvWidth },
    kept: { q: qWidth, k: kvWidth, mixed: qWidth, normalizer: heads.heads },
    scratch: { forward: { v: kvWidth }, backward: { dQ: qWidth, dK: kvWidth, dV: kvWidth } },

    async forward(layer, tensors: Tensors<"q" | "k" | "v" | "normalizer">) {
      const [{ input, attend }, { q, k, v }] = [operations(layer, tensors), tensors];
      await layer.device.project({ ...input, ys: [q, k, v] });
      await layer.device.attend({ ...attend, v });
    },

    async backward(
      layer,
      tensors: Tensors<"q" | "k" | "normalizer" | "dMixed" | "dQ" | "dK" | "dV">,
      gradient,
      dCache,
    ) {
      const [{ input, attend }, { dMixed, dQ, dK, dV }] = [operations(layer, tensors), tensors];
      await layer.device.attendBackward({ ...attend, dCache: dCache as KeyValues, dY: dMixed, dQ, dK, dV });
      await layer.device.projectBackward({ ...input, dYs: [dQ, dK, dV], dSkip: gradient, dX: gradient });
    },
  };
}

export interface MlpSpec extends Record<"norm" | "gate" | "up" | "down", string> {
  width: number;
  activation: "silu" | "gelu";
}

interface Extras {
  /** The modules that have a bias. */
  biased?: string[];
  /** Norms for the outputs of the mixer and of the MLP, before each is added. */
  after?: Record<"mixer" | "mlp", string>;
}

/** `hidden` is x with the mixer's output added. With norms `after`, `projected` and `down` are what those are given. */
type BlockTensors = Tensors<"hidden" | "projected" | "down" | "dMixed" | "dOutput"> &
  Partial<Record<"gate" | "up", Handle>>;

export function block(width: number, mixer: Mixer, mlp: MlpSpec, { biased = [], after }: Extras = {}): Block {
  const shapes = {
    ...mixer.shapes,
    ...weightShapes([
      [mlp.norm, width],
      [mlp.gate, mlp.width, width],
      [mlp.up, mlp.width, width],
      [mlp.down, width, mlp.width],
      [after?.mixer, width],
      [after?.mlp, width],
    ]),
  };
  for (const module of biased) shapes[`${module}.bias`] = shapes[`${module}.weight`]?.slice(0, 1) ?? [];
  const between = { hidden: width, ...(after && { projected: width }) };

  const outputOf = ({ linear }: Layer, { mixed }: BlockTensors) => ({ x: mixed, linears: [linear(mixer.output)] });
  const mlpOf = ({ linear, norm }: Layer, { hidden, gate, up }: BlockTensors) => ({
    x: hidden,
    norm: norm(mlp.norm),
    activation: mlp.activation,
    linears: { gate: linear(mlp.gate), up: linear(mlp.up), down: linear(mlp.down) },
    inner: gate && up && { gate, up },
  });

  async function addMixed(layer: Layer, tensors: BlockTensors): Promise<void> {
    const [{ device, norm }, { x, hidden, projected }] = [layer, tensors];
    if (!after) return device.project({ ...outputOf(layer, tensors), ys: [hidden], skip: x });
    await device.project({ ...outputOf(layer, tensors), ys: [projected] });
    await device.addNormalized({ x: projected, norm: norm(after.mixer), skip: x, y: hidden });
  }

  return {
    shapes,
    cache: mixer.cache,
    kept: { x: width, ...mixer.kept, ...(after && { down: width }) },
    inner: { ...between, gate: mlp.width, up: mlp.width },
    scratch: {
      forward: { ...between, ...mixer.scratch.forward },
      backward: { ...between, ...mixer.scratch.backward, dMixed: mixer.kept.mixed, ...(after && { dOutput: width }) },
    },

    async forward(layer, tensors: BlockTensors, y) {
      const [{ device, norm }, { hidden, down }] = [layer, tensors];
      await mixer.forward(layer, tensors as Activations);
      await addMixed(layer, tensors);
      if (!after) return device.mlp({ ...mlpOf(layer, tensors), y, skip: hidden });
      await device.mlp({ ...mlpOf(layer, tensors), y: down });
      await device.addNormalized({ x: down, norm: norm(after.mlp), skip: hidden, y });
    },

    async backward(layer, tensors: BlockTensors, gradient, dCache) {
      const [{ device, norm }, { gate, down, projected, dMixed, dOutput }] = [layer, tensors];
      /** The gradient of `x`, which is added to the stream through the norm `module`, if there is one. */
      async function gradientOf(x: Handle, module: string | undefined): Promise<Handle> {
        if (module) await device.normalizeBackward({ x, norm: norm(module), dY: gradient, dX: dOutput });
        return module ? dOutput : gradient;
      }
      if (!gate) await addMixed(layer, tensors);
      const dY = await gradientOf(down, after?.mlp);
      await device.mlpBackward({ ...mlpOf(layer, tensors), dY, dSkip: gradient, dX: gradient });
      const dYs = [await gradientOf(projected, after?.mixer)];
      await device.projectBackward({ ...outputOf(layer, tensors), dYs, dX: dMixed });
      await mixer.backward(layer, tensors as Activations, gradient, dCache);
    },
  };
}

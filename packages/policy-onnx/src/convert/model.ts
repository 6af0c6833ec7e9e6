// A whole model, read to be written in another format. Its layers are not described a second time: the engine's own
// blocks run on a device that only takes notes, so a converter sees exactly what was trained.
import type { Tensor } from "@agl/gpu-core";
import { type Device, type Handle, type Heads, type Lazy, widen } from "@agl/gpu-core/internal";
import { findModel } from "@agl/policy-core";
import { weightFiles } from "@agl/policy-core/internal";
import { AglError } from "@agl/types";
import { architectureOf } from "../models/config.js";
import type { Activations, Architecture, Block } from "../models/model.js";
import { findWeights } from "../models/weights.js";

/** By `model_type`. The tests run each of these in both formats' real readers. */
const FAMILIES = ["llama", "qwen2", "qwen3", "smollm3", "gemma3_text", "lfm2"] as const;

/** A weight, by its name in the model's files, or an activation, by its name in a block. */
export interface Named extends Handle {
  name: string;
}

const VERBS = ["project", "attend", "convolve", "mlp", "addNormalized"] as const;
type Verb = (typeof VERBS)[number];
export type Operands<V extends Verb> = Parameters<Device<Named, Named, Heads>[V]>[0];
export type Step = { [V in Verb]: { verb: V } & Operands<V> }[Verb];

export interface WholeModel {
  family: (typeof FAMILIES)[number];
  config: Record<string, unknown>;
  architecture: Architecture;
  /** As they are in the files. */
  weights: Record<string, Lazy<Tensor>>;
  /** What each layer does to turn the activation `x` into the next layer's. */
  layers: Step[][];
}

export const cannotWrite = (format: string, reason: string) =>
  new AglError(
    "AGL_UNSUPPORTED",
    `AGL cannot write this model as ${format}, because ${reason}. Export it with --merged, or as an adapter.`,
  );

export async function readModel(dir: string, format: string): Promise<WholeModel> {
  const source = await findModel(dir, undefined, { seed: 0, log: console });
  const { config } = source;
  const family = FAMILIES.find((name) => name === config.model_type);
  if (!family) {
    const kind = `"${config.model_type}"${config.vision_config ? ", which reads images," : ""}`;
    throw cannotWrite(format, `its model_type is ${kind} and not one of ${FAMILIES.join(", ")}`);
  }
  const architecture = architectureOf("the model", config);
  const stored = Object.entries(await findWeights(architecture, await weightFiles(dir, source)));
  const weights = stored.map(([name, { shape, read }]) => [name, { shape, read: () => read().then(widen) }]);
  const layers = architecture.blocks.map((block, index) => trace(block, architecture, index));
  return { family, config, architecture, weights: Object.fromEntries(weights), layers: await Promise.all(layers) };
}

async function trace(block: Block, { names, normEpsilon }: Architecture, index: number): Promise<Step[]> {
  const steps: Step[] = [];
  const note = (verb: Verb) => async (operands: object) => void steps.push({ verb, ...operands } as Step);
  const device = Object.fromEntries(VERBS.map((verb) => [verb, note(verb)])) as unknown as Device;

  const widths = Object.entries({ ...block.kept, ...block.scratch.forward });
  const tensors: Activations = Object.fromEntries(widths.map(([name, width]) => [name, { name, shape: [width] }]));
  const stored = (name: string) => block.shapes[name] && { name: names.layer(index) + name, shape: block.shapes[name] };
  const weight = (module: string) => stored(`${module}.weight`) as Named;
  await block.forward(
    {
      device,
      nodes: [],
      cache: {},
      plan: (heads) => heads,
      weight,
      linear: (module) => ({ weight: weight(module), bias: stored(`${module}.bias`) }),
      norm: (module) => ({ weight: weight(module), epsilon: normEpsilon }),
    },
    tensors,
    tensors.x as Handle,
  );
  return steps;
}

export function stepOf<V extends Verb>(steps: Step[], verb: V) {
  return steps.find((step) => step.verb === verb) as Operands<V> | undefined;
}

/** A weight in the form that the engine's operations take. Gemma's norms, for one, are stored less 1. */
export function prepared({ architecture: { prepare }, weights }: WholeModel, name: string): () => Promise<Tensor> {
  const { shape, read } = weights[name] as Lazy<Tensor>;
  return prepare && shape.length !== 2 ? async () => prepare(name, await read()) : read;
}

import { join } from "node:path";
import { type AdamState, readSafetensors, type Tensor, type Tensors, writeSafetensors } from "@agl/gpu-core";
import {
  type Base,
  CHECKPOINT,
  checkSameLora,
  MERGE_ADAPTER,
  readAdapterConfig,
  readProgress,
  replaceFile,
  type Source,
  writeAdapterConfig,
  writeModelConfig,
  writeProgress,
} from "@agl/policy-core";
import { PROJECTIONS } from "./families/family.js";
import type { Adapter, Lora } from "./model/lora.js";
import { checkShapes } from "./model/weights.js";

export interface Checkpoint {
  adapter: Adapter;
  optimizer: AdamState;
  version: number;
}

/** The settings of the PEFT adapter in `dir`. */
export async function readLora(dir: string): Promise<Lora> {
  const { rank, alpha } = await readAdapterConfig(dir);
  const names = Object.keys(await readSafetensors(join(dir, CHECKPOINT.adapter))).join();
  return { rank, alpha, targets: PROJECTIONS.filter((name) => names.includes(`.${name}.`)) };
}

/** Fills `tensors` from a file that holds exactly those. */
async function readInto(tensors: Tensors, path: string): Promise<void> {
  const stored = await readSafetensors(path);
  const shapes = Object.fromEntries(Object.entries(tensors).map(([name, { shape }]) => [name, [...shape]]));
  const causes =
    "Either it was trained on another model, or it adapts more or less than the same projections of every layer.";
  checkShapes(stored, shapes, path, `${causes} ${MERGE_ADAPTER}`);
  for (const [name, { data }] of Object.entries(tensors)) data.set((stored[name] as Tensor).data);
}

const writeTensors = (path: string, tensors: Tensors) =>
  replaceFile(path, (temporary) => writeSafetensors(temporary, tensors));

/** Reads the adapter in `dir`, which must have the settings of `like`. */
export async function readAdapter(dir: string, like: Adapter): Promise<Adapter> {
  checkSameLora(dir, await readLora(dir), like.lora);
  const adapter = like.like();
  await readInto(adapter.named(), join(dir, CHECKPOINT.adapter));
  return adapter;
}

export async function writeAdapter(dir: string, adapter: Adapter, base: Base): Promise<void> {
  await writeTensors(join(dir, CHECKPOINT.adapter), adapter.named());
  await writeAdapterConfig(dir, adapter.lora, base);
}

function namedMoments(mean: Adapter, square: Adapter): Tensors {
  const suffixed = (moment: Adapter, suffix: string) =>
    Object.entries(moment.named()).map(([name, tensor]) => [`${name}.${suffix}`, tensor]);
  return Object.fromEntries([...suffixed(mean, "exp_avg"), ...suffixed(square, "exp_avg_sq")]);
}

export async function writeCheckpoint(dir: string, { adapter, optimizer, version }: Checkpoint, base: Base) {
  await writeAdapter(dir, adapter, base);
  const moments = namedMoments(adapter.like(optimizer.mean), adapter.like(optimizer.square));
  await writeTensors(join(dir, CHECKPOINT.moments), moments);
  await writeProgress(dir, { version, optimizerSteps: optimizer.steps });
}

export async function readCheckpoint(dir: string, like: Adapter): Promise<Checkpoint> {
  const { version, optimizerSteps } = await readProgress(dir);
  const adapter = await readAdapter(dir, like);
  const [mean, square] = [like.like(), like.like()];
  await readInto(namedMoments(mean, square), join(dir, CHECKPOINT.moments));
  return { adapter, version, optimizer: { steps: optimizerSteps, mean: mean.values, square: square.values } };
}

export async function writeModel(dir: string, tensors: Tensors, source: Pick<Source, "dir" | "config">) {
  await writeTensors(join(dir, CHECKPOINT.model), tensors);
  await writeModelConfig(dir, source);
}

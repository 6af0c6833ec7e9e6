import { join } from "node:path";
import { readSafetensors, type Tensors, writeSafetensors } from "@agl/gpu-core";
import { listSafetensors } from "@agl/gpu-core/internal";
import type { Source } from "@agl/policy-core";
import {
  type Base,
  CHECKPOINT,
  checkSameLora,
  MERGE_ADAPTER,
  readAdapterConfig,
  readProgress,
  replaceFile,
  writeAdapterConfig,
  writeModelConfig,
  writeProgress,
} from "@agl/policy-core/internal";
import type { Lora } from "./models/lora.js";
import type { Shapes } from "./models/model.js";
import { checkShapes } from "./models/weights.js";

/** Each set of tensors has the names and shapes of the adapter's. */
export interface Checkpoint extends Record<"adapter" | "mean" | "square", Tensors> {
  version: number;
  optimizerSteps: number;
}

type Writable = Parameters<typeof writeSafetensors>[1];

const [MEAN, SQUARE] = [".exp_avg", ".exp_avg_sq"];

const suffixed = <T>(items: Record<string, T>, suffix: string) =>
  Object.fromEntries(Object.entries(items).map(([name, item]) => [name + suffix, item]));

/** The settings of the PEFT adapter in `dir`. */
export async function readLora(dir: string): Promise<Lora> {
  const { rank, alpha } = await readAdapterConfig(dir);
  const names = Object.keys(await listSafetensors(join(dir, CHECKPOINT.adapter)));
  const targets = names.flatMap((name) => /\.layers\..*\.(\w+)\.lora_A\./.exec(name)?.[1] ?? []);
  return { rank, alpha, targets: [...new Set(targets)].sort() };
}

/** Reads a file that holds exactly `shapes`, once for each suffix, and gives each set in the order of `shapes`. */
async function readSets(path: string, shapes: Shapes, suffixes: string[]): Promise<Tensors[]> {
  const stored = await readSafetensors(path);
  const causes =
    "Either it was trained on another model, or it adapts more or less than the same projections of every layer.";
  const expected = Object.assign({}, ...suffixes.map((suffix) => suffixed(shapes, suffix)));
  checkShapes(stored, expected, path, `${causes} ${MERGE_ADAPTER}`);
  return suffixes.map(
    (suffix) => Object.fromEntries(Object.keys(shapes).map((name) => [name, stored[name + suffix]])) as Tensors,
  );
}

const writeTensors = (path: string, tensors: Writable) =>
  replaceFile(path, (temporary) => writeSafetensors(temporary, tensors));

/** Reads the adapter in `dir`, which must have these settings. */
export async function readAdapter(dir: string, lora: Lora, shapes: Shapes): Promise<Tensors> {
  checkSameLora(dir, await readLora(dir), { ...lora, targets: lora.targets.toSorted() });
  return (await readSets(join(dir, CHECKPOINT.adapter), shapes, [""]))[0] as Tensors;
}

export async function writeAdapter(dir: string, adapter: Tensors, lora: Lora, base: Base): Promise<void> {
  await writeTensors(join(dir, CHECKPOINT.adapter), adapter);
  await writeAdapterConfig(dir, lora, base);
}

export async function writeCheckpoint(dir: string, checkpoint: Checkpoint, lora: Lora, base: Base): Promise<void> {
  const { adapter, mean, square, ...progress } = checkpoint;
  await writeAdapter(dir, adapter, lora, base);
  await writeTensors(join(dir, CHECKPOINT.moments), { ...suffixed(mean, MEAN), ...suffixed(square, SQUARE) });
  await writeProgress(dir, progress);
}

export async function readCheckpoint(dir: string, lora: Lora, shapes: Shapes): Promise<Checkpoint> {
  const { version, optimizerSteps } = await readProgress(dir);
  const adapter = await readAdapter(dir, lora, shapes);
  const [mean = {}, square = {}] = await readSets(join(dir, CHECKPOINT.moments), shapes, [MEAN, SQUARE]);
  return { adapter, mean, square, version, optimizerSteps };
}

export async function writeModel(dir: string, tensors: Writable, source: Pick<Source, "dir" | "config">) {
  await writeTensors(join(dir, CHECKPOINT.model), tensors);
  await writeModelConfig(dir, source);
}

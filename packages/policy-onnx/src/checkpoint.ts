import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { type AdamState, readSafetensors, type Tensor, type Tensors, writeSafetensors } from "@agl/gpu-core";
import { TOKENIZER_FILES } from "@agl/tokenizer";
import { AglError } from "@agl/types";
import { z } from "zod";
import { PROJECTIONS } from "./families/family.js";
import { readJson, replaceFile, writeJson } from "./files.js";
import type { Adapter, Lora } from "./model/lora.js";
import { checkShapes } from "./model/weights.js";

// A checkpoint is a PEFT adapter, with the optimizer's state beside it.
const FORMAT_VERSION = 1;
const [CONFIG, WEIGHTS] = ["adapter_config.json", "adapter_model.safetensors"];
const [STATE, MOMENTS] = ["policy.json", "optimizer.safetensors"];

/** The model that an adapter belongs to. */
export interface Base {
  model: string;
  revision: string | undefined;
}

export interface Checkpoint {
  adapter: Adapter;
  optimizer: AdamState;
  version: number;
}

const unused = z.union([z.null(), z.literal(false), z.strictObject({})], "not supported").optional();
const peftSchema = z.object({
  peft_type: z.literal("LORA"),
  r: z.int().positive(),
  lora_alpha: z.number().positive(),
  use_rslora: unused,
  use_dora: unused,
  alpha_pattern: unused,
});

/** The settings of the PEFT adapter in `dir`. */
export async function readLora(dir: string): Promise<Lora> {
  const remedy = "Name a folder that holds a checkpoint or a plain LoRA adapter in PEFT's format.";
  const { r, lora_alpha } = await readJson(join(dir, CONFIG), peftSchema, remedy);
  // The tensors name the targets plainly, where `target_modules` may hold paths or a pattern.
  const names = Object.keys(await readSafetensors(join(dir, WEIGHTS))).join();
  return { rank: r, alpha: lora_alpha, targets: PROJECTIONS.filter((name) => names.includes(`.${name}.`)) };
}

/** Fills `tensors` from a file that holds exactly those. */
async function readInto(tensors: Tensors, path: string): Promise<void> {
  const stored = await readSafetensors(path);
  const shapes = Object.fromEntries(Object.entries(tensors).map(([name, { shape }]) => [name, [...shape]]));
  checkShapes(stored, shapes, path, "Use the model that it was trained on.");
  for (const [name, { data }] of Object.entries(tensors)) data.set((stored[name] as Tensor).data);
}

const writeTensors = (path: string, tensors: Tensors) =>
  replaceFile(path, (temporary) => writeSafetensors(temporary, tensors));

/** Reads the adapter in `dir`, which must have the settings of `like`. */
export async function readAdapter(dir: string, like: Adapter): Promise<Adapter> {
  const describe = ({ rank, alpha, targets }: Lora) => JSON.stringify({ rank, alpha, targets });
  const [stored, own] = [describe(await readLora(dir)), describe(like.lora)];
  if (stored !== own) {
    throw new AglError(
      "AGL_INVALID_OPTION",
      `The adapter in ${dir} has ${stored}, but \`lora\` is ${own}. Set \`lora\` to match.`,
    );
  }
  const adapter = like.like();
  await readInto(adapter.named(), join(dir, WEIGHTS));
  return adapter;
}

export async function writeAdapter(dir: string, adapter: Adapter, { model, revision }: Base): Promise<void> {
  await writeTensors(join(dir, WEIGHTS), adapter.named());
  await writeJson(join(dir, CONFIG), {
    peft_type: "LORA",
    task_type: "CAUSAL_LM",
    base_model_name_or_path: model,
    revision: revision ?? null,
    r: adapter.lora.rank,
    lora_alpha: adapter.lora.alpha,
    target_modules: adapter.lora.targets,
    lora_dropout: 0,
    bias: "none",
  });
}

/** Each moment is named after its weight, with the suffix that PyTorch's AdamW gives it. */
function namedMoments(mean: Adapter, square: Adapter): Tensors {
  const suffixed = (moment: Adapter, suffix: string) =>
    Object.entries(moment.named()).map(([name, tensor]) => [`${name}.${suffix}`, tensor]);
  return Object.fromEntries([...suffixed(mean, "exp_avg"), ...suffixed(square, "exp_avg_sq")]);
}

export async function writeCheckpoint(dir: string, { adapter, optimizer, version }: Checkpoint, base: Base) {
  await writeAdapter(dir, adapter, base);
  await writeTensors(join(dir, MOMENTS), namedMoments(adapter.like(optimizer.mean), adapter.like(optimizer.square)));
  await writeJson(join(dir, STATE), { formatVersion: FORMAT_VERSION, version, optimizerSteps: optimizer.steps });
}

export async function readCheckpoint(dir: string, like: Adapter): Promise<Checkpoint> {
  const read = <T>(schema: z.ZodType<T>) =>
    readJson(
      join(dir, STATE),
      schema,
      "Name a folder that the policy saved. To start from a bare adapter, use `from`.",
    );
  const { formatVersion } = await read(z.object({ formatVersion: z.int() }));
  if (formatVersion !== FORMAT_VERSION) {
    const problem = `The checkpoint in ${dir} has format ${formatVersion}, and this release reads ${FORMAT_VERSION}.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade @agl/policy-onnx.`);
  }
  const { version, optimizerSteps } = await read(z.object({ version: z.int().min(0), optimizerSteps: z.int().min(0) }));
  const adapter = await readAdapter(dir, like);
  const [mean, square] = [like.like(), like.like()];
  await readInto(namedMoments(mean, square), join(dir, MOMENTS));
  return { adapter, version, optimizer: { steps: optimizerSteps, mean: mean.values, square: square.values } };
}

/** Writes a whole model in 32-bit floats, with the config and tokenizer of the one in `source`. */
export async function writeModel(dir: string, tensors: Tensors, source: string): Promise<void> {
  await writeTensors(join(dir, "model.safetensors"), tensors);
  const { torch_dtype: _, ...config } = await readJson(join(source, "config.json"), z.looseObject({}), "Restore it.");
  // Loading as bfloat16, which the old config may ask for, would round a small update away.
  await writeJson(join(dir, "config.json"), { ...config, dtype: "float32" });
  for (const file of TOKENIZER_FILES.filter((name) => existsSync(join(source, name)))) {
    await replaceFile(join(dir, file), (temporary) => copyFile(join(source, file), temporary));
  }
}

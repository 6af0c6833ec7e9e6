// The files of a checkpoint that hold no tensors. A checkpoint is a PEFT adapter or a whole model, with the optimizer's
// state beside it. Each moment is named after its weight, with the suffix that PyTorch's AdamW gives it.
import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { TOKENIZER_FILES } from "@agl/tokenizer";
import { AglError } from "@agl/types";
import { z } from "zod";
import { readJson, replaceFile, writeJson } from "./files.js";
import type { Source } from "./hub/source.js";

const FORMAT_VERSION = 1;
const [ADAPTER_CONFIG, PROGRESS] = ["adapter_config.json", "policy.json"];
export const CHECKPOINT = {
  adapter: "adapter_model.safetensors",
  model: "model.safetensors",
  moments: "optimizer.safetensors",
};

/** The model that an adapter belongs to. */
export interface Base {
  model: string;
  revision: string | undefined;
}

/** Each target's matrix W acts as W + (alpha / rank) B A. */
export interface Lora<Target = string> {
  rank: number;
  alpha: number;
  targets: readonly Target[];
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

/** The targets are left out: the tensors name them plainly, where `target_modules` may hold paths or a pattern. */
export async function readAdapterConfig(dir: string): Promise<Omit<Lora, "targets">> {
  const remedy = "Name a folder that holds a checkpoint or a plain LoRA adapter in PEFT's format.";
  const { r, lora_alpha } = await readJson(join(dir, ADAPTER_CONFIG), peftSchema, remedy);
  return { rank: r, alpha: lora_alpha };
}

export function checkSameLora(dir: string, stored: Partial<Lora>, own: Partial<Lora>): void {
  const [was, is] = [stored, own].map(({ rank, alpha, targets }) => JSON.stringify({ rank, alpha, targets }));
  if (was === is) return;
  throw new AglError(
    "AGL_INVALID_OPTION",
    `The adapter in ${dir} has ${was}, but \`lora\` is ${is}. Set \`lora\` to match.`,
  );
}

export function writeAdapterConfig(dir: string, lora: Lora, { model, revision }: Base): Promise<void> {
  return writeJson(join(dir, ADAPTER_CONFIG), {
    peft_type: "LORA",
    task_type: "CAUSAL_LM",
    base_model_name_or_path: model,
    revision: revision ?? null,
    r: lora.rank,
    lora_alpha: lora.alpha,
    target_modules: lora.targets,
    lora_dropout: 0,
    bias: "none",
  });
}

/** Makes a whole model of the weights in `dir`, with the config and tokenizer of `source`. */
export async function writeModelConfig(dir: string, source: Pick<Source, "dir" | "config">): Promise<void> {
  const { torch_dtype: _, ...config } = source.config;
  // Loading as bfloat16, which the old config may ask for, would round a small update away.
  await writeJson(join(dir, "config.json"), { ...config, dtype: "float32" });
  for (const file of TOKENIZER_FILES.filter((name) => existsSync(join(source.dir, name)))) {
    await replaceFile(join(dir, file), (temporary) => copyFile(join(source.dir, file), temporary));
  }
}

const progressSchema = z.object({ version: z.int().min(0), optimizerSteps: z.int().min(0) });
type Progress = z.output<typeof progressSchema>;

export function writeProgress(dir: string, progress: Progress): Promise<void> {
  return writeJson(join(dir, PROGRESS), { formatVersion: FORMAT_VERSION, ...progress });
}

export async function readProgress(dir: string): Promise<Progress> {
  const remedy = "Name a folder that the policy saved. To start from a bare adapter, use `from`.";
  const { formatVersion } = await readJson(join(dir, PROGRESS), z.object({ formatVersion: z.int() }), remedy);
  if (formatVersion === FORMAT_VERSION) return readJson(join(dir, PROGRESS), progressSchema, remedy);
  const problem = `The checkpoint in ${dir} has format ${formatVersion}, and this release reads ${FORMAT_VERSION}.`;
  throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
}

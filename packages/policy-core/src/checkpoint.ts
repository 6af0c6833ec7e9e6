// The files of a checkpoint that hold no tensors. A checkpoint is a PEFT adapter or a whole model, with the optimizer's
// state beside it. Each moment is named after its weight, with the suffix that PyTorch's AdamW gives it.
import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { loadTokenizer, TOKENIZER_FILES } from "@agl/tokenizer";
import { AglError } from "@agl/types";
import { z } from "zod";
import { readJson, replaceFile, writeJson } from "./files.js";
import type { Source } from "./hub.js";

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

/** How PEFT describes LoRA on a mixture of experts, whose matrices are stacked in parameters and are no modules. */
const expertsSchema = z.object({
  target_modules: z.union([z.array(z.string()), z.string()]).nullish(),
  target_parameters: z.array(z.string()).min(1),
  rank_pattern: z.record(z.string(), z.int().positive()).default({}),
  alpha_pattern: z.record(z.string(), z.number().positive()).default({}),
});

/** Each target's matrix W acts as W + (alpha / rank) B A. */
export interface Lora {
  rank: number;
  alpha: number;
  targets: readonly string[];
  /** A pattern for modules that have a target's name and are not adapted, as in a vision tower. */
  excluded?: string;
  experts?: z.output<typeof expertsSchema>;
}

const peftSchema = z.looseObject({ peft_type: z.string(), r: z.int().positive(), lora_alpha: z.number().positive() });

/** The fields of PEFT 0.22's `LoraConfig` that change nothing in a trained adapter, or that its tensors show anyway. */
const INERT_FIELDS = [
  ...["base_model_name_or_path", "revision", "peft_version", "auto_mapping", "inference_mode", "runtime_config"],
  ...["target_modules", "exclude_modules", "layers_pattern", "fan_in_fan_out", "lora_dropout"],
  // These only tune what another field turns on.
  ...["megatron_core", "qalora_group_size"],
  ...["astra_config", "corda_config", "eva_config", "loftq_config", "lora_ga_config"],
];
const PLAIN_VALUES = new Map<string, unknown[]>([
  ["peft_type", ["LORA"]],
  ["task_type", ["CAUSAL_LM"]],
  ["bias", ["none"]],
  // The other ways, such as PiSSA and OLoRA, rewrite the frozen weights.
  ["init_lora_weights", [true, "gaussian", "eva", "orthogonal", "mica", "nora"]],
]);
/** Every other field, those of later versions included, must be off. */
const isOff = (value: unknown) => ["null", "false", "{}", "[]"].includes(JSON.stringify(value));

export const MERGE_ADAPTER =
  "If PEFT can merge the adapter (`merge_and_unload()`), save the merged model and set `model` to it, without `from`.";

/**
 * The targets are left out: the tensors name them plainly, where `target_modules` may hold paths or a pattern.
 * `experts` says whether the policy can adapt a mixture of experts.
 */
export async function readAdapterConfig(dir: string, { experts = false } = {}): Promise<Omit<Lora, "targets">> {
  const path = join(dir, ADAPTER_CONFIG);
  const remedy = "Name a folder that holds a checkpoint or a plain LoRA adapter in PEFT's format.";
  const { r, lora_alpha, ...fields } = await readJson(path, peftSchema, remedy);
  const own = experts ? expertsSchema.safeParse(fields).data : undefined;
  for (const [name, value] of Object.entries(fields)) {
    if (isOff(value) || INERT_FIELDS.includes(name) || PLAIN_VALUES.get(name)?.includes(value) || (own && name in own))
      continue;
    const problem = `${path} has ${name} = ${JSON.stringify(value).slice(0, 100)}, and this policy loads only plain LoRA.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} ${MERGE_ADAPTER}`);
  }
  return { rank: r, alpha: lora_alpha, experts: own };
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
    exclude_modules: lora.excluded,
    lora_dropout: 0,
    bias: "none",
    ...lora.experts,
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
  // Other programs stop only at the tokens listed here, and a base model's list lacks its template's end of turn.
  const generation = join(dir, "generation_config.json");
  const settings = existsSync(generation) ? await readJson(generation, z.looseObject({}), "Correct the model's.") : {};
  await writeJson(generation, { ...settings, eos_token_id: (await loadTokenizer(source.dir)).endTokens });
}

/** The image processor's settings in a model's or a checkpoint's folder. transformers 5 nests them in the processor's. */
export async function readImageProcessor(dir: string): Promise<Record<string, unknown> | undefined> {
  const schema = z.looseObject({ image_processor: z.looseObject({}).optional() });
  const read = async (file: string) =>
    existsSync(join(dir, file)) ? readJson(join(dir, file), schema, "Download or save it again.") : undefined;
  return (await read("processor_config.json"))?.image_processor ?? read("preprocessor_config.json");
}

const progressSchema = z.object({ version: z.int().min(0), optimizerSteps: z.int().min(0) });
type Progress = z.output<typeof progressSchema>;

export function writeProgress(dir: string, progress: Progress): Promise<void> {
  return writeJson(join(dir, PROGRESS), { formatVersion: FORMAT_VERSION, ...progress });
}

export function readProgress(dir: string): Promise<Progress> {
  const remedy = "Name a folder that the policy saved. To start from a bare adapter, use `from`.";
  return readVersioned(join(dir, PROGRESS), FORMAT_VERSION, progressSchema, remedy);
}

/** The version is read first, since a later format may not fit `schema`. */
export async function readVersioned<T>(path: string, version: number, schema: z.ZodType<T>, remedy: string) {
  const { formatVersion } = await readJson(path, z.object({ formatVersion: z.int() }), remedy);
  if (formatVersion === version) return readJson(path, schema, remedy);
  const problem = `${path} has format ${formatVersion}, and this release reads ${version}.`;
  throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
}

// Reads a model's config.json. A setting that is not known might change what the model computes, so it is refused.
import { AglError } from "@agl/types";
import { gemma3 } from "./gemma.js";
import { lfm2 } from "./lfm2.js";
import { llama, qwen2, qwen3, smollm3 } from "./llama.js";
import type { Architecture, Family } from "./model.js";
import { SMOLVLM, smolVlm } from "./smolvlm.js";

/** By `model_type`. */
const FAMILIES = new Map<string, Family>(Object.entries({ llama, qwen2, qwen3, smollm3, gemma3_text: gemma3, lfm2 }));

/** These concern loading, training from scratch, generation or a model's history, and never its logits. */
const HARMLESS = new Set(
  `model_type architectures auto_map dtype torch_dtype use_cache initializer_range attention_dropout pretraining_tp
  transformers.js_config is_llama_config name_or_path id2label label2id num_labels problem_type finetuning_task prefix
  task_specific_params tokenizer_class return_dict output_hidden_states output_attentions output_scores torchscript
  use_bfloat16 tf_legacy_loss chunk_size_feed_forward gradient_checkpointing attn_implementation is_decoder
  max_length min_length do_sample early_stopping num_beams num_beam_groups diversity_penalty temperature top_k top_p
  typical_p repetition_penalty length_penalty no_repeat_ngram_size encoder_no_repeat_ngram_size bad_words_ids
  num_return_sequences return_dict_in_generate remove_invalid_values exponential_decay_length_penalty suppress_tokens
  begin_suppress_tokens`.split(/\s+/),
);
const isHarmless = (key: string) => HARMLESS.has(key) || /^_|^unsloth_|_version$|_token_id$/.test(key);

/** Settings of other kinds of model, which transformers can write for any. Each is known only at this value. */
const NEUTRAL: Record<string, unknown> = {
  is_causal: true,
  is_encoder_decoder: false,
  add_cross_attention: false,
  tie_encoder_decoder: false,
  pruned_heads: {},
};

export function architectureOf(model: string, json: Record<string, unknown>): Architecture {
  if (json.model_type === SMOLVLM) return smolVlm(json, (text) => architectureOf(model, text));
  const family = FAMILIES.get(String(json.model_type));
  if (!family) {
    const problem = `${model} has the architecture "${json.model_type}", which onnxPolicy() cannot train.`;
    const remedy = `Choose a model whose model_type is one of ${[...FAMILIES.keys(), SMOLVLM].join(", ")}, or use torchPolicy().`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} ${remedy}`);
  }
  const isNeutral = (key: string) => json[key] === null || JSON.stringify(json[key]) === JSON.stringify(NEUTRAL[key]);
  const unknown = Object.keys(json).filter((key) => !(key in family.in.shape || isHarmless(key) || isNeutral(key)));
  const { data, error } = family.safeParse(json);
  if (data && unknown.length === 0) return data;
  const keys = new Set([...unknown, ...(error?.issues.map(({ path }) => String(path[0])) ?? [])]);
  const settings = [...keys].map((key) => `${key} = ${JSON.stringify(json[key])}`).join(", ");
  const problem = `The config.json of ${model} has ${settings}, which onnxPolicy() does not support.`;
  const remedy = "Choose an unquantised model with its family's usual settings, or use torchPolicy().";
  throw new AglError("AGL_UNSUPPORTED", `${problem} ${remedy}`);
}

/** The size of a weight in the model's files, as far as its config says. */
export const storedBytes = (config: Record<string, unknown>) => (storedType(config).endsWith("float16") ? 2 : 4);

export const storedType = ({ dtype, torch_dtype }: Record<string, unknown>) => String(dtype ?? torch_dtype);

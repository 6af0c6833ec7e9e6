// SmolVLM's text model: another family's, under other names. Its vision tower is in @agl/vision-smolvlm.
import type { Architecture } from "./model.js";

/** Its `model_type`. */
export const SMOLVLM = "idefics3";

type Config = Record<string, unknown>;

export function smolVlm(config: Config, textModel: (config: Config) => Architecture): Architecture {
  // Its makers' training code left these behind, and transformers reads none of them.
  const { neftune_noise_alpha, perceiver_config, pixel_shuffle_factor, qk_layer_norms, use_resampler, ...text } =
    Object(config.text_config);
  return {
    ...textModel(text),
    tied: config.tie_word_embeddings === true,
    names: {
      embedding: "model.text_model.embed_tokens.weight",
      norm: "model.text_model.norm.weight",
      output: "lm_head.weight",
      layer: (index) => `model.text_model.layers.${index}.`,
    },
    vision: ["model.vision_model.", "model.connector."],
  };
}

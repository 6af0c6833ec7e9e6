import { python, run, scratch } from "./programs.js";
import { MODEL } from "./workloads.js";

const SHAPE = {
  vocab_size: 151_936,
  hidden_size: 1536,
  intermediate_size: 8960,
  num_hidden_layers: 28,
  num_attention_heads: 12,
  num_key_value_heads: 2,
};

const WRITE = `
import json, sys, torch, transformers as hf
config = hf.Qwen2Config(**json.load(sys.stdin), tie_word_embeddings=True)
hf.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(sys.argv[1], max_shard_size="2GB")
hf.AutoTokenizer.from_pretrained("${MODEL}").save_pretrained(sys.argv[1])
`;

/** A folder of 3 GB with random weights in the shape of Qwen2.5-1.5B. */
export const largeModel = () => scratch("large-model", async (dir) => run(await python(), ["-c", WRITE, dir], SHAPE));

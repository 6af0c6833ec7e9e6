"""Records what transformers and PEFT compute, for the engine's tests to match.

    python record.py                       writes what fixtures/ lacks: a tiny random-weight model for each family
    python record.py MODEL FOLDER          records a model with a random adapter, which goes to FOLDER/adapter
    python record.py MODEL FOLDER ADAPTER  records a model with that adapter
"""

import json
import os
import sys
from pathlib import Path

import peft
import torch
import transformers as hf
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

VOCABULARY = 259
TINY = dict(
    vocab_size=VOCABULARY,
    hidden_size=32,
    intermediate_size=48,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=2,
    max_position_embeddings=2048,
    bos_token_id=None,
    eos_token_id=258,
)
THREE = TINY | dict(num_hidden_layers=3)
WINDOWS = ["sliding_attention", "full_attention", "sliding_attention"]
LLAMA3_ROPE = dict(
    rope_type="llama3",
    rope_theta=500.0,
    factor=8.0,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
    original_max_position_embeddings=64,
)
EVERY = dict(r=4, lora_alpha=4, target_modules="all-linear")
# Between them, the families cover each number format, shards, tied and separate heads, and LoRA's settings.
FAMILIES = {
    "smollm2": (hf.LlamaConfig(**TINY, tie_word_embeddings=True), torch.bfloat16, "1GB", EVERY),
    "llama3": (
        hf.LlamaConfig(**TINY, rope_parameters=LLAMA3_ROPE, attention_bias=True, mlp_bias=True),
        torch.float32,
        "1GB",
        dict(r=2, lora_alpha=5, target_modules=["q_proj", "v_proj", "up_proj"]),
    ),
    "qwen2": (hf.Qwen2Config(**TINY), torch.float16, "40KB", EVERY),
    "qwen3": (hf.Qwen3Config(**TINY, head_dim=16, tie_word_embeddings=True), torch.bfloat16, "1GB", EVERY),
    "smollm3": (hf.SmolLM3Config(**TINY, no_rope_layers=[1, 0], pad_token_id=None), torch.bfloat16, "1GB", EVERY),
    # The window's edge falls on the rows' shared prompt, on their branches, and on neither for the shortest row.
    "gemma3": (
        hf.Gemma3TextConfig(**THREE, head_dim=16, query_pre_attn_scalar=12, sliding_window=6, layer_types=WINDOWS),
        torch.bfloat16,
        "1GB",
        EVERY,
    ),
    "lfm2": (hf.Lfm2Config(**THREE, block_multiple_of=12, full_attn_idxs=[1]), torch.bfloat16, "1GB", EVERY),
}


def write_tokenizer(folder):
    """A token for each byte, and three for the chat template."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    bytewise.add_special_tokens(["<|pad|>", "<|im_start|>", "<|im_end|>"])
    template = (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=bytewise, eos_token="<|im_end|>", chat_template=template)
    tokenizer.save_pretrained(folder)


def write_model(folder, config, dtype, shard_size):
    model = hf.AutoModelForCausalLM.from_config(config)
    # The usual initial values, with norms of 1 and biases of 0, would hide mistakes.
    for name, weight in model.named_parameters():
        torch.nn.init.normal_(weight, mean=float("norm" in name), std=0.2)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard_size)


def with_random_adapter(model, folder, lora, spread):
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", **lora))
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=spread)
    model.save_pretrained(folder)
    (folder / "README.md").unlink()
    return model


def make_rows():
    """Rows that share prefixes, with a mask, a temperature, and each token's weight in the loss."""
    tokens = lambda count: torch.randint(VOCABULARY, (count,)).tolist()
    weights = lambda count: (torch.randint(-8, 9, (count,)) / 8).tolist()
    prompt, start = tokens(40), tokens(3)
    rows = [
        dict(prompt=prompt, response=start + tokens(5)),
        dict(prompt=prompt, response=start + tokens(4), mask=[1, 1, 0, 0, 1, 1, 0]),
        dict(prompt=prompt[:9] + tokens(4), response=tokens(6), temperature=0.7),
        dict(prompt=tokens(1), response=tokens(2)),
    ]
    return [{**row, "dLogprobs": weights(len(row["response"])), "dEntropy": weights(len(row["response"]))} for row in rows]


def record(model, folder):
    rows = make_rows()
    for row in rows:
        logits = model(torch.tensor([row["prompt"] + row["response"]])).logits[0, len(row["prompt"]) - 1 : -1]
        every = torch.log_softmax(logits / row.get("temperature", 1), -1)
        mask = torch.tensor(row.get("mask", 1))
        logprobs = mask * every[range(len(every)), row["response"]]
        entropy = mask * -(every.exp() * every).sum(-1)
        (logprobs @ torch.tensor(row["dLogprobs"]) + entropy @ torch.tensor(row["dEntropy"])).backward()
        row.update(logprobs=logprobs.tolist(), entropy=entropy.tolist())
    logits = model(torch.tensor([rows[0]["prompt"]])).logits[0, -1]
    versions = {module.__name__: module.__version__ for module in (torch, hf, peft)}
    expected = dict(versions=versions, rows=rows, nextLogprobs=logits.log_softmax(-1)[:VOCABULARY].tolist())
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    trained = [(name, weight) for name, weight in model.named_parameters() if weight.requires_grad]
    save_file({name.replace(".default", ""): weight.grad for name, weight in trained}, folder / "gradients.safetensors")


def load(model):
    return hf.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)


def main(model=None, folder=None, adapter=None):
    torch.manual_seed(0)
    if adapter:
        return record(peft.PeftModel.from_pretrained(load(model), adapter, is_trainable=True), Path(folder))
    if model:
        return record(with_random_adapter(load(model), Path(folder, "adapter"), EVERY, 0.01), Path(folder))
    # PEFT writes down the model's path, so it is a relative one.
    os.chdir(Path(__file__).parent)
    fixtures = Path("fixtures")
    if not fixtures.exists():
        write_tokenizer(fixtures / "tokenizer")
    for name, (config, dtype, shard_size, lora) in FAMILIES.items():
        folder = fixtures / name
        if folder.exists():
            continue
        write_model(folder / "model", config, dtype, shard_size)
        record(with_random_adapter(load(folder / "model"), folder / "adapter", lora, 0.2), folder)


main(*sys.argv[1:])

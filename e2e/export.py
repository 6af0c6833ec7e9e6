"""The Python side of export.interop.test.ts. It prints the log-probs of some tokens, and the ids of a chat."""

import json
import sys

import torch
from peft import AutoPeftModelForCausalLM, LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

base, adapter, merged, peft_out = sys.argv[1:]
given = json.load(sys.stdin)
tokens = torch.tensor([given["tokens"]])


def logprobs(model):
    return model(tokens).logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])[:, 0]


def load(path):
    return AutoModelForCausalLM.from_pretrained(path, dtype=torch.float32)


def train_with_peft():
    torch.manual_seed(0)
    model = get_peft_model(load(base), LoraConfig(r=4, lora_alpha=16, task_type="CAUSAL_LM"))
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=1e-3)
    for _ in range(3):
        (-logprobs(model).mean()).backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(peft_out)
    return model


models = {
    "base": load(base),
    "adapter": AutoPeftModelForCausalLM.from_pretrained(adapter, dtype=torch.float32),
    "merged": AutoModelForCausalLM.from_pretrained(merged),
    "peft": train_with_peft(),
}
with torch.no_grad():
    scores = {name: logprobs(model).tolist() for name, model in models.items()}
chat = given["chat"]
prompt = AutoTokenizer.from_pretrained(merged).apply_chat_template(
    chat["messages"], tools=chat["tools"], response_schema=chat["responseSchema"], add_generation_prompt=True
)["input_ids"]
print(json.dumps({**scores, "prompt": prompt}))

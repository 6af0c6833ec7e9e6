"""PEFT's side of peft.interop.test.ts. Reads a list of jobs as JSON, and prints a list of their results."""

import json
import sys

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model


def load(model):
    return transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)


def create(out, model_type, **config):
    """Saves a model of random weights."""
    transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(model_type, **config)
    ).save_pretrained(out)


def adapt(out, model, **config):
    """Saves an adapter that has moved from where it started, as training would move it."""
    adapted = get_peft_model(load(model), LoraConfig(**{"r": 4, "task_type": "CAUSAL_LM", **config}))
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    adapted.save_pretrained(out)


@torch.no_grad()
def score(model, tokens, adapter=None):
    """The log-prob of each token after the first."""
    loaded = PeftModel.from_pretrained(load(model), adapter) if adapter else load(model)
    rows = loaded(torch.tensor([tokens])).logits[0].log_softmax(-1)
    return [rows[i, token].item() for i, token in enumerate(tokens[1:])]


torch.manual_seed(0)
JOBS = {"create": create, "adapt": adapt, "score": score}
print(json.dumps([JOBS[name](**arguments) for name, arguments in json.load(sys.stdin)]))

"""Tells a language model from its tower: all else that a model that sees holds. The tower is never trained."""

import re
from typing import Any

import torch
from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

from channel import Refusal
from shards import open_tensors

PEFT_PREFIX = "base_model.model."
# What rounding to bfloat16 may do to a weight.
ROUNDING = 2**-7


class Tower:
    """A model that reads only text has an empty one."""

    def __init__(self, model: Any) -> None:
        sees = type(model) is MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING.get(type(model.config), None)
        decoder = model.get_decoder().base_model if sees else model
        self.decoder: str = next(path for path, module in model.named_modules() if module is decoder)
        language = {*decoder.parameters(), *model.get_output_embeddings().parameters()}
        self.weights = {name: weight.data for name, weight in model.named_parameters() if weight not in language}
        depth = self.decoder.count(".") + 1
        modules = {re.escape(".".join(name.split(".")[:depth])) for name in self.weights}
        # For PEFT's `exclude_modules`, such as (model\.connector|model\.vision_model)\b.*
        self.pattern = rf"({'|'.join(sorted(modules))})\b.*" if modules else None

    def holds(self, name: str) -> bool:
        return bool(self.pattern and re.fullmatch(self.pattern, name.removeprefix(PEFT_PREFIX)))

    def rename(self, stored: str) -> str:
        """A file that was trained with the language model alone, as AutoModelForCausalLM loads it, names it `model`."""
        name = stored.removeprefix(PEFT_PREFIX)
        if not self.pattern or not name.startswith("model.") or name.startswith(f"{self.decoder}."):
            return stored
        return stored.removesuffix(name) + self.decoder + name.removeprefix("model")

    def check_unchanged(self, path: str) -> None:
        """What a file holds of the tower is not read, so it must make no difference."""
        file = open_tensors(path)
        for name in filter(self.holds, file.keys()):
            stored, own = file.get_tensor(name), self.weights.get(name)
            if own is None:
                is_same = ".lora_B." not in name or not stored.any()
            else:
                is_same = stored.shape == own.shape and torch.allclose(stored.float(), own.float(), rtol=ROUNDING)
            if not is_same:
                problem = f"{path} changes the vision tower ({name}), which torchPolicy() keeps frozen."
                remedy = "Set `model` to a whole model with that change, without `from`. PEFT can merge an adapter."
                raise Refusal("AGL_UNSUPPORTED", f"{problem} {remedy}")

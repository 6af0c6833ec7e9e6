"""Builds the model, whole or sharded over the ranks."""

import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from torch import nn
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import CPUOffloadPolicy, MixedPrecisionPolicy, OffloadPolicy, fully_shard
from torch.distributed.tensor import DTensor
from torch.utils.checkpoint import checkpoint
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING as CAUSAL_MODELS
from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING as SEEING_MODELS
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText
from transformers.modeling_layers import GradientCheckpointingLayer

from channel import Refusal
from shards import open_tensors
from tower import Tower


@dataclass(frozen=True)
class Settings:
    dir: str
    lora: dict[str, Any] | None
    start: str | None  # A file of trainable weights to start from.
    has_processor: bool  # For images.
    image_size: int | None
    trained_size: dict[str, int] | None  # The processor's `size` in the checkpoint that it starts from.
    seed: int
    device_type: str
    precision: str
    gradient_checkpointing: bool
    offload: bool
    cache_tokens: int  # 0 when vLLM does the sampling.

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bfloat16" else torch.float32

    @property
    def device(self) -> torch.device:
        return (
            torch.device("cuda", int(os.environ["LOCAL_RANK"])) if self.device_type == "cuda" else torch.device("cpu")
        )


def build(settings: Settings) -> Any:
    """On the host, and in eval mode for good: dropout would make the learner disagree with the sampler."""
    model = load(settings)
    tower = Tower(model)
    for name in tower.weights:
        model.get_parameter(name).requires_grad_(False)
    return (with_lora(model, tower, settings, **settings.lora) if settings.lora else model).eval()


def load(settings: Settings) -> Any:
    # As stored, so that no rank ever holds all of a large model in 32 bits.
    dtype = torch.float32 if settings.dtype == torch.float32 else "auto"

    def read(kind: Any) -> tuple[Any, set[str]]:
        model, log = kind.from_pretrained(settings.dir, dtype=dtype, trust_remote_code=False, output_loading_info=True)
        return model, log["missing_keys"]

    try:
        config = AutoConfig.from_pretrained(settings.dir, trust_remote_code=False)
        sees = type(config) in SEEING_MODELS and not config.is_encoder_decoder
        model, missing = read(AutoModelForImageTextToText if sees else AutoModelForCausalLM)
        # A model that was tuned on text may have kept its config and lost its tower.
        if sees and missing and type(config) in CAUSAL_MODELS:
            model, missing = read(AutoModelForCausalLM)
    except ValueError as error:
        problem = f"transformers cannot load {settings.dir} as a causal language model ({str(error).splitlines()[0]})."
        raise Refusal("AGL_UNSUPPORTED", f"{problem} Choose a model that needs no code of its own.") from error
    if missing:
        problem = f"{settings.dir} has no {min(missing)}."
        raise Refusal("AGL_INVALID_INPUT", f"{problem} Check that the weights and config.json belong to one model.")
    return model


def with_lora(
    model: Any,
    tower: Tower,
    settings: Settings,
    rank: int,
    alpha: float,
    targets: list[str] | None = None,
    experts: dict[str, Any] | None = None,
) -> Any:
    modules = {name.rpartition(".")[2] for name, _ in model.named_modules() if not tower.holds(name)}
    if unknown := [target for target in targets or [] if target not in modules]:
        problem = f"`lora.targets` has {unknown[0]}, and the language model has no module of that name."
        raise Refusal("AGL_INVALID_OPTION", f"{problem} Leave it unset for every linear layer.")
    stored = targets_of(open_tensors(settings.start).keys()) if settings.start else []
    # The tensors do not tell which of the experts' matrices they adapt. Unless the config does, it is all of them.
    where = experts or {"target_modules": stored if stored and "experts" not in stored else "all-linear"}
    if targets:
        where = where | {"target_modules": targets}
    torch.manual_seed(settings.seed)  # Every rank must start from the same weights.
    try:
        return get_peft_model(model, LoraConfig(r=rank, lora_alpha=alpha, exclude_modules=tower.pattern, **where))
    except ValueError as error:
        problem = f"PEFT cannot put LoRA on {where['target_modules']} in this model ({str(error).splitlines()[0]})."
        remedy = "Name linear layers in `lora.targets`, and in `from` only an adapter of this model."
        raise Refusal("AGL_INVALID_OPTION", f"{problem} {remedy}") from error


def unwrapped(model: Any) -> Any:
    """The model as transformers knows it, with any adapter still in it."""
    return model.get_base_model() if isinstance(model, PeftModel) else model


def experts_of(model: Any) -> dict[str, Any] | None:
    """What PEFT made of the targets, if they reach the stacked matrices of a mixture of experts."""
    config = model.peft_config["default"]
    if not config.target_parameters:
        return None
    return {
        "target_modules": sorted(config.target_modules or []),
        "target_parameters": sorted(config.target_parameters),
        "rank_pattern": config.rank_pattern,
        "alpha_pattern": config.alpha_pattern,
    }


def targets_of(weight_names: list[str]) -> list[str]:
    return sorted({name.partition(".lora_")[0].rpartition(".")[2] for name in weight_names if ".lora_" in name})


def shard(model: Any, settings: Settings, mesh: DeviceMesh) -> Any:
    """Trainable weights and their gradients stay in 32 bits, and are narrowed only to compute."""
    precision = MixedPrecisionPolicy(param_dtype=settings.dtype, reduce_dtype=torch.float32, cast_forward_inputs=False)
    offload = CPUOffloadPolicy(pin_memory=settings.device_type == "cuda") if settings.offload else OffloadPolicy()
    blocks: list[nn.Module] = [module for module in model.modules() if isinstance(module, GradientCheckpointingLayer)]
    for module in [*reversed(blocks), model]:
        for weight in module.parameters():
            if not isinstance(weight, DTensor):
                weight.data = weight.data.to(torch.float32 if weight.requires_grad else settings.dtype)
        fully_shard(module, mesh=mesh, mp_policy=precision, offload_policy=offload, reshard_after_forward=True)
    if settings.gradient_checkpointing:
        # The switch in transformers works only in training mode.
        for block in blocks:
            block.forward = partial(checkpoint, block.forward, use_reentrant=False)
    return model

"""The sharded model and its optimizer. Each public method is a call that the trainer makes on every rank."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from peft import set_peft_model_state_dict
from torch import Tensor
from torch.distributed.device_mesh import init_device_mesh
from torch.optim.adamw import adamw
from transformers.core_model_loading import revert_weight_conversion

from choices import Step
from model import Settings, build, experts_of, shard, targets_of, unwrapped
from scoring import Chunk, Row, chunks_of, decode, encode, retrace, score
from shards import Layout, Shards, on_first_rank, write_tensors
from tower import Tower
from vision import Files, Vision

MOMENTS = (".exp_avg", ".exp_avg_sq")


class Learner:
    def __init__(self, settings: Settings, vision: Vision) -> None:
        self.settings, self.vision = settings, vision
        on_gpu = settings.device_type == "cuda"
        if on_gpu:
            torch.cuda.set_device(settings.device)
        # The trainer decides when a rank has taken too long.
        dist.init_process_group("cuda:nccl,cpu:gloo" if on_gpu else "gloo", timeout=timedelta(days=1))
        model = build(settings)
        self.tower = Tower(unwrapped(model))
        self.model = shard(model, settings, init_device_mesh(settings.device_type, (dist.get_world_size(),)))
        self.layout = Layout(self.model, settings.device)
        if settings.start:
            self._assign(self._read_weights(settings.start))

        # The model holds one set of weights at a time, and the others wait on the host.
        self.active = "learner"
        self.parked: dict[str, Shards] = {}
        self.scores: Tensor | None = None
        self.restart()

    def restart(self) -> None:
        """Makes the learner's weights the initial ones, and gives them a fresh optimizer."""
        self._activate("learner")
        self.parked["initial"] = self._snapshot()
        self.moments = [self.layout.zeros() for _ in MOMENTS]
        self.steps = 0
        self.gradient: Shards = {}

    def describe(self) -> dict[str, Any]:
        config = self.model.config.get_text_config()
        return {
            "vocabulary": config.vocab_size,
            "maxPositions": getattr(config, "max_position_embeddings", None),
            "targets": targets_of(list(self.layout.parameters)),
            "experts": experts_of(self.model) if self.settings.lora else None,
            "excluded": self.tower.pattern,
            **self.vision.describe(self.model),
        }

    @torch.no_grad()
    def score(self, rows: list[Row], images: Files, weights: str) -> str:
        self._activate(weights)
        return encode(score(self._chunks(rows, images), False))

    @torch.no_grad()
    def retrace(self, rows: list[Row], images: Files, top_p: float, top_k: int, top_logprobs: int) -> list[Step]:
        self._activate("published")
        return retrace(self._chunks(rows, images), top_p, top_k, top_logprobs)

    def forward(self, rows: list[Row], images: Files, entropy: bool) -> str:
        self._activate("learner")
        self.scores = score(self._chunks(rows, images), entropy)
        return encode(self.scores)

    def backward(self, derivatives: str | None) -> None:
        """Follows `forward`. With no derivatives, the pass is given up."""
        scores, self.scores = self.scores, None
        if scores is None or derivatives is None:
            self.model.reset_iter_state()
        else:
            # FSDP averages gradients over the ranks, and a policy sums them.
            scores.backward(decode(derivatives).to(scores).view_as(scores) * dist.get_world_size())

    @torch.no_grad()
    def settle(self, keep: bool) -> None:
        for name, weight in self.layout.parameters.items():
            added: Any = weight.grad
            if keep and added is not None:
                self.gradient[name] = added.to_local().add_(self.gradient.get(name, 0))
            weight.grad = None

    @torch.no_grad()
    def optim_step(self, learning_rate: float, weight_decay: float, max_norm: float | None) -> str:
        """Returns the norm before clipping. A gradient that is not finite is dropped."""
        self._activate("learner")
        weights = self.layout.weights()
        gradient = [self.gradient.pop(n) if n in self.gradient else torch.zeros_like(w) for n, w in weights.items()]
        squares = torch.stack([rows.square().sum() for rows in gradient]).double().sum().cpu()
        dist.all_reduce(squares)
        norm = math.sqrt(squares.item())
        if math.isfinite(norm):
            if max_norm is not None and norm > max_norm:
                for rows in gradient:
                    rows.mul_(max_norm / norm)
            means, square_means = (list(moment.values()) for moment in self.moments)
            counts = [torch.tensor(float(self.steps)) for _ in gradient]
            rates: dict[str, Any] = {"lr": learning_rate, "weight_decay": weight_decay, "beta1": 0.9, "beta2": 0.999}
            state = means, square_means, list[Tensor](), counts
            adamw(list(weights.values()), gradient, *state, **rates, eps=1e-8, amsgrad=False, maximize=False)
            self.steps += 1
        return encode(torch.tensor([norm]))

    def count_steps(self) -> int:
        return self.steps

    def published(self) -> Iterator[tuple[str, Tensor]]:
        """Marks the learner's weights as the published ones, and gathers them if the result is read."""
        self._activate("learner")
        self.parked["published"] = self._snapshot()
        return self.layout.gather(self.layout.weights())

    def write_weights(self, path: str) -> None:
        self._activate("learner")
        tensors = on_first_rank(self.layout.gather(self.layout.weights()))
        if dist.get_rank() == 0:
            write_tensors(path, tensors | self._untrained())

    def write_moments(self, path: str) -> None:
        tensors: dict[str, Tensor] = {}
        for moment, suffix in zip(self.moments, MOMENTS, strict=True):
            tensors |= on_first_rank(self.layout.gather(moment, suffix))
        if dist.get_rank() == 0:
            write_tensors(path, tensors)

    def write_model(self, path: str, precision: str) -> None:
        """All weights, with any adapter folded in, and named as in the model's own files, which other programs read."""
        self._activate("learner")
        settings = replace(self.settings, precision=precision)
        tensors = on_first_rank(self.layout.gather(self.layout.weights()), settings.dtype)
        if dist.get_rank() > 0:
            return
        model = self.model
        if settings.lora:
            set_peft_model_state_dict(adapted := build(settings), tensors)
            model = adapted.merge_and_unload()
            tensors = dict(model.named_parameters())
        write_tensors(path, revert_weight_conversion(model, self.tower.weights | tensors | buffers_of(model)))

    def load(self, weights: str, moments: str, steps: int) -> None:
        # Both files are read before anything changes.
        loaded = self._read_weights(weights)
        self.moments, self.steps, self.gradient = self._read_shards(moments, MOMENTS), steps, {}
        self._activate("learner")
        self._assign(loaded)

    def _chunks(self, rows: list[Row], images: Files) -> list[Chunk]:
        return chunks_of(self.model, self.vision, rows, images, self.settings.device)

    def _untrained(self) -> dict[str, Tensor]:
        """What makes a file of full weights a whole model."""
        return {} if self.settings.lora else self.tower.weights | buffers_of(self.model)

    def _read_weights(self, path: str) -> Shards:
        self.tower.check_unchanged(path)
        return self._read_shards(path)[0]

    def _read_shards(self, path: str, suffixes: tuple[str, ...] = ("",)) -> list[Shards]:
        untrained = self._untrained()

        def rename(stored: str) -> str | None:
            return None if stored in untrained or self.tower.holds(stored) else self.tower.rename(stored)

        return self.layout.read(path, rename, suffixes)

    def _snapshot(self) -> Shards:
        return {name: rows.to("cpu", copy=True) for name, rows in self.layout.weights().items()}

    @torch.no_grad()
    def _assign(self, shards: Shards) -> None:
        for name, rows in self.layout.weights().items():
            rows.copy_(shards[name])

    def _activate(self, weights: str) -> None:
        if weights == self.active:
            return
        if self.active == "learner":
            self.parked["learner"] = self._snapshot()
        self._assign(self.parked.pop(weights) if weights == "learner" else self.parked[weights])
        self.active = weights


def buffers_of(model: Any) -> dict[str, Tensor]:
    """What a model's files hold besides its weights."""
    stored = model.state_dict()
    return {name: buffer.cpu() for name, buffer in model.named_buffers() if name in stored}

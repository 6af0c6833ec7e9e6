"""Samples from this rank's own whole copy of the published weights, so ranks never wait for each other here."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from choices import Step, logprobs_among, nucleus, step_of
from model import Settings, build, unwrapped
from shards import stored_name
from vision import Files, Vision

# Requests that were sent together start together.
GATHER_SECONDS = 0.02


@dataclass(eq=False)
class Job:
    id: int
    tokens: list[int]  # The prompt, and the reply so far.
    images: Files
    most_tokens: int
    end_tokens: list[int]
    temperature: float
    top_p: float
    top_k: int
    top_logprobs: int
    allowed: str | None  # What its grammar allows next. The trainer follows the grammar.
    draws: random.Random
    is_waiting: bool = False  # For the next `allowed`.


class Sampler:
    """Decodes one batch at a time, a token at each step. The trainer looks for stop strings, and cancels."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.model = build(settings).requires_grad_(False) if settings.cache_tokens else None
        self.vision = Vision(settings, unwrapped(self.model))
        self.jobs: dict[int, Job] = {}
        self.batch: list[Job] = []
        self.cache: Any = None
        self.mask = torch.empty(0)
        self.positions = torch.empty(0)  # [..., rows, 1], of the last tokens read. Images may add an axis in front.
        if self.model is not None:
            # Not `model.to(dtype)`, which would also round the rotary frequencies.
            for weight in self.model.parameters():
                weight.data = weight.data.to(settings.dtype)
            self.model.to(settings.device)

    def serve(self, weights: Iterable[tuple[str, Tensor]]) -> None:
        """The trainer lets every request finish first."""
        if self.model is not None:
            own = {stored_name(name): weight for name, weight in self.model.named_parameters()}
            for name, weight in weights:
                own[name].copy_(weight)

    def sample(self, seed: int, **job: Any) -> None:
        self.jobs[job["id"]] = Job(**job, draws=random.Random(str(seed)))

    def allow(self, id: int, allowed: str) -> None:
        if job := self.jobs.get(id):
            job.allowed, job.is_waiting = allowed, False

    def cancel(self, id: int) -> None:
        self.jobs.pop(id, None)
        if not self.jobs:
            self.batch, self.cache = [], None

    def patience(self) -> float | None:
        """How long to wait for another call before the next step."""
        if not self.jobs or any(job.is_waiting for job in self.jobs.values()):
            return None
        return 0 if self.batch else GATHER_SECONDS

    @torch.no_grad()
    def step(self) -> list[tuple[int, Step]]:
        """A token for each job in the batch."""
        fitting = self._fitting()
        admitted = set(fitting)
        staying = [i for i, job in enumerate(self.batch) if job in admitted]
        # A cache cannot take new rows. Starting afresh only when the batch would double bounds what is read again.
        logits = self._start(fitting) if len(fitting) >= 2 * len(staying) else self._continue(staying)

        temperatures = torch.tensor([job.temperature or 1.0 for job in self.batch], device=logits.device)
        every = logprobs_among(logits, temperatures, [job.allowed for job in self.batch])
        sampled = []
        for job, logprobs in zip(self.batch, every, strict=True):
            token, kept = choose(logprobs, job)
            sampled.append((job.id, step_of(token, logprobs, kept, job.top_logprobs)))
            job.tokens.append(token)
            job.is_waiting = job.allowed is not None
            if token in job.end_tokens or len(job.tokens) >= job.most_tokens:
                self.cancel(job.id)
        return sampled

    def _fitting(self) -> list[Job]:
        """The oldest jobs whose padded tokens fit the cache, and at least one."""
        jobs: list[Job] = []
        longest = 0
        for job in self.jobs.values():
            longest = max(longest, len(job.tokens))
            if jobs and longest * (len(jobs) + 1) > self.settings.cache_tokens:
                break
            jobs.append(job)
        return jobs

    def _start(self, jobs: list[Job]) -> Tensor:
        """Reads each distinct sequence once, and gives its copies their rows of the cache afterwards."""
        distinct: dict[tuple[int, ...], int] = {}
        rows = [distinct.setdefault(tuple(job.tokens), len(distinct)) for job in jobs]
        padded = pad_sequence([torch.tensor(tokens) for tokens in distinct], True, -1, padding_side="left")
        padded = padded.to(self.settings.device)
        self.cache, self.mask = None, (padded >= 0).long()
        images = {id: file for job in jobs for id, file in job.images.items()}
        with self.vision.inputs(self.model, padded.clamp(min=0), self.mask, images) as inputs:
            logits = self._read(**{"position_ids": (self.mask.cumsum(1) - 1).clamp(min=0), **inputs})
        self._select(rows)
        self.batch = jobs
        return logits[rows]

    def _continue(self, rows: list[int]) -> Tensor:
        if len(rows) < len(self.batch):
            self._select(rows)
            self.batch = [self.batch[i] for i in rows]
        self.mask = torch.nn.functional.pad(self.mask, (0, 1), value=1)
        tokens = torch.tensor([job.tokens[-1:] for job in self.batch], device=self.settings.device)
        return self._read(input_ids=tokens, position_ids=self.positions + 1)

    def _select(self, rows: list[int]) -> None:
        self.cache.reorder_cache(torch.tensor(rows))
        self.mask, self.positions = self.mask[rows], self.positions[..., rows, :]

    def _read(self, **inputs: Any) -> Tensor:
        assert self.model is not None
        output = self.model(**inputs, attention_mask=self.mask, cache=self.cache, use_cache=True, logits_to_keep=1)
        self.cache, self.positions = output.cache, inputs["position_ids"][..., -1:]
        logits: Tensor = output.logits[:, -1]
        return logits


def choose(logprobs: Tensor, job: Job) -> tuple[int, Tensor | None]:
    """Inverts the distribution at the job's own draw, so a seed gives one reply whatever else is in the batch."""
    if job.temperature == 0:
        return int(logprobs.argmax()), None
    if job.top_p == 1 and job.top_k == 0:
        return invert(logprobs.exp(), job.draws.random()), None
    kept = nucleus(logprobs, job.top_p, job.top_k)
    return invert(logprobs.exp() * kept, job.draws.random()), kept


def invert(weights: Tensor, draw: float) -> int:
    totals = weights.cumsum(0, dtype=torch.float64)
    return int(torch.searchsorted(totals, draw * totals[-1], right=True).clamp(max=len(totals) - 1))

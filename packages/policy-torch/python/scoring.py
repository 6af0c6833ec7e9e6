"""The log-probs and entropies of chosen tokens. Numbers travel as base64 of 32-bit floats, since JSON has no NaN."""

import base64
from typing import Any, NamedTuple, TypedDict

import numpy
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from choices import Step, logprobs_among, nucleus, step_of
from vision import Files, Vision

# Tokens whose logits are widened to 32 bits at once.
CHUNK_TOKENS = 256


class Row(TypedDict):
    tokens: list[int]
    scored: list[int]  # Indices into `tokens`, none of them 0.
    allowed: list[str | None]  # For each of those.
    temperature: float


class Chunk(NamedTuple):
    logits: Tensor
    temperatures: Tensor
    allowed: list[str | None]
    targets: Tensor


def score(chunks: list[Chunk], entropy: bool) -> Tensor:
    """[1 or 2, scored tokens]: the log-probs, and then the entropies if they are wanted."""
    return torch.cat([checkpoint(score_chunk, *chunk, entropy, use_reentrant=False) for chunk in chunks], dim=1)


def retrace(chunks: list[Chunk], top_p: float, top_k: int, count: int) -> list[Step]:
    """What a sampler would have said of each scored token. One that rounding put just outside the nucleus joins it."""
    steps = []
    for chunk in chunks:
        for logprobs, token in zip(logprobs_among(*chunk[:3]), chunk.targets.tolist(), strict=True):
            kept = None
            if top_p < 1 or top_k > 0:
                kept = nucleus(logprobs, top_p, top_k)
                kept[token] = True
            steps.append(step_of(token, logprobs, kept, count))
    return steps


def chunks_of(model: Any, vision: Vision, rows: list[Row], images: Files, device: torch.device) -> list[Chunk]:
    # Attention is causal, so padding on the right needs no mask.
    tokens = pad_sequence([torch.tensor(row["tokens"]) for row in rows], batch_first=True).to(device)
    places = [(i, at) for i, row in enumerate(rows) for at in row["scored"]]
    row_of, position = torch.tensor(places, dtype=torch.long, device=device).reshape(-1, 2).T
    temperatures = torch.tensor([row["temperature"] for row in rows], dtype=torch.float32, device=device)[row_of]

    # Only the states that predict a scored token reach the output layer. The model's own capping or scaling follows.
    head = model.get_output_embeddings()
    with (
        vision.inputs(model, tokens, torch.ones_like(tokens), images) as inputs,
        head.register_forward_pre_hook(lambda _, states: states[0][row_of, position - 1][None]),
    ):
        logits = model(**inputs, use_cache=False).logits[0]
    allowed = [packed for row in rows for packed in row["allowed"]]
    targets = tokens[row_of, position]
    parts = zip(*(part.split(CHUNK_TOKENS) for part in (logits, temperatures, targets)), strict=True)
    return [Chunk(z, t, allowed[i * CHUNK_TOKENS :][:CHUNK_TOKENS], y) for i, (z, t, y) in enumerate(parts)]


def score_chunk(
    logits: Tensor, temperatures: Tensor, allowed: list[str | None], targets: Tensor, entropy: bool
) -> Tensor:
    every = logprobs_among(logits, temperatures, allowed)
    chosen = every.gather(1, targets[:, None])[:, 0]
    return torch.stack([chosen, -(every.exp() * every).sum(-1)] if entropy else [chosen])


def encode(values: Tensor) -> str:
    return base64.b64encode(values.detach().cpu().numpy().tobytes()).decode()


def decode(text: str) -> Tensor:
    return torch.tensor(numpy.frombuffer(base64.b64decode(text), dtype=numpy.float32))

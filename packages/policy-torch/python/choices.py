"""The tokens that a reply may choose from. A set of them is a bit for each id, lowest first, deflated, in base64."""

import base64
import math
import zlib
from functools import lru_cache
from typing import TypedDict

import numpy
import torch
from torch import Tensor

RAW_DEFLATE = -15
# Finite, since an entropy multiplies it by a probability of 0.
FORBIDDEN = -1e30


class Step(TypedDict):
    """One token of a reply."""

    token: int
    logprob: float | None  # None stands for NaN.
    kept: str | None  # What top-p and top-k left.
    likeliest: list[tuple[int, float]]


def pack(members: Tensor) -> str:
    bits = numpy.packbits(members.cpu().numpy(), bitorder="little").tobytes()
    deflater = zlib.compressobj(wbits=RAW_DEFLATE)
    return base64.b64encode(deflater.compress(bits) + deflater.flush()).decode()


@lru_cache(maxsize=256)
def unpack(packed: str | None, vocabulary: int, device: torch.device) -> Tensor:
    if packed is None:
        return torch.ones(vocabulary, dtype=torch.bool, device=device)
    bits = numpy.frombuffer(zlib.decompress(base64.b64decode(packed), RAW_DEFLATE), dtype=numpy.uint8)
    return torch.from_numpy(numpy.unpackbits(bits, count=vocabulary, bitorder="little")).bool().to(device)


def logprobs_among(logits: Tensor, temperatures: Tensor, allowed: list[str | None]) -> Tensor:
    """[positions, vocabulary]: log softmax(logits / temperature) over each position's own set."""
    scaled = logits.float() / temperatures[:, None]
    if any(allowed):
        members = torch.stack([unpack(packed, logits.shape[1], logits.device) for packed in allowed])
        scaled = scaled.masked_fill(~members, FORBIDDEN)
    return torch.log_softmax(scaled, dim=-1)


def nucleus(logprobs: Tensor, top_p: float, top_k: int) -> Tensor:
    """Marks the `top_k` likeliest tokens, cut to the fewest that hold `top_p` of their mass."""
    likeliest, tokens = logprobs.exp().topk(min(top_k or len(logprobs), len(logprobs)))
    before = likeliest.cumsum(0) - likeliest
    needed = (likeliest > 0) & ((before < top_p * likeliest.sum()) | (top_p == 1))
    return torch.zeros_like(logprobs, dtype=torch.bool).scatter(0, tokens, needed)


def step_of(token: int, logprobs: Tensor, kept: Tensor | None, count: int) -> Step:
    """With `kept`, those tokens share all the probability."""
    if kept is not None:
        logprobs = torch.log_softmax(logprobs.masked_fill(~kept, FORBIDDEN), dim=-1)
    logprob = logprobs[token].item()
    values, tokens = logprobs.topk(min(count, len(logprobs)))
    return {
        "token": token,
        "logprob": logprob if math.isfinite(logprob) else None,
        "kept": None if kept is None else pack(kept),
        "likeliest": [pair for pair in zip(tokens.tolist(), values.tolist(), strict=True) if pair[1] > FORBIDDEN / 2],
    }

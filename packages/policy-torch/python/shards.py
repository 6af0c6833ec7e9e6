"""Tensors that are split among the ranks as FSDP splits the trainable weights: by rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
import torch.distributed as dist
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.distributed.tensor import DTensor

from channel import Refusal

# This rank's rows of one tensor for each trainable weight, by the weight's name in a checkpoint.
Shards = dict[str, Tensor]


def stored_name(name: str) -> str:
    """PEFT's files leave out the adapter's name."""
    return name.replace(".default.", ".")


class Layout:
    def __init__(self, model: Any, device: torch.device) -> None:
        self.device = device
        self.parameters: dict[str, DTensor] = {
            stored_name(name): weight for name, weight in model.named_parameters() if weight.requires_grad
        }

    @torch.no_grad()
    def weights(self) -> Shards:
        """The model's own memory. Ask each time, since FSDP may move it."""
        return {name: weight.to_local() for name, weight in self.parameters.items()}

    def zeros(self) -> Shards:
        return {name: torch.zeros_like(rows) for name, rows in self.weights().items()}

    def gather(self, shards: Shards, suffix: str = "") -> Iterator[tuple[str, Tensor]]:
        """Each whole tensor in turn. Every rank must run this to its end."""
        for name, like in self.parameters.items():
            rows = shards[name].to(self.device)
            split = DTensor.from_local(rows, like.device_mesh, like.placements, shape=like.shape, stride=like.stride())
            yield name + suffix, split.full_tensor()

    def read(self, path: str, rename: Callable[[str], str | None], suffixes: Iterable[str] = ("",)) -> list[Shards]:
        """One set of shards for each suffix. The file must hold exactly those, and what `rename` gives no name."""
        file = open_tensors(path)
        slices = {name: file.get_slice(stored) for stored in set(file.keys()) if (name := rename(stored))}
        found = {name: tensor.get_shape() for name, tensor in slices.items()}
        expected = {name + suffix: list(like.shape) for name, like in self.parameters.items() for suffix in suffixes}
        for name in sorted(expected | found):
            if found.get(name) != expected.get(name):
                problem = (
                    f"In {path}, {name} is {found.get(name, 'absent')} but should be {expected.get(name, 'absent')}."
                )
                causes = (
                    "Either it was trained on another model or with another `lora`, or it adapts more or less than "
                    "the same modules of every layer. PEFT may be able to merge such an adapter into a new `model`."
                )
                raise Refusal("AGL_INVALID_INPUT", f"{problem} {causes}")

        def own_rows(name: str, like: Tensor) -> Tensor:
            most = -(-expected[name][0] // dist.get_world_size())
            first = dist.get_rank() * most
            return slices[name][first : first + len(like)].to(like, copy=True) if len(like) else like.clone()

        return [{name: own_rows(name + suffix, like) for name, like in self.weights().items()} for suffix in suffixes]


def on_first_rank(tensors: Iterable[tuple[str, Tensor]], dtype: torch.dtype = torch.float32) -> dict[str, Tensor]:
    """Copies on the host. The other ranks take part in each gather, and keep nothing."""
    return {name: tensor.to("cpu", dtype, copy=True) for name, tensor in tensors if dist.get_rank() == 0}


def open_tensors(path: str) -> Any:
    try:
        return safe_open(path, "pt")
    except FileNotFoundError as error:
        remedy = "Name a checkpoint that was saved with the same `lora`, in a folder that every node sees."
        raise Refusal("AGL_NOT_FOUND", f"{path} does not exist. {remedy}") from error
    except (OSError, SafetensorError) as error:
        problem = f"{path} is cut short or is not a safetensors file."
        raise Refusal("AGL_INVALID_INPUT", f"{problem} Delete it, then download or save it again.") from error


def write_tensors(path: str, tensors: dict[str, Tensor]) -> None:
    try:
        save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, path, {"format": "pt"})
    except (OSError, SafetensorError) as error:
        remedy = "Check the free space and the permissions there, and that every node sees the folder."
        raise Refusal("AGL_STORAGE", f"Cannot write {path} ({error}). {remedy}") from error

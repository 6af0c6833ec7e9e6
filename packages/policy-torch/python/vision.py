"""Images, through the model's own processor. Each position that one fills holds the image's id in place of a token."""

import base64
import inspect
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from channel import Refusal
from model import Settings

FIRST_IMAGE_ID = 2**52
# Of the tower's outputs, on the host.
CACHE_BYTES = 2**30
# Some models are told which positions are an image's, to give them rows and columns or let them attend both ways.
TYPE_INPUTS = ("mm_token_type_ids", "token_type_ids")

# Each image's file in base64, by its id in decimal.
Files = dict[str, str]


@dataclass
class Encoded:
    """What the frozen tower made of an image."""

    positions: int
    # For the language model's input, and then for any of its layers that take more. Each has a tensor for each tile.
    features: list[list[Tensor]]
    kind: Any  # The class of the tower's output.
    is_stacked: bool  # Whether the model takes tiles as one tensor, or as a list.
    grid: Tensor | None  # Frames, rows and columns, if positions have such axes.

    @property
    def nbytes(self) -> int:
        return sum(tile.nbytes for tiles in self.features for tile in tiles)


class Vision:
    """Runs the tower of the sampler's whole model, for the learner too. Ranks see different images, and so could not
    gather a sharded tower in step. With vLLM there is no such model, and the trainer sends no images."""

    def __init__(self, settings: Settings, model: Any) -> None:
        self.device = settings.device
        self.model = model
        self.processor = load_processor(settings) if settings.has_processor else None
        self.cache: dict[int, Encoded] = {}  # In order of last use.
        self.types: list[str] = []

    def describe(self, model: Any) -> dict[str, Any]:
        """How a prompt shows an image, and the files from which another program would prepare images alike."""
        if self.processor is None:
            return {"image": None, "processorFiles": {}}
        files = {
            "processor_config.json": self.processor.to_json_string(),
            "preprocessor_config.json": self.processor.image_processor.to_json_string(),
        }
        mark, token = getattr(self.processor, "image_token", None), getattr(model.config, "image_token_id", None)
        sees = mark and token is not None and model._supports_mm_encoder_outputs()
        return {"image": {"mark": str(mark), "token": token} if sees else None, "processorFiles": files}

    def expand(self, file: str) -> str:
        """The text that the processor puts in place of the image's mark."""
        try:
            [[mark]] = self._process(file, return_text_replacement_offsets=True)["text_replacement_offsets"]
        except Exception as error:
            problem = f"The model's processor cannot take an image ({type(error).__name__}: {error})."
            raise Refusal(
                "AGL_INVALID_INPUT", f"{problem} Save it again, or crop it, and send the whole file."
            ) from error
        return str(mark["replacement"])

    @contextmanager
    def inputs(self, model: Any, tokens: Tensor, mask: Tensor, files: Files) -> Iterator[dict[str, Any]]:
        """The arguments with which `model` reads [rows, positions] of tokens, for as long as the context lasts."""
        is_image = tokens >= FIRST_IMAGE_ID
        ids = tokens[is_image].tolist()
        if not ids:
            yield {"input_ids": tokens}
            return
        images, at = [], 0
        while at < len(ids):
            images.append(self._encoded(ids[at], files))
            at += images[-1].positions

        # A model may sample the token that stands for images. It is hidden from the search for them, but embedded.
        token = self.model.config.image_token_id
        is_text = tokens == token
        input_ids = tokens.masked_fill(is_text, 0).masked_fill(is_image, token)
        types = dict.fromkeys(self.types, is_image.long())
        grids = [image.grid for image in images if image.grid is not None]
        layout = {"attention_mask": mask, "image_grid_thw": torch.cat(grids) if grids else None, **types}
        positions = self.model._prepare_position_ids_for_generation(input_ids, layout)
        outputs = {"image": self._join(images)}
        with model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: ids[0].masked_fill(is_text, token)):
            yield {"input_ids": input_ids, "position_ids": positions, "mm_encoder_outputs": outputs, **types}

    def _join(self, images: list[Encoded]) -> Any:
        """What the tower would have given for all of them at once."""
        layers = zip(*(image.features for image in images), strict=True)
        first, *deeper = ([tile.to(self.device) for tiles in layer for tile in tiles] for layer in layers)
        pooled = torch.stack(first) if images[0].is_stacked else first
        return images[0].kind(pooler_output=pooled, **{"deepstack_features": deeper} if deeper else {})

    def _encoded(self, id: int, files: Files) -> Encoded:
        self.cache[id] = image = self.cache.pop(id, None) or self._encode(files[str(id)])
        while sum(kept.nbytes for kept in self.cache.values()) > CACHE_BYTES:
            del self.cache[next(iter(self.cache))]
        return image

    @torch.no_grad()
    def _encode(self, file: str) -> Encoded:
        inputs = self._process(file).to(self.device)
        self.types = [name for name in TYPE_INPUTS if name in inputs]
        tower = self.model.base_model.get_image_features
        taken = {name: inputs[name] for name in inspect.signature(tower).parameters if name in inputs}
        output = tower(**taken, return_dict=True)
        layers = [output.pooler_output, *(output.get("deepstack_features") or [])]
        return Encoded(
            positions=int((inputs["input_ids"] == self.model.config.image_token_id).sum()),
            features=[[tile.cpu() for tile in tiles] for tiles in layers],
            kind=type(output),
            is_stacked=isinstance(output.pooler_output, Tensor),
            grid=inputs.get("image_grid_thw"),
        )

    def _process(self, file: str, **options: Any) -> Any:
        assert self.processor is not None
        return self.processor(
            text=[self.processor.image_token], images=[[decode(file)]], return_tensors="pt", **options
        )


def decode(file: str) -> Any:
    """Upright, and on white. Most processors drop transparency, which would turn black ink's background black."""
    from PIL import Image, ImageOps  # Only a model that sees needs it installed.

    image = ImageOps.exif_transpose(Image.open(io.BytesIO(base64.b64decode(file)))).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def load_processor(settings: Settings) -> Any:
    from transformers import AutoConfig, AutoProcessor  # The second is slow to import.

    folder, image_size = settings.dir, settings.image_size
    try:
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    except (ImportError, OSError, ValueError) as error:
        problem = f"transformers cannot load the processor of {folder} ({str(error).strip().splitlines()[0]})."
        remedy = "Install what it lacks." if isinstance(error, ImportError) else "Check its preprocessor_config.json."
        raise Refusal("AGL_UNSUPPORTED", f"{problem} {remedy}") from error
    images, trained = processor.image_processor, (settings.trained_size or {}).get("longest_edge")
    if not image_size and trained and trained != images.size["longest_edge"]:
        image_size = trained if hasattr(images, "max_image_size") else math.isqrt(trained)
    if image_size:
        resize(processor, AutoConfig.from_pretrained(folder), image_size)
    return processor


def resize(processor: Any, config: Any, size: int) -> None:
    """Says `imageSize` in the processor's own settings, which an export then carries."""
    images = processor.image_processor
    if hasattr(config, "scale_factor") and hasattr(images, "max_image_size"):
        # SmolVLM's kind cuts an image into tiles. As in the embedded engine, a small image has a small tile.
        tile, side = (
            min(size, images.max_image_size["longest_edge"]),
            config.vision_config.patch_size * config.scale_factor,
        )
        if tile % side:
            problem = f"This model cannot read images of {size} pixels."
            raise Refusal("AGL_INVALID_OPTION", f"{problem} Set `imageSize` to a multiple of {side}.")
        changes = {"size": {"longest_edge": size}, "max_image_size": {"longest_edge": tile}}
        processor.image_seq_len = (tile // side) ** 2
    elif "image_grid_thw" in images.model_input_names:
        # Qwen's kind keeps an image's shape, and these "edges" bound its area.
        changes = {"size": {"shortest_edge": min(size**2, images.size["shortest_edge"]), "longest_edge": size**2}}
    else:
        problem = f"torchPolicy() cannot set the size of images for {type(processor).__name__}."
        raise Refusal("AGL_INVALID_OPTION", f"{problem} Leave `imageSize` unset.")
    processor.image_processor = images.from_dict(images.to_dict() | changes)

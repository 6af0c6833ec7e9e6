"""What a node has. The trainer compares the reports of all nodes before it launches a worker on any."""

from __future__ import annotations

import os
import platform
import socket
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

# PyTorch's wheels bring their own copies of these.
CUDA_LIBRARIES = ("libcublas", "libcudart", "libcudnn", "libcusparse", "libnccl", "libnvJitLink")


def report(packages: list[str], paths: list[str]) -> dict[str, Any]:
    return {
        "host": platform.node(),
        "python": platform.python_version(),
        "packages": {name: version_of(name) for name in packages},
        "unseen": [path for path in paths if not Path(path).exists()],
        "shadows": shadowing_folders(),
        "port": free_port(),
        **probe_torch(),
    }


def version_of(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def shadowing_folders() -> list[str]:
    """The folders on LD_LIBRARY_PATH whose CUDA libraries would be loaded in place of PyTorch's own."""
    folders = [Path(entry) for entry in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if entry]
    return [
        str(folder)
        for folder in folders
        if "site-packages" not in folder.parts and any(any(folder.glob(f"{name}.so*")) for name in CUDA_LIBRARIES)
    ]


def probe_torch() -> dict[str, Any]:
    """Opens no CUDA context, since this process stays, and would hold on to its memory."""
    try:
        import torch

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        if gpus > 0:
            torch.backends.cudnn.version()  # Raises if the library that was loaded is not the one PyTorch needs.
        # A driver that is too old is only a warning to PyTorch.
        return {"gpus": gpus, "cuda": torch.version.cuda, "cudaWarning": " ".join(str(w.message) for w in caught)}
    except Exception as error:
        return {"gpus": 0, "broken": f"{type(error).__name__}: {error}"}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("", 0))
        return int(probe.getsockname()[1])

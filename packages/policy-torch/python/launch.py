"""The one process that the trainer starts on each node. It reports on the node, and then becomes torchrun."""

from __future__ import annotations

import json
import os
import socket
import sys
from pathlib import Path
from typing import Any

from channel import Channel
from check import report


def main() -> None:
    # On stdin, the token stays out of the list of processes, and nothing needs quoting for ssh.
    order = json.loads(sys.stdin.readline())
    channel = Channel(order["trainer"], order["name"])
    checked = report(**channel.inbox.get()["arguments"])
    channel.send({"result": {**checked, "address": channel.socket.getsockname()[0]}})
    torchrun(json.dumps(order["trainer"]), **channel.inbox.get()["arguments"])


def torchrun(trainer: str, node: int, nodes: int, processes: int, address: str, port: int) -> None:
    import torch
    from torch.distributed import run

    os.environ.update(AGL_TRAINER=trainer, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    # Left to torchrun, each of several processes would get one thread.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // processes)))
    if nodes == 1 and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    flags = {
        "nnodes": nodes,
        "node-rank": node,
        "nproc-per-node": processes,
        "master-addr": address,
        "master-port": port,
        "log-dir": os.devnull,
    }
    _store = open_store(address, port) if node == 0 else None  # It serves for as long as it is held.
    run.main([*(f"--{name}={value}" for name, value in flags.items()), str(Path(__file__).with_name("worker.py"))])


def open_store(address: str, port: int) -> object:
    """Where the ranks meet. It takes no password, and torchrun, which shares this one, would use every interface."""
    import torch

    dist: Any = torch.distributed  # Its annotations leave out TCPStore.
    listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    return dist.TCPStore(address, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach())


if __name__ == "__main__":
    main()

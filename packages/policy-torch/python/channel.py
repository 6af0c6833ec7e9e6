"""A process's line to the trainer: one JSON value a line, over TCP. The process ends when the line does."""

from __future__ import annotations

import json
import os
import queue
import socket
import threading
from typing import Any


class Refusal(Exception):
    """A call that changed nothing, after which the worker goes on. The trainer raises it as an AglError."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Channel:
    def __init__(self, trainer: dict[str, Any], name: str) -> None:
        self.socket = socket.create_connection((trainer["host"], trainer["port"]), timeout=30)
        self.socket.settimeout(None)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A trainer whose machine has gone closes nothing, so it is probed after a minute of silence.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if hasattr(socket, "TCP_KEEPIDLE"):
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
        self.inbox: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.send({"token": trainer["token"], "name": name})
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: dict[str, Any]) -> None:
        self.socket.sendall(json.dumps(message, allow_nan=False).encode() + b"\n")

    def receive(self, timeout: float | None = None) -> dict[str, Any] | None:
        try:
            return self.inbox.get(timeout=timeout)
        except queue.Empty:
            return None

    def _listen(self) -> None:
        try:
            for line in self.socket.makefile("rb"):
                self.inbox.put(json.loads(line))
        finally:
            # The main thread may be stuck in a collective, so it is not asked.
            os._exit(0)

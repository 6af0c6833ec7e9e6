"""One rank. The trainer sends every rank the same calls in the same order, so their collectives line up."""

import ctypes
import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from typing import Any

from channel import Channel, Refusal

PR_SET_PDEATHSIG = 1


def serve(channel: Channel) -> None:
    # These take seconds to import, and the line to the trainer is what ends this process if the run stops meanwhile.
    from learner import Learner
    from model import Settings
    from sampler import Sampler

    settings = Settings(**channel.inbox.get()["arguments"])
    sampler = Sampler(settings)
    learner = Learner(settings, sampler.vision)
    sampler.serve(learner.published())
    channel.send({"result": learner.describe()})

    while True:
        call = channel.receive(sampler.patience())
        if call is None:
            channel.send({"tokens": sampler.step()})
        elif call["method"] in ("sample", "allow", "cancel"):
            getattr(sampler, call["method"])(**call["arguments"])
        elif call["method"] == "publish":
            sampler.serve(learner.published())
            channel.send({"result": None})
        else:
            channel.send(answer(sampler.vision if call["method"] == "expand" else learner, **call))


def answer(target: object, method: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"result": getattr(target, method)(**arguments)}
    except Refusal as refusal:
        return refused(refusal)


def refused(refusal: Refusal) -> dict[str, Any]:
    return {"refusal": {"code": refusal.code, "message": str(refusal)}}


def die_with_parent() -> None:
    """torchrun gives each rank a session of its own, and a rank that has frozen cannot end itself."""
    worker, parent = os.getpid(), os.getppid()
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    elif sys.platform != "win32" and os.fork() == 0:
        # No other kernel does this for us, so a child keeps watch. On Windows, the trainer ends the whole tree.
        try:
            while os.getppid() == worker:
                os.kill(parent, 0)  # Only asks whether it is there.
                time.sleep(0.2)
        except ProcessLookupError:
            os.kill(worker, signal.SIGKILL)
        finally:
            os._exit(0)


def main() -> None:
    faulthandler.enable()
    die_with_parent()
    channel = Channel(json.loads(os.environ.pop("AGL_TRAINER")), f"worker {os.environ['RANK']}")
    try:
        serve(channel)
    except Refusal as refusal:
        channel.send(refused(refusal))
    except Exception as error:
        traceback.print_exc()
        channel.send({"crash": f"{type(error).__name__}: {error}"})
    # The trainer ends every rank at once. Leaving first would make the others fail, and hide the cause.
    while True:
        channel.receive()


if __name__ == "__main__":
    main()

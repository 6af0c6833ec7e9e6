"""Logs each line of JSON on stdin to Weights & Biases, until stdin closes."""

import json
import sys

import wandb

project, name, run_id = sys.argv[1:]
with wandb.init(project=project, name=name, id=run_id, resume="allow") as run:
    # A resumed run repeats steps, which wandb's own counter would refuse.
    run.define_metric("*", step_metric="step")
    for line in sys.stdin:
        run.log(json.loads(line))

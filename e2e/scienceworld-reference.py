"""Plays the episodes on stdin through ScienceWorld's own wrapper, and prints what it saw."""

import json
import sys

from scienceworld import ScienceWorldEnv

env = ScienceWorldEnv()
played = []
for episode in json.load(sys.stdin):
    env.load(episode["name"], episode["variation"], ",".join(episode["simplifications"]))
    look, info = env.reset()
    steps = [{"text": f"{env.get_task_description()}\n\n{look}", "score": info["score"]}]
    for action in episode["actions"]:
        text, reward, done, info = env.step(action)
        steps.append({"text": text, "score": info["score"], "reward": reward, "done": done})
    played.append({"steps": steps, "valid": sorted(info["valid"])})
json.dump(played, sys.stdout)

"""Rewrites a date in ISO form. AGL runs this once for each rollout."""

import json
import os
import sys

from openai import OpenAI

task = json.load(sys.stdin)

client = OpenAI()  # AGL sets OPENAI_BASE_URL and OPENAI_API_KEY.
reply = client.chat.completions.create(
    model=os.environ["OPENAI_MODEL"],
    messages=[
        {"role": "system", "content": "Write the date as YYYY-MM-DD."},
        {"role": "user", "content": "25 March 1998"},
        {"role": "assistant", "content": "1998-03-25"},
        {"role": "user", "content": task["text"]},
    ],
    max_tokens=12,
)
date = (reply.choices[0].message.content or "").strip()

print(json.dumps({"reward": date == task["date"], "output": date}))

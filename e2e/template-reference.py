"""Saves SmolLM2's tokenizer under each chat template, and prints the ids that transformers gives each chat."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from transformers import AutoTokenizer

TEMPLATES = Path(find_spec("trl").origin).parent / "chat_templates"


def parse_arguments(messages):
    """Templates take a call's arguments as an object, and OpenAI's API as text."""
    for message in messages:
        message["content"] = message["content"] or ""
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return messages


def encode(tokenizer, chat, thinking):
    options = {} if thinking is None else {"enable_thinking": thinking}
    messages = parse_arguments(chat["messages"])
    return tokenizer.apply_chat_template(
        messages, tools=chat.get("tools"), add_generation_prompt=True, return_dict=False, **options
    )


def run(model):
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    if "template" in model:
        tokenizer.chat_template = (TEMPLATES / model["template"]).read_text(encoding="utf-8")
    tokenizer.add_tokens(model.get("special", []), special_tokens=True)
    tokenizer.add_tokens(model.get("added", []))
    tokenizer.eos_token = model.get("end", tokenizer.eos_token)
    tokenizer.save_pretrained(model["dir"])
    return {name: encode(tokenizer, chat, model.get("thinking")) for name, chat in model["chats"].items()}


json.dump([run(model) for model in json.load(sys.stdin)], sys.stdout)

"""What transformers makes of chat templates and replies. The templates are those of the installed TRL, and SmolLM3's."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from huggingface_hub import hf_hub_download
from transformers.utils.chat_parsing import parse_response
from transformers.utils.chat_template_utils import render_jinja_template

TRL = Path(find_spec("trl").origin).parent


def templates():
    paths = {path.stem: path for path in sorted((TRL / "chat_templates").glob("*.jinja"))}
    paths["smollm3"] = Path(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "chat_template.jinja"))
    return {name: path.read_text(encoding="utf-8") for name, path in paths.items()}


def response_templates():
    from trl import chat_template_utils

    found = vars(chat_template_utils).items()
    return {name.removesuffix("_template"): spec for name, spec in found if isinstance(spec, dict) and "fields" in spec}


def render(template, chat):
    """None if the template refuses the chat. Templates take a call's arguments as an object, not as text."""
    messages = json.loads(json.dumps(chat["messages"]))
    for message in messages:
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    continued = chat.get("continueFinalMessage", False)
    settings = {"enable_thinking": chat.get("thinking"), "response_schema": chat.get("responseSchema")}
    try:
        [text], _ = render_jinja_template(
            [messages],
            tools=chat.get("tools"),
            chat_template=template,
            add_generation_prompt=not continued,
            continue_final_message=continued,
            bos_token="<bos>",
            eos_token="<eos>",
            **{name: value for name, value in settings.items() if value is not None},
        )
    except Exception:
        return None
    return text


def answer(request):
    if "render" in request:
        return [[render(job["template"], chat) for chat in job["chats"]] for job in request["render"]]
    if "parse" in request:
        return [
            parse_response(job["reply"], job["spec"], prefix=job["prompt"], tools=job["tools"])
            for job in request["parse"]
        ]
    return {"templates": templates(), "responseTemplates": response_templates()}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)

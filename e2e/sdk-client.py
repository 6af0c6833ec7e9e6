"""Plays one scenario with Python's openai package, and prints its result as JSON."""

import json
import sys

from openai import OpenAI, pydantic_function_tool
from pydantic import BaseModel

api, scenario, streamed, question = json.loads(sys.argv[1])
client = OpenAI()  # From OPENAI_BASE_URL and OPENAI_API_KEY, as a command agent's is.
asked = [{"role": "user", "content": question}]


class Terms(BaseModel):
    a: int
    b: int


class Total(BaseModel):
    total: int


tools = [pydantic_function_tool(Terms, name="add", description="Adds two numbers.")]


def add(terms):
    return str(terms.a + terms.b)


def chat(messages, **rest):
    if not streamed:
        return client.chat.completions.parse(model="any", messages=messages, **rest).choices[0].message
    with client.chat.completions.stream(model="any", messages=messages, **rest) as stream:
        return stream.get_final_completion().choices[0].message


def chat_tools():
    reply = chat(asked, tools=tools)
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": add(call.function.parsed_arguments)}
        for call in reply.tool_calls
    ]
    return chat([*asked, reply, *results], tools=tools).content


def respond(items, **rest):
    if not streamed:
        return client.responses.parse(model="any", input=items, **rest)
    with client.responses.stream(model="any", input=items, **rest) as stream:
        return stream.get_final_response()


def respond_tools():
    output = respond(asked, tools=tools).output
    results = [
        {"type": "function_call_output", "call_id": item.call_id, "output": add(item.parsed_arguments)}
        for item in output
        if item.type == "function_call"
    ]
    return respond([*asked, *output, *results], tools=tools).output_text


SCENARIOS = {
    "Chat completions": {
        "text": lambda: chat(asked).content,
        "tools": chat_tools,
        "schema": lambda: chat(asked, response_format=Total).parsed.model_dump(),
    },
    "Responses": {
        "text": lambda: respond(asked).output_text,
        "tools": respond_tools,
        "schema": lambda: respond(asked, text_format=Total).output_parsed.model_dump(),
    },
}
print(json.dumps(SCENARIOS[api][scenario]()))

"""Agent Lightning's own runner and tracer, on a store's URL, for a number of rollouts."""

import asyncio
import sys

import agentlightning as agl
from openai import OpenAI
from opentelemetry import trace


class Agent(agl.LitAgent):
    def rollout(self, task, resources, rollout):
        if task.get("fail"):
            raise ValueError("The agent broke.")
        with trace.get_tracer("agent").start_as_current_span("solve", attributes={"token_ids": [1, 2, 3]}):
            agl.emit_message(resources["prompt"].format(**task))
        if "main_llm" not in resources:
            return task["n"] / 4
        llm = resources["main_llm"].with_attempted_rollout(rollout)
        client = OpenAI(base_url=llm.endpoint, api_key=llm.api_key)
        messages = [{"role": "user", "content": "Say a digit."}]
        reply = client.chat.completions.create(model=llm.model, messages=messages, max_tokens=1)
        return float(ord((reply.choices[0].message.content or "~")[0]) < 64)


async def main(url, count):
    store = agl.LightningStoreClient(url)
    runner = agl.LitAgentRunner(agl.OtelTracer(), max_rollouts=count, poll_interval=0.02, interval_jitter=0.01)
    with runner.run_context(agent=Agent(), store=store):
        await runner.iter()
    await store.close()


asyncio.run(main(sys.argv[1], int(sys.argv[2])))

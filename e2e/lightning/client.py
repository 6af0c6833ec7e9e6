"""Calls every method of Agent Lightning's store client, and prints what each returned."""

import asyncio
import json
import re
import sys

import agentlightning as agl
from agentlightning.store import LightningStoreClient
from agentlightning.types import PaginatedResult
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from pydantic_core import to_jsonable_python

client = LightningStoreClient(sys.argv[1], retry_delays=())
transcript = []


def plain(value):
    if isinstance(value, PaginatedResult):
        return {"items": plain(value.items), "limit": value.limit, "offset": value.offset, "total": value.total}
    return to_jsonable_python(value)


async def call(method, *args, **options):
    result = await getattr(client, method)(*args, **options)
    transcript.append({"method": method, "options": repr(options), "result": plain(result)})
    return result


async def resources():
    await call("get_latest_resources")
    llm = agl.LLM(endpoint="http://127.0.0.1:1/v1", model="m", api_key="k", sampling_parameters={"temperature": 0.5})
    proxy = agl.ProxyLLM(endpoint="http://127.0.0.1:1/v1", model="m")
    prompt = agl.PromptTemplate(template="Solve {task} 🙂", engine="f-string")
    first = await call("add_resources", {"llm": llm, "prompt": prompt})
    await call("update_resources", "mine", {"main_llm": proxy})
    await call("update_resources", first.resources_id, {"prompt": prompt})
    await call("get_latest_resources")
    await call("get_resources_by_id", "mine")
    await call("get_resources_by_id", "unknown")
    await call("query_resources")
    await call("query_resources", resources_id_contains="ine")
    await call("query_resources", sort_by="version", sort_order="desc", limit=1, offset=1)


async def rollouts():
    await call("dequeue_rollout", "idler")
    retried = agl.RolloutConfig(max_attempts=2, retry_condition=["failed"], timeout_seconds=600)
    task = {"question": "é?", "nested": [1, 2.5, None, {"ok": True}]}
    first = (await call("enqueue_rollout", task, mode="train", config=retried, metadata={"n": 1})).rollout_id
    requests = [agl.EnqueueRolloutRequest(input=n, mode="val", resources_id="mine") for n in range(3)]
    ids = [first, *(rollout.rollout_id for rollout in await call("enqueue_many_rollouts", requests))]
    await call("get_rollout_by_id", first)
    await call("get_rollout_by_id", "unknown")
    await call("get_latest_attempt", first)

    await call("dequeue_rollout", "one")
    await call("update_attempt", first, "latest", status="failed", metadata={"why": "test"})
    await call("update_rollout", ids[1], status="cancelled")
    await call("update_rollout", ids[2], input="changed", mode=None, metadata=None, config=retried)
    claimed = await call("dequeue_many_rollouts", limit=5, worker_id="two")
    await call("update_attempt", first, claimed[-1].attempt.attempt_id, status="succeeded")
    await call("update_attempt", ids[2], "latest", status="running", worker_id="three", last_heartbeat_time=1.5)
    await call("start_attempt", ids[3], "four")
    await call("query_attempts", first)
    await call("query_attempts", ids[3], sort_order="desc", limit=1)
    await call("get_latest_attempt", ids[3])

    await call("wait_for_rollouts", rollout_ids=[*ids, "unknown"], timeout=0.05)
    waiting = asyncio.create_task(client.wait_for_rollouts(rollout_ids=[ids[2]]))
    await asyncio.sleep(0.2)
    await client.update_attempt(ids[2], "latest", status="succeeded")
    transcript.append({"method": "wait_for_rollouts", "result": plain(await waiting)})

    await call("query_rollouts", sort_by="start_time", limit=1)
    await call("query_rollouts", status_in=["cancelled", "preparing"], sort_by="status", sort_order="desc")
    await call("query_rollouts", status_in=[])
    await call("query_rollouts", rollout_id_contains=first, status_in=["cancelled"], filter_logic="or", sort_by="mode")
    await call("query_rollouts", rollout_id_in=[first, "unknown"])
    await call("query_rollouts", limit=2, offset=1)


async def spans():
    rollout = await call("start_rollout", None, mode="test", worker_id="five")
    ref = (rollout.rollout_id, rollout.attempt.attempt_id)
    numbers = [await call("get_next_span_sequence_id", *ref), *await call("get_many_span_sequence_ids", [ref, ref])]
    root, tool, reward = (
        agl.Span.from_attributes(
            rollout_id=ref[0],
            attempt_id=ref[1],
            sequence_id=number,
            trace_id="a" * 32,
            span_id=f"{name}-id",
            parent_id=None if name == "root" else "root-id",
            name=name,
            attributes={"ids": [1, 2], "text": name, "ok": True, "value": 0.5},
        )
        for number, name in zip(numbers, ["root", "tool", "reward"])
    )
    await call("add_span", tool)
    await call("add_span", tool)
    await call("add_many_spans", [reward, tool, root])

    otel = TracerProvider(resource=Resource({"service.name": "test"})).get_tracer("test")
    with otel.start_as_current_span("outer"), otel.start_as_current_span("inner", attributes={"n": 1}) as inner:
        inner.add_event("retry", {"tries": 2})
    await call("add_otel_span", *ref, inner)

    await call("get_rollout_by_id", ref[0])
    await call("query_spans", *ref)
    await call("query_spans", ref[0], "latest", sort_by="name", sort_order="desc", limit=2, offset=1)
    await call("query_spans", ref[0], parent_id="root-id", name_contains="oo")
    await call("query_spans", ref[0], name="inner", span_id_contains="reward", filter_logic="or")
    await call("query_spans", ref[0], trace_id="a" * 32, span_id="root-id")
    await call("query_spans", "unknown")


async def workers():
    await call("update_worker", "new", {"load": 0.5})
    await call("update_worker", "new")
    await call("get_worker_by_id", "one")
    await call("get_worker_by_id", "unknown")
    await call("query_workers", sort_by="worker_id")
    await call("query_workers", status_in=["idle"], worker_id_contains="e", sort_by="worker_id", sort_order="desc")


async def main():
    for part in (resources, rollouts, spans, workers):
        await part()
    statistics = await client.statistics()
    totals = {key: statistics[f"total_{key}"] for key in ("rollouts", "attempts", "spans", "resources", "workers")}
    transcript.append({"method": "statistics", "result": totals})
    transcript.append({"method": "capabilities", "result": client.capabilities})
    endpoint = client.otlp_traces_endpoint().removeprefix(sys.argv[1])
    transcript.append({"method": "otlp_traces_endpoint", "result": endpoint})
    await call("close")

    # Random ids and addresses become their order of appearance, so that two transcripts can be compared.
    seen = {}
    random_id = r"\b(r[os]-[0-9a-f]{12}|at-[0-9a-f]{8}|[0-9a-f]{16}|[0-9a-f]{32}|0x[0-9a-f]+)\b"
    text = re.sub(random_id, lambda match: seen.setdefault(match[0], f"id{len(seen)}"), json.dumps(transcript))
    methods = [name for name in dir(client) if not name.startswith("_") and hasattr(LightningStoreClient, name)]
    print(json.dumps({"transcript": json.loads(text), "methods": methods}))


asyncio.run(main())

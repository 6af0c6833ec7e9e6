import { setTimeout as sleep } from "node:timers/promises";
import { messagesAdapter } from "@agl/adapter-triplet";
import { Runner, Trainer } from "@agl/core";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import { emitMessage, emitReward } from "@agl/tracer-otel";
import { langchainHandler } from "@agl/tracer-otel/langchain";
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { trace } from "@opentelemetry/api";
import { expect, onTestFinished, test, vi } from "vitest";

for (const prefix of ["LANGSMITH", "LANGCHAIN"]) {
  for (const name of ["TRACING", "TRACING_V2"]) vi.stubEnv(`${prefix}_${name}`, undefined);
}

/** Runs each task once, and returns its result with the triplets that an algorithm would train on. */
async function collect(agent, train, config = {}) {
  const collected = [];
  const run = async (ctx) => {
    const results = await Promise.all(ctx.train.map((task) => ctx.launch(task).results));
    collected.push(...results.flat().map((result) => ({ ...result, triplets: ctx.adapter.adapt(result.spans) })));
  };
  await new Trainer({ algorithm: { name: "collect", learns: false, run }, ...config }).fit(agent, { train });
  return collected;
}

const names = (spans) => spans.map(({ name }) => name);

test("200 rollouts that are open at once each keep their own spans and emitted reward", async () => {
  const tasks = [...Array(200).keys()];
  const library = trace.getTracer("library");
  let started = 0;
  const agent = (task, { tracer }) =>
    tracer.span(`outer ${task}`, async () => {
      started++;
      while (started < tasks.length) await sleep(task % 17);
      library.startSpan(`inner ${task}`).end();
      emitReward(task);
    });
  const results = await collect(agent, tasks, { concurrency: 200 });
  expect(results.map(({ spans, reward }) => [names(spans), reward])).toEqual(
    tasks.map((task) => [[`inner ${task}`, "agentlightning.annotation", `outer ${task}`], task]),
  );
  expect(trace.getTracerProvider().getDelegateTracer("probe"), "the run left its provider registered").toBeUndefined();
});

test.each([
  { useResponsesApi: false, method: "invoke" },
  { useResponsesApi: false, method: "stream" },
  { useResponsesApi: true, method: "invoke" },
  { useResponsesApi: true, method: "stream" },
])("agentMatch picks a LangGraph node by its name alone (%j)", async ({ useResponsesApi, method }) => {
  const callbacks = [langchainHandler()];
  const agent = async (question, { llm: { baseURL, apiKey, model } }) => {
    const chat = new ChatOpenAI({ model, apiKey, configuration: { baseURL }, maxTokens: 4, useResponsesApi });
    // Not `streaming: true`, with which LangChain downloads a tokenizer to estimate usage.
    const node = (verb) => async () => {
      const reply = await chat[method](`${verb} ${question}`);
      if (method === "stream") await reply.pipeTo(new WritableStream());
      return { text: verb };
    };
    const graph = new StateGraph(Annotation.Root({ text: Annotation() }))
      .addSequence({ writer: node("Write"), critic: node("Check") })
      .addEdge(START, "writer");
    await graph.compile().invoke({ text: "" }, { callbacks });
    return 1;
  };
  const results = await collect(agent, ["a", "b"], { policy: bigramPolicy(), adapter: { agentMatch: "writer" } });
  for (const { rollout, spans, triplets } of results) {
    const asked = messagesAdapter()
      .adapt(spans)
      .map(({ messages }) => messages[0].content);
    expect(asked).toEqual([`Write ${rollout.input}`, `Check ${rollout.input}`]);
    expect(names(spans)).toEqual(expect.arrayContaining(["LangGraph", "writer", "critic"]));
    expect(triplets).toMatchObject([{ call: { agent: "writer", request: { messages: [{ content: asked[0] }] } } }]);
  }
});

test("runner.tracer is the agent's tracer, and traces from onTraceStart to onTraceEnd", async () => {
  const [store, stop] = [memoryStore(), new AbortController()];
  const mark =
    (name) =>
    ({ tracer }) =>
      tracer.span(name, async () => {});
  const hooks = Object.fromEntries(
    ["onRolloutStart", "onTraceStart", "onTraceEnd", "onRolloutEnd"].map((name) => [name, mark(name)]),
  );
  const agent = (_, { tracer }) => runner.tracer.span("agent", async () => tracer === runner.tracer);
  const runner = new Runner({ agent, store, hooks, logger: { ...console, info() {} } });
  const running = runner.run({ signal: stop.signal });
  const [{ id }] = await store.enqueue([{ input: "task" }]);
  await store.wait([id], { waitMs: 30_000 });
  stop.abort();
  await running;
  const spans = await store.listSpans(id);
  expect(names(spans)).toEqual(["onTraceStart", "agent", "onTraceEnd", "agentlightning.annotation"]);
  expect(spans.at(-1).attributes["agentlightning.reward.0.value"]).toBe(1);
  await Promise.all([runner.tracer.close(), store.close()]);
});

test("a store that refuses the tracer's spans costs a warning, and not the rollout or its reward", async () => {
  const [store, warn] = [memoryStore(), vi.fn()];
  onTestFinished(() => store.close());
  const append = store.appendSpans.bind(store);
  store.appendSpans = (spans) =>
    names(spans).includes("agentlightning.message") ? Promise.reject(new Error("No")) : append(spans);
  const results = await collect(() => emitMessage("lost") && 1, ["task"], {
    store,
    logger: { ...console, debug() {}, warn },
  });
  expect(results).toMatchObject([{ rollout: { status: "succeeded" }, reward: 1 }]);
  expect(warn.mock.calls).toEqual([[expect.stringContaining("1 span(s) were not stored: No.")]]);
});

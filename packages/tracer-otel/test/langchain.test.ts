import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "@langchain/core/tools";
import { FakeListChatModel, FakeRetriever } from "@langchain/core/utils/testing";
import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { afterAll, expect, test, vi } from "vitest";
import { z } from "zod";
import { otelTracer } from "../src/index.js";
import { langchainHandler } from "../src/langchain.js";

for (const prefix of ["LANGSMITH", "LANGCHAIN"]) {
  for (const name of ["TRACING", "TRACING_V2"]) vi.stubEnv(`${prefix}_${name}`, undefined);
}

const tracer = otelTracer();
const callbacks = [langchainHandler()];
afterAll(() => tracer.close());

async function record(work) {
  const spans = [];
  await tracer.run({ rolloutId: "r", attemptId: "a" }, async (batch) => spans.push(...batch), work);
  return spans;
}

/** Each span as the names from the root down to it. */
function paths(spans) {
  const path = (span) => {
    const parent = spans.find(({ spanId }) => spanId === span.parentId);
    return parent ? `${path(parent)} > ${span.name}` : span.name;
  };
  return spans.map(path).sort();
}

function graphOf(nodes, options = {}) {
  const graph = new StateGraph(Annotation.Root({ text: Annotation() })).addSequence(nodes);
  return graph.addEdge(START, Object.keys(nodes)[0]).compile(options);
}

const shout = tool(({ text }) => sleep(2, text.toUpperCase()), {
  name: "shout",
  schema: z.object({ text: z.string() }),
});
const graph = graphOf({
  plan: async ({ text }) => {
    await new FakeRetriever().invoke(text);
    return { text: (await new FakeListChatModel({ responses: [text] }).invoke(text)).content };
  },
  act: async (state) => ({ text: await shout.invoke(state) }),
});

test("a graph's nodes, and the models, tools and retrievers in them, appear as a tree of spans", async () => {
  const spans = await record(() => tracer.span("agent", () => graph.invoke({ text: "hi" }, { callbacks })));
  expect(paths(spans)).toEqual([
    "agent",
    "agent > LangGraph",
    "agent > LangGraph > act",
    "agent > LangGraph > act > execute_tool shout",
    "agent > LangGraph > plan",
    "agent > LangGraph > plan > chat",
    "agent > LangGraph > plan > retrieval FakeRetriever",
  ]);
  expect(Object.fromEntries(spans.map(({ name, attributes }) => [name, attributes]))).toMatchObject({
    plan: { "gen_ai.agent.name": "plan", "langgraph.step": 1 },
    act: { "gen_ai.agent.name": "act", "langgraph.step": 2 },
    chat: { "gen_ai.response.id": expect.any(String) },
    "execute_tool shout": { "gen_ai.tool.call.arguments": '{"text":"hi"}', "gen_ai.tool.call.result": "HI" },
  });
});

test("one handler keeps 50 concurrent rollouts apart", async () => {
  const texts = Array.from({ length: 50 }, (_, index) => `task ${index}`);
  const traces = await Promise.all(texts.map((text) => record(() => graph.invoke({ text }, { callbacks }))));
  const results = traces.map((spans) => spans.flatMap(({ attributes }) => attributes["gen_ai.tool.call.result"] ?? []));
  expect(results).toEqual(texts.map((text) => [text.toUpperCase()]));
  expect(traces.map(({ length }) => length)).toEqual(texts.map(() => 6));
});

test("a subgraph's nodes are named by their path", async () => {
  const spans = await record(() => graphOf({ writer: graph }).invoke({ text: "hi" }, { callbacks }));
  const agents = spans.flatMap(({ attributes }) => attributes["gen_ai.agent.name"] ?? []);
  expect(agents).toEqual(["writer/plan", "writer/act", "writer"]);
});

test("a node that throws is an error, and one that pauses is not", async () => {
  const statusOf = async (node) => {
    const config = { callbacks, configurable: { thread_id: "1" } };
    const run = () => graphOf({ node }, { checkpointer: new MemorySaver() }).invoke({ text: "" }, config);
    return (await record(() => run().catch(() => {}))).find(({ name }) => name === "node").status;
  };
  expect(await statusOf(() => Promise.reject(new Error("broken")))).toEqual({
    statusCode: "ERROR",
    description: "broken",
  });
  expect(await statusOf(() => interrupt("Go on?"))).toEqual({ statusCode: "OK" });
});

test("outside a rollout the graph runs as it would without the handler", async () => {
  const warn = vi.spyOn(console, "warn");
  expect(await graph.invoke({ text: "hi" }, { callbacks })).toEqual({ text: "HI" });
  expect(warn).not.toHaveBeenCalled();
});

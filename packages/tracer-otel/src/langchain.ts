import { isObject } from "@agl/types";
import { BaseCallbackHandler, type CallbackHandlerMethods } from "@langchain/core/callbacks/base";
import type { ChatGeneration } from "@langchain/core/outputs";
import { type Context, context, type Span, trace } from "@opentelemetry/api";
import { summarise } from "./attributes.js";
import { activeRecording } from "./recording.js";
import { endSpan, failSpan } from "./scope.js";

/**
 * A callback handler that records LangChain's runs as spans: a graph and its nodes, chains, models, tools and
 * retrievers. One handler serves any number of rollouts at once, and does nothing outside a rollout.
 */
export function langchainHandler(): BaseCallbackHandler {
  /** A run that gets no span of its own still passes its parent on to its children. */
  const runs = new Map<string, { span?: Span; inner: Context }>();

  function start(runId: string, parentRunId: string | undefined, name: string | null, attributes?: object): void {
    const outer = runs.get(parentRunId ?? "")?.inner ?? context.active();
    const tracer = activeRecording(outer)?.tracer;
    if (!tracer) return;
    const span = name === null ? undefined : tracer.startSpan(name, { attributes: summarise(attributes) }, outer);
    runs.set(runId, { span, inner: span ? trace.setSpan(outer, span) : outer });
  }

  function finish(runId: string, end: (span: Span) => void): void {
    const span = runs.get(runId)?.span;
    runs.delete(runId);
    if (span) end(span);
  }

  const succeed = (runId: string, attributes?: object) => finish(runId, (span) => endSpan(span, attributes));
  // LangGraph throws in order to pause a graph or to hand over to its parent, which is not a failure.
  const fail = (error: unknown, runId: string) =>
    isObject(error) && error.is_bubble_up ? succeed(runId) : finish(runId, (span) => failSpan(span, error));

  const startModel = (runId: string, parentRunId: string | undefined, kind: string, model: unknown) =>
    start(runId, parentRunId, model ? `${kind} ${model}` : kind, {
      "gen_ai.operation.name": kind,
      "gen_ai.request.model": model,
    });

  const methods: CallbackHandlerMethods = {
    // This is the order in which LangChain passes the arguments. Its type declarations name them in another.
    handleChainStart(chain, _inputs, runId, parentRunId, tags = [], metadata = {}, _runType, runName) {
      const name = tags.includes("langsmith:hidden") ? null : (runName ?? chain.id.at(-1) ?? "chain");
      const isNode = name === metadata.langgraph_node && tags.some((tag) => tag.startsWith("graph:step:"));
      const node = { "gen_ai.agent.name": nodePath(metadata), "langgraph.step": metadata.langgraph_step };
      start(runId, parentRunId, name, isNode ? node : {});
    },
    handleChainEnd: (_outputs, runId) => succeed(runId),
    handleChainError: fail,

    handleChatModelStart: (_llm, _messages, runId, parentRunId, _params, _tags, metadata) =>
      startModel(runId, parentRunId, "chat", metadata?.ls_model_name),
    handleLLMStart: (_llm, _prompts, runId, parentRunId, _params, _tags, metadata) =>
      startModel(runId, parentRunId, "text_completion", metadata?.ls_model_name),
    handleLLMEnd({ generations }, runId) {
      const { message } = (generations[0]?.[0] ?? {}) as Partial<ChatGeneration>;
      const { id = message?.id } = (message?.response_metadata ?? {}) as { id?: string };
      // The id joins this span to the gateway's record of the call, which holds the messages.
      succeed(runId, { "gen_ai.response.id": id });
    },
    handleLLMError: fail,

    handleToolStart(tool, input, runId, parentRunId, _tags, _metadata, name = tool.id.at(-1), callId = undefined) {
      start(runId, parentRunId, `execute_tool ${name}`, {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool": { name, call: { id: callId, arguments: input } },
      });
    },
    handleToolEnd: (output, runId) => succeed(runId, { "gen_ai.tool.call.result": output?.content ?? output }),
    handleToolError: fail,

    handleRetrieverStart: (retriever, query, runId, parentRunId, _tags, _metadata, name = retriever.id.at(-1)) =>
      start(runId, parentRunId, `retrieval ${name}`, { "gen_ai.retrieval.query.text": query }),
    handleRetrieverEnd: (_documents, runId) => succeed(runId),
    handleRetrieverError: fail,
  };

  // A handler that is not awaited runs from one queue for the whole process, late and in another rollout's context.
  return Object.assign(BaseCallbackHandler.fromMethods(methods), { name: "agl", awaitHandlers: true });
}

/** "writer/model" for the node `model` of a subgraph in the node `writer`, so that `agentMatch` can name either. */
function nodePath({ langgraph_checkpoint_ns: namespace, langgraph_node: node }: Record<string, unknown>): string {
  return String(namespace ?? node)
    .replace(/:[^|]*/g, "")
    .replaceAll("|", "/");
}

import { AglError, type Attributes, type ChatMessage, type Span, type Tool, type ToolCall } from "@agl/types";
import type { Conversation } from "../calls.js";

/** Conversations from spans that spell them out as `gen_ai.prompt.0.role` and the like. */
export function tracedConversations(spans: readonly Span[]): Conversation[] {
  const toolCallsUnder = new Map<string | null, ToolCall[]>();
  for (const { parentId, attributes } of spans) {
    if (!("tool.call.id" in attributes)) continue;
    const siblings = toolCallsUnder.get(parentId) ?? [];
    siblings.push(toolCall(attributes["tool.call.id"], attributes["tool.name"], attributes["tool.parameters"]));
    toolCallsUnder.set(parentId, siblings);
  }

  return spans.filter(describesCall).map((span) => {
    const toolCalls = toolCallsUnder.get(span.spanId);
    const replies = listAt(span.attributes, "gen_ai.completion")
      .filter(({ role }) => role === "assistant")
      .map(({ content }): ChatMessage => {
        return { role: "assistant", content: text(content), ...(toolCalls && { tool_calls: toolCalls }) };
      });
    const tools = listAt(span.attributes, "gen_ai.request.functions").map(tool);
    return {
      messages: [...listAt(span.attributes, "gen_ai.prompt").map(promptMessage), ...replies],
      tools: tools.length > 0 ? tools : null,
    };
  });
}

function describesCall({ name, attributes }: Span): boolean {
  const keys = Object.keys(attributes).filter((key) => /^gen_ai\.(prompt|completion|request|response)(\.|$)/.test(key));
  const stray = keys.find(
    (key) => !/^gen_ai\.((prompt|completion)\.\d+\.|(request|response)\.(?!\d+(\.|$)))/.test(key),
  );
  if (stray === undefined) return keys.length > 0;
  const problem = `Cannot read \`${stray}\` on the span "${name}".`;
  const remedy = "Number the messages, as in `gen_ai.prompt.0.role`, and name the rest, as in `gen_ai.request.model`.";
  throw new AglError("AGL_INVALID_INPUT", `${problem} ${remedy}`);
}

function promptMessage(entry: Attributes): ChatMessage {
  const role = entry.role as ChatMessage["role"];
  const calls = listAt(entry, "tool_calls").map((call) => toolCall(call.id, call.name, call.arguments));
  if (role === "assistant" && calls.length > 0) return { role, content: null, tool_calls: calls };
  const answers = text(entry.tool_call_id);
  return { role, content: text(entry.content) ?? "", ...(answers !== null && { tool_call_id: answers }) };
}

function toolCall(id: unknown, name: unknown, args: unknown): ToolCall {
  return { id: text(id) ?? "", type: "function", function: { name: text(name) ?? "", arguments: text(args) ?? "" } };
}

function tool({ name, description, parameters }: Attributes): Tool {
  const described = { name: text(name) ?? "", description: text(description) ?? "" };
  if (typeof parameters !== "string") return { type: "function", function: described };
  try {
    return { type: "function", function: { ...described, parameters: JSON.parse(parameters) } };
  } catch (cause) {
    const problem = `The traced parameters of the tool "${name}" are not JSON.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Raise the tracer's limit on an attribute's length.`, { cause });
  }
}

/** Gathers `<prefix>.<index>.<key>` into one record for each index, in numeric order and with gaps closed. */
function listAt(attributes: Attributes, prefix: string): Attributes[] {
  const entries = new Map<number, Attributes>();
  for (const [path, value] of Object.entries(attributes)) {
    const [, index, key] = (path.startsWith(prefix) && /^\.(\d+)\.(.+)/.exec(path.slice(prefix.length))) || [];
    if (key) entries.set(Number(index), { ...entries.get(Number(index)), [key]: value });
  }
  return [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry);
}

const text = (value: unknown) => (value === undefined ? null : String(value));

import { type ChatMessage, isObject, type ToolCall } from "@agl/types";
import { parseJson, readJson, respell, writeJson } from "@agl/utils";
import { namedEvent, type Served } from "./api.js";

type Block =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature: string }
  | ReturnType<typeof toolUse>;

export function writeMessage({ id, model, reply, finish, sample, usage }: Served) {
  const content = blocksOf(reply);
  const reasons = { length: "max_tokens", stop: "stop_sequence", end: "end_turn", filtered: "refusal" };
  const stop = {
    stop_reason: reply.tool_calls && (finish === "end" || finish === "stop") ? "tool_use" : reasons[finish],
    stop_sequence: sample?.stopString ?? null,
  };
  const tokens = { input_tokens: usage?.promptTokens ?? 0, output_tokens: usage?.completionTokens ?? 0 };
  const message = { id, type: "message", role: "assistant", model, content, ...stop, usage: tokens };
  const unfinished = { content: [], stop_reason: null, stop_sequence: null, usage: { ...tokens, output_tokens: 0 } };
  return {
    json: message,
    events: () =>
      [
        { type: "message_start", message: { ...message, ...unfinished } },
        { type: "ping" },
        ...content.flatMap(blockEvents),
        { type: "message_delta", delta: stop, usage: tokens },
        { type: "message_stop" },
      ].map(namedEvent),
  };
}

function blocksOf({ content, reasoning_content: thinking, tool_calls: calls = [] }: ChatMessage): Block[] {
  return [
    ...(thinking ? [{ type: "thinking" as const, thinking, signature: "" }] : []),
    // Agents read `content[0].text`, so even an empty reply has a block.
    ...(content || calls.length === 0 ? [{ type: "text" as const, text: content ?? "" }] : []),
    ...calls.map(toolUse),
  ];
}

function toolUse({ id, function: call }: ToolCall) {
  // Only a hosted model can give arguments that are not an object, and this API has no way to say so.
  const { value, spelling } = readJson(isObject(parseJson(call.arguments)) ? call.arguments : "{}");
  return { type: "tool_use" as const, id, name: call.name, input: respell(value, spelling) };
}

function blockEvents(block: Block, index: number) {
  const [empty, delta] = splitBlock(block);
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

function splitBlock(block: Block): [empty: object, delta: object] {
  switch (block.type) {
    case "text":
      return [{ text: "" }, { type: "text_delta", text: block.text }];
    case "thinking":
      return [{ thinking: "" }, { type: "thinking_delta", thinking: block.thinking }];
    case "tool_use":
      return [{ input: {} }, { type: "input_json_delta", partial_json: writeJson(block.input) }];
  }
}

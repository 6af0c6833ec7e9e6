import { type Chat, type ChatMessage, isObject, jsonObjectSchema, type ToolCall } from "@agl/types";
import { z } from "zod";
import { parseJson } from "../json.js";
import {
  type Api,
  checkedChat,
  commonFields,
  commonQuery,
  FUNCTIONS_ONLY,
  forcedTool,
  functionFields,
  listOf,
  maxTokensSchema,
  namedEvent,
  parseRequest,
  type Served,
  stopSchema,
  systemMessage,
  TEXT_ONLY,
  textSchema,
  toTool,
  toToolCall,
  unset,
} from "./api.js";

const blockSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.string().default("") }),
    z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: jsonObjectSchema }),
    z.object({ type: z.literal("tool_result"), tool_use_id: z.string(), content: unset(textSchema) }),
  ],
  TEXT_ONLY,
);
type Block = z.output<typeof blockSchema>;

const turnSchema = z.object({
  role: z.enum(["user", "assistant", "system"]),
  content: listOf(blockSchema, (text) => ({ type: "text", text })),
});

const toolSchema = z.object({
  type: unset(z.literal("custom", FUNCTIONS_ONLY)),
  name: functionFields.name,
  description: functionFields.description,
  input_schema: functionFields.parameters,
});

const single = { disable_parallel_tool_use: unset(z.boolean()) };
const toolChoiceSchema = z.discriminatedUnion("type", [
  z.object({ ...single, type: z.enum(["auto", "any", "none"]) }),
  z.object({ ...single, type: z.literal("tool"), name: z.string() }),
]);

const formatSchema = unset(z.object({ schema: jsonObjectSchema }));

const requestSchema = z.object({
  ...commonFields,
  system: unset(textSchema),
  messages: z
    .array(turnSchema)
    .min(1)
    .refine(
      (turns) => turns.at(-1)?.role !== "assistant",
      "the gateway cannot continue a reply, so end with a user turn",
    ),
  max_tokens: maxTokensSchema,
  stop_sequences: stopSchema,
  tools: unset(z.array(toolSchema)),
  tool_choice: unset(toolChoiceSchema),
  output_config: unset(z.object({ format: formatSchema })),
  output_format: formatSchema,
});

/** Anthropic's messages. */
export const messagesApi: Api = {
  idPrefix: "msg_",
  read(body) {
    const request = parseRequest(requestSchema, body);
    const query = {
      ...commonQuery(request, request.max_tokens),
      input: readChat(request),
      stop: request.stop_sequences,
      parallelToolCalls: request.tool_choice?.disable_parallel_tool_use ? false : undefined,
    };
    return { query, write };
  },
};

function readChat({ system, messages, tools, tool_choice: choice, ...rest }: z.output<typeof requestSchema>): Chat {
  const modes = { auto: "auto", any: "required", none: "none" } as const;
  return checkedChat({
    messages: [...systemMessage(system), ...messages.flatMap(readTurn)],
    tools: tools?.map((tool) => toTool({ ...tool, parameters: tool.input_schema })),
    toolChoice: choice && (choice.type === "tool" ? forcedTool(choice.name) : modes[choice.type]),
    responseSchema: (rest.output_config?.format ?? rest.output_format)?.schema,
  });
}

/** Tool results are blocks of a user turn here, and messages of their own in a chat. */
function readTurn({ role, content: blocks }: z.output<typeof turnSchema>): ChatMessage[] {
  const texts = blocks.filter((block) => block.type === "text").map((block) => block.text);
  const thought = blocks.find((block) => block.type === "thinking")?.thinking;
  const calls = blocks
    .filter((block) => block.type === "tool_use")
    .map(({ id, name, input }) => toToolCall(id, name, JSON.stringify(input)));
  const results = blocks
    .filter((block) => block.type === "tool_result")
    .map((block): ChatMessage => ({ role: "tool", tool_call_id: block.tool_use_id, content: block.content ?? "" }));
  if (results.length > 0 && texts.length === 0) return results;
  const tool_calls = calls.length > 0 ? calls : undefined;
  return [...results, { role, content: texts.join("\n"), reasoning_content: thought, tool_calls }];
}

function write({ id, model, reply, finish, sample, usage }: Served) {
  const content = blocksOf(reply);
  const reasons = { length: "max_tokens", stop: "stop_sequence", end: "end_turn" };
  const stop = {
    stop_reason: reply.tool_calls && finish !== "length" ? "tool_use" : reasons[finish],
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

type Written = Exclude<Block, { type: "tool_use" | "tool_result" }> | ReturnType<typeof toolUse>;

function blocksOf({ content, reasoning_content: thinking, tool_calls: calls = [] }: ChatMessage): Written[] {
  return [
    ...(thinking ? [{ type: "thinking" as const, thinking, signature: "" }] : []),
    // Agents read `content[0].text`, so even an empty reply has a block.
    ...(content || calls.length === 0 ? [{ type: "text" as const, text: content ?? "" }] : []),
    ...calls.map(toolUse),
  ];
}

function toolUse({ id, function: call }: ToolCall) {
  // Only a hosted model can give arguments that are not an object, and this API has no way to say so.
  const input = parseJson(call.arguments);
  return { type: "tool_use" as const, id, name: call.name, input: isObject(input) ? input : {} };
}

function blockEvents(block: Written, index: number) {
  const [empty, delta] = splitBlock(block);
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

function splitBlock(block: Written): [empty: object, delta: object] {
  switch (block.type) {
    case "text":
      return [{ text: "" }, { type: "text_delta", text: block.text }];
    case "thinking":
      return [{ thinking: "" }, { type: "thinking_delta", thinking: block.thinking }];
    case "tool_use":
      return [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
  }
}

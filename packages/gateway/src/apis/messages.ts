import { type Chat, type ChatMessage, jsonObjectSchema } from "@agl/types";
import { writeJson } from "@agl/utils";
import { z } from "zod";
import { perSession, recent, type Visit } from "../sessions.js";
import {
  type Api,
  type ApiRequest,
  checkedChat,
  commonFields,
  commonQuery,
  FUNCTIONS_ONLY,
  forcedTool,
  functionFields,
  maxTokensSchema,
  parseRequest,
  recall,
  stopSchema,
  systemMessage,
  toTool,
  toToolCall,
  unset,
} from "./api.js";
import {
  type Content,
  contentSchema,
  imageBlockSchema,
  joinParts,
  listOf,
  sizeOfImages,
  TEXT_OR_IMAGE,
  textSchema,
} from "./content.js";
import { ANY, any, checkFields, type Fields, FUNCTION, only } from "./known-fields.js";
import { writeMessage } from "./messages-output.js";
import { chatShape, STRUCTURED, structuredField } from "./structured.js";

const blockSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    imageBlockSchema,
    z.object({ type: z.literal("thinking"), thinking: z.string() }),
    // Only Anthropic can read this.
    z.object({ type: z.literal("redacted_thinking") }),
    z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: jsonObjectSchema }),
    z.object({
      type: z.literal("tool_result"),
      tool_use_id: z.string(),
      content: unset(contentSchema),
      is_error: unset(z.boolean()),
    }),
  ],
  TEXT_OR_IMAGE,
);

const turnSchema = z.object({
  role: z.enum(["user", "assistant", "system"]),
  content: listOf(blockSchema, (text) => ({ type: "text", text })),
});

const toolSchema = z.object({
  type: unset(z.literal("custom", FUNCTIONS_ONLY)),
  name: functionFields.name,
  description: functionFields.description,
  input_schema: functionFields.parameters,
  strict: functionFields.strict,
});

const single = { disable_parallel_tool_use: unset(z.boolean()) };
const toolChoiceSchema = z.discriminatedUnion("type", [
  z.object({ ...single, type: z.enum(["auto", "any", "none"]) }),
  z.object({ ...single, type: z.literal("tool"), name: z.string() }),
]);

const formatSchema = unset(z.object({ schema: jsonObjectSchema }));

const threadSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("create") }),
  z.object({ type: z.literal("continue"), previous_message_id: z.string() }),
]);

const requestSchema = z.object({
  ...commonFields,
  ...structuredField,
  system: unset(textSchema),
  messages: z.array(turnSchema).min(1),
  max_tokens: maxTokensSchema,
  stop_sequences: stopSchema,
  tools: unset(z.array(toolSchema)),
  tool_choice: unset(toolChoiceSchema),
  output_config: unset(z.object({ format: formatSchema })),
  output_format: formatSchema,
  thread: unset(threadSchema),
  thinking: unset(z.object({ type: z.string() })),
});
type Request = z.output<typeof requestSchema>;

const FIELDS: Fields = {
  ...any(...Object.keys(requestSchema.shape)),
  ...STRUCTURED,
  // For billing, logging, caching and scheduling.
  ...any("metadata", "cache_control", "service_tier", "speed", "inference_geo", "diagnostics", "billing_policy"),
  tools: {
    ...FUNCTION,
    ...any("type", "input_schema", "cache_control", "eager_input_streaming"),
    allowed_callers: only(["direct"]),
    input_examples: only([]),
  },
  output_config: { format: ANY },
  // "adaptive" leaves it to the model. "enabled" comes with a budget, which nothing here can hold it to.
  thinking: { type: only("adaptive", "disabled"), display: only("summarized") },
  mcp_servers: only([]),
  context_management: { edits: only([]) },
};

/** A request that continues a thread, as the SDK's tool runner does, leaves out these parts of the chat so far. */
type Thread = Pick<Chat, "messages" | "tools">;
const threadsOf = perSession(() => recent<Thread>(({ messages }) => sizeOfImages(messages)));

/** Anthropic's messages. */
export const messagesApi: Api = {
  idPrefix: "msg_",
  read(sent, visit) {
    const { request, input } = readMessages(sent, visit);
    const { thread } = request;
    return {
      query: {
        ...commonQuery(request, request.max_tokens),
        input,
        stop: request.stop_sequences,
        native: sent.isHosted ? asChatFields(request, sent.body) : undefined,
      },
      write(answer) {
        if (thread)
          threadsOf(visit).set(answer.id, { tools: input.tools, messages: [...input.messages, answer.reply] });
        return writeMessage(answer);
      },
    };
  },
};

export function readMessages({ body, asWritten }: ApiRequest, visit: Visit): { request: Request; input: Chat } {
  const request = parseRequest(requestSchema, body);
  checkFields(body, FIELDS);
  const { thread } = request;
  const past = thread?.type === "continue" ? recall(threadsOf(visit), thread.previous_message_id) : undefined;
  // A call's arguments are an object here, whose numbers parsing has rounded.
  return { request, input: readChat(request, asWritten().messages as WrittenTurn[], past) };
}

type WrittenTurn = { content: { input?: unknown }[] };

/** What only a hosted model can act on, as chat completions spell it. */
function asChatFields(
  { top_k, seed, thinking, messages }: Request,
  body: Record<string, unknown>,
): Record<string, unknown> {
  return {
    top_k,
    seed,
    ...(messages.at(-1)?.role === "assistant" && { continue_final_message: true, add_generation_prompt: false }),
    structured_outputs: body.structured_outputs,
    reasoning_effort: thinking?.type === "disabled" ? "none" : undefined,
  };
}

function readChat(request: Request, written: WrittenTurn[], past: Thread | undefined): Chat {
  const { system, messages, tools, tool_choice: choice, ...rest } = request;
  const modes = { auto: "auto", any: "required", none: "none" } as const;
  return checkedChat({
    messages: [
      ...(past?.messages ?? systemMessage(system)),
      ...messages.flatMap((turn, index) => readTurn(turn, written[index])),
    ],
    tools: past?.tools ?? tools?.map((tool) => toTool({ ...tool, parameters: tool.input_schema })),
    toolChoice: choice && (choice.type === "tool" ? forcedTool(choice.name) : modes[choice.type]),
    parallelToolCalls: choice?.disable_parallel_tool_use ? false : undefined,
    ...chatShape((rest.output_config?.format ?? rest.output_format)?.schema, rest.structured_outputs),
    thinking: rest.thinking?.type === "disabled" ? false : undefined,
    continueFinalMessage: messages.at(-1)?.role === "assistant" || undefined,
  });
}

/** Tool results are blocks of a user turn here, and messages of their own in a chat. */
function readTurn(
  { role, content: blocks }: z.output<typeof turnSchema>,
  written: WrittenTurn | undefined,
): ChatMessage[] {
  const parts = blocks.filter((block) => block.type === "text" || block.type === "image");
  const thought = blocks.flatMap((block) => (block.type === "thinking" ? block.thinking : [])).join("\n") || undefined;
  const calls = blocks.flatMap((block, index) =>
    block.type === "tool_use" ? toToolCall(block.id, block.name, writeJson(written?.content[index]?.input)) : [],
  );
  const results = blocks
    .filter((block) => block.type === "tool_result")
    .map((block): ChatMessage => ({ role: "tool", tool_call_id: block.tool_use_id, ...resultOf(block) }));
  if (results.length > 0 && parts.length === 0) return results;
  const tool_calls = calls.length > 0 ? calls : undefined;
  return [...results, { role, ...joinParts(parts), reasoning_content: thought, tool_calls }];
}

/** A chat has no flag for a tool that failed, so the text must say it. */
function resultOf({ content: result = { content: "" }, is_error }: { content?: Content; is_error?: boolean }): Content {
  const mark = is_error && !/^error\b/i.test(result.content) ? "Error: " : "";
  const images = result.images?.map((image) => ({ ...image, at: mark.length + image.at }));
  return { content: mark + result.content, ...(images && { images }) };
}

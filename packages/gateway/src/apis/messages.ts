import { type Chat, type ChatMessage, jsonObjectSchema } from "@agl/types";
import { z } from "zod";
import { perSession, recent } from "../sessions.js";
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
  parseRequest,
  recall,
  stopSchema,
  systemMessage,
  TEXT_ONLY,
  textSchema,
  toTool,
  toToolCall,
  unset,
} from "./api.js";
import { writeMessage } from "./messages-output.js";

const blockSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("thinking"), thinking: z.string() }),
    z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: jsonObjectSchema }),
    z.object({ type: z.literal("tool_result"), tool_use_id: z.string(), content: unset(textSchema) }),
  ],
  TEXT_ONLY,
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
  thread: unset(threadSchema),
});

/** A request that continues a thread, as the SDK's tool runner does, leaves out these parts of the chat so far. */
type Thread = Pick<Chat, "messages" | "tools">;
const threadsOf = perSession(recent<Thread>);

/** Anthropic's messages. */
export const messagesApi: Api = {
  idPrefix: "msg_",
  read(body, visit) {
    const request = parseRequest(requestSchema, body);
    const { thread } = request;
    const past = thread?.type === "continue" ? recall(threadsOf(visit), thread.previous_message_id) : undefined;
    const input = readChat(request, past);
    return {
      query: {
        ...commonQuery(request, request.max_tokens),
        input,
        stop: request.stop_sequences,
        parallelToolCalls: request.tool_choice?.disable_parallel_tool_use ? false : undefined,
      },
      write(answer) {
        if (thread)
          threadsOf(visit).set(answer.id, { tools: input.tools, messages: [...input.messages, answer.reply] });
        return writeMessage(answer);
      },
    };
  },
};

function readChat(request: z.output<typeof requestSchema>, past: Thread | undefined): Chat {
  const { system, messages, tools, tool_choice: choice, ...rest } = request;
  const modes = { auto: "auto", any: "required", none: "none" } as const;
  return checkedChat({
    messages: [...(past?.messages ?? systemMessage(system)), ...messages.flatMap(readTurn)],
    tools: past?.tools ?? tools?.map((tool) => toTool({ ...tool, parameters: tool.input_schema })),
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

import { AglError, type ChatMessage, isObject, jsonObjectSchema } from "@agl/types";
import { z } from "zod";
import { perSession, recent } from "../sessions.js";
import {
  ANY_OBJECT,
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
  systemMessage,
  textSchema,
  toTool,
  toToolCall,
  unset,
} from "./api.js";
import { plainRole, toolModeSchema } from "./chat-schema.js";
import { writeResponse } from "./responses-output.js";

const itemSchema = z.preprocess(
  // A message or a reference may leave its type out.
  (item) => (isObject(item) && !item.type ? { ...item, type: "role" in item ? "message" : "item_reference" } : item),
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal("message"),
      role: z.enum(["system", "developer", "user", "assistant"]),
      content: textSchema,
    }),
    z.object({ type: z.literal("reasoning"), summary: unset(textSchema) }),
    z.object({ type: z.literal("function_call"), call_id: z.string(), name: z.string(), arguments: z.string() }),
    z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: textSchema }),
    z.object({ type: z.literal("item_reference"), id: z.string() }),
  ]),
);
type Item = z.output<typeof itemSchema>;

const formatSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }).transform(() => undefined),
  z.object({ type: z.literal("json_object") }).transform(() => ANY_OBJECT),
  z.object({ type: z.literal("json_schema"), schema: jsonObjectSchema }).transform(({ schema }) => schema),
]);

const requestSchema = z.object({
  ...commonFields,
  instructions: unset(z.string()),
  input: listOf(itemSchema, (content) => ({ role: "user", content })),
  previous_response_id: unset(z.string()),
  max_output_tokens: maxTokensSchema,
  tools: unset(z.array(z.object({ type: z.literal("function", FUNCTIONS_ONLY), ...functionFields }))),
  tool_choice: unset(
    z.union(
      [
        toolModeSchema,
        z.object({ type: z.literal("function"), name: z.string() }).transform((c) => forcedTool(c.name)),
      ],
      'expected "auto", "none", "required" or a function',
    ),
  ),
  parallel_tool_calls: unset(z.boolean()),
  text: unset(z.object({ format: unset(formatSchema) })),
  conversation: unset(z.never("the gateway keeps no conversations, so use `previous_response_id`")),
  background: unset(z.literal(false, "the gateway answers in the foreground only")),
});

/** What an attempt has been given, by id, since its later requests may refer to it and leave it out. */
const issuedTo = perSession(() => ({ items: recent<Item>(), conversations: recent<Item[]>() }));

/** OpenAI's Responses. */
export const responsesApi: Api = {
  idPrefix: "resp_",
  read(body, visit) {
    const request = parseRequest(requestSchema, body);
    const issued = issuedTo(visit);
    const items = [
      ...(request.previous_response_id ? recall(issued.conversations, request.previous_response_id) : []),
      ...request.input.map((item) => (item.type === "item_reference" ? recall(issued.items, item.id) : item)),
    ];
    const input = checkedChat({
      messages: [...systemMessage(request.instructions), ...toMessages(items)],
      tools: request.tools?.map(toTool),
      toolChoice: request.tool_choice,
      responseSchema: request.text?.format,
    });
    if (input.messages.length === 0) throw new AglError("AGL_INVALID_INPUT", "`input` is empty. Send a message.");
    return {
      query: {
        ...commonQuery(request, request.max_output_tokens),
        input,
        parallelToolCalls: request.parallel_tool_calls,
      },
      write(answer) {
        const written = writeResponse(answer, body);
        const output = written.json.output.map((item) => [item.id, itemSchema.parse(item)] as const);
        for (const [id, item] of output) issued.items.set(id, item);
        issued.conversations.set(answer.id, [...items, ...output.map(([, item]) => item)]);
        return written;
      },
    };
  },
};

/** One assistant message is several items here: its reasoning, its text and each of its calls. */
function toMessages(items: Item[]): ChatMessage[] {
  const messages: ChatMessage[] = [];
  const add = (message: ChatMessage) => messages[messages.push(message) - 1] as ChatMessage;
  for (const item of items) {
    const last = messages.at(-1);
    const reply = last?.role === "assistant" ? last : undefined;
    if (item.type === "reasoning") {
      add({ role: "assistant", content: null, reasoning_content: item.summary || undefined });
    } else if (item.type === "function_call") {
      const caller = reply ?? add({ role: "assistant", content: null });
      caller.tool_calls ??= [];
      caller.tool_calls.push(toToolCall(item.call_id, item.name, item.arguments));
    } else if (item.type === "function_call_output") {
      add({ role: "tool", tool_call_id: item.call_id, content: item.output });
    } else if (item.type === "message") {
      if (item.role === "assistant" && reply?.content === null) reply.content = item.content;
      else add({ role: plainRole(item.role), content: item.content });
    }
  }
  return messages;
}

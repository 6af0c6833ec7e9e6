import { AglError, type Chat, type ChatMessage, isObject, jsonObjectSchema } from "@agl/types";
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
  maxTokensSchema,
  parseRequest,
  recall,
  systemMessage,
  toTool,
  toToolCall,
  unset,
  withOnlyTools,
} from "./api.js";
import { plainRole, templateSettings, toolModeSchema } from "./chat-schema.js";
import { contentSchema, listOf, sizeOfImages, textSchema } from "./content.js";
import {
  ANY,
  any,
  BOOKKEEPING,
  checkFields,
  type Fields,
  FUNCTION,
  only,
  SAMPLING,
  VERBOSITY,
} from "./known-fields.js";
import { writeResponse } from "./responses-output.js";
import { ANY_OBJECT, chatShape, describedSchema, STRUCTURED, structuredField } from "./structured.js";

const itemSchema = z.preprocess(
  // A message or a reference may leave its type out.
  (item) => (isObject(item) && !item.type ? { ...item, type: "role" in item ? "message" : "item_reference" } : item),
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal("message"),
      role: z.enum(["system", "developer", "user", "assistant"]),
      content: contentSchema,
    }),
    z.object({ type: z.literal("reasoning"), summary: unset(textSchema), content: unset(textSchema) }),
    z.object({ type: z.literal("function_call"), call_id: z.string(), name: z.string(), arguments: z.string() }),
    z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: contentSchema }),
    z.object({ type: z.literal("item_reference"), id: z.string() }),
  ]),
);
type Item = z.output<typeof itemSchema>;

const formatSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({
    type: z.literal("json_schema"),
    name: z.string().default("response"),
    description: unset(z.string()),
    schema: jsonObjectSchema,
    strict: unset(z.boolean()),
  }),
]);

const namedToolSchema = z.object({ type: z.literal("function"), name: z.string() });

const requestSchema = z.object({
  ...commonFields,
  ...structuredField,
  instructions: unset(z.string()),
  input: listOf(itemSchema, (content) => ({ role: "user", content })),
  previous_response_id: unset(z.string()),
  max_output_tokens: maxTokensSchema,
  tools: unset(z.array(z.object({ type: z.literal("function", FUNCTIONS_ONLY), ...functionFields }))),
  tool_choice: unset(
    z.union(
      [
        toolModeSchema,
        namedToolSchema.transform(({ name }) => forcedTool(name)),
        z.object({ type: z.literal("allowed_tools"), mode: toolModeSchema, tools: z.array(namedToolSchema) }),
      ],
      'expected "auto", "none", "required", a function or `allowed_tools`',
    ),
  ),
  parallel_tool_calls: unset(z.boolean()),
  text: unset(z.object({ format: unset(formatSchema), verbosity: unset(z.string()) })),
  reasoning: unset(z.object({ effort: unset(z.string()) })),
  // All else that can be included belongs to built-in tools, or is reasoning, which always comes in the clear.
  include: unset(
    z.array(z.string().refine((name) => !name.endsWith("logprobs"), "for log-probs, use chat completions")),
  ),
  conversation: unset(z.never("the gateway keeps no conversations, so use `previous_response_id`")),
  background: unset(z.literal(false, "the gateway answers in the foreground only")),
});
type Request = z.output<typeof requestSchema>;

const fieldsWith = (verbosity: Fields[string]): Fields => ({
  ...any(...Object.keys(requestSchema.shape)),
  ...STRUCTURED,
  ...SAMPLING,
  ...BOOKKEEPING,
  tools: { ...FUNCTION, ...any("type", "parameters"), allowed_callers: only(["direct"]) },
  text: { format: any("type", "name", "description", "schema", "strict"), verbosity },
  reasoning: { ...any("effort", "summary", "generate_summary"), context: only("auto"), mode: only("standard") },
  truncation: only("disabled"),
  top_logprobs: only(0),
  context_management: only([]),
});
const FIELDS = { sampled: fieldsWith(VERBOSITY), hosted: fieldsWith(ANY) };

/** What an attempt has been given, by id, since its later requests may refer to it and leave it out. */
const issuedTo = perSession(() => ({
  items: recent<Item>(),
  conversations: recent<Item[]>((items) => sizeOfImages(toMessages(items))),
}));

/** OpenAI's Responses. */
export const responsesApi: Api = {
  idPrefix: "resp_",
  read({ body, isHosted }, visit) {
    const request = parseRequest(requestSchema, body);
    checkFields(body, isHosted ? FIELDS.hosted : FIELDS.sampled);
    const issued = issuedTo(visit);
    const items = [
      ...(request.previous_response_id ? recall(issued.conversations, request.previous_response_id) : []),
      ...request.input.map((item) => (item.type === "item_reference" ? recall(issued.items, item.id) : item)),
    ];
    const input = readChat(request, items);
    if (input.messages.length === 0) throw new AglError("AGL_INVALID_INPUT", "`input` is empty. Send a message.");
    return {
      query: {
        ...commonQuery(request, request.max_output_tokens),
        input,
        native: isHosted ? asChatFields(request, body) : undefined,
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

/** The chat that the gateway would make of a Responses request that was kept in a file. */
export function parseResponses(body: Record<string, unknown>): Chat {
  const request = parseRequest(requestSchema, body);
  if (request.previous_response_id || request.input.some(({ type }) => type === "item_reference")) {
    throw new AglError("AGL_INVALID_INPUT", "The request refers to an earlier response. Keep the whole conversation.");
  }
  return readChat(request, request.input);
}

function readChat(request: Request, items: Item[]): Chat {
  const { instructions, tools, tool_choice: choice, text, reasoning } = request;
  const format = text?.format;
  const schema = format?.type === "json_schema" ? describedSchema(format) : undefined;
  const chat = {
    messages: [...systemMessage(instructions), ...toMessages(items)],
    tools: tools?.map(toTool),
    parallelToolCalls: request.parallel_tool_calls,
    ...chatShape(format?.type === "json_object" ? ANY_OBJECT : schema, request.structured_outputs),
    ...templateSettings(reasoning?.effort),
  };
  if (typeof choice !== "object" || choice.type === "function") return checkedChat({ ...chat, toolChoice: choice });
  return checkedChat(
    withOnlyTools(
      chat,
      choice.tools.map(({ name }) => name),
      choice.mode,
    ),
  );
}

/** What only a hosted model can act on, as chat completions spell it. */
function asChatFields(
  { top_k, seed, reasoning, text }: Request,
  body: Record<string, unknown>,
): Record<string, unknown> {
  const { type, ...json_schema } = text?.format ?? {};
  return {
    top_k,
    seed,
    structured_outputs: body.structured_outputs,
    reasoning_effort: reasoning?.effort,
    verbosity: text?.verbosity,
    response_format: type === "json_schema" ? { type, json_schema } : type && { type },
  };
}

/** One assistant message is several items here: its reasoning, its text and each of its calls. */
function toMessages(items: Item[]): ChatMessage[] {
  const messages: ChatMessage[] = [];
  const add = (message: ChatMessage) => messages[messages.push(message) - 1] as ChatMessage;
  for (const item of items) {
    const last = messages.at(-1);
    const reply = last?.role === "assistant" ? last : undefined;
    if (item.type === "reasoning") {
      add({ role: "assistant", content: null, reasoning_content: item.content || item.summary || undefined });
    } else if (item.type === "function_call") {
      const caller = reply ?? add({ role: "assistant", content: null });
      caller.tool_calls ??= [];
      caller.tool_calls.push(toToolCall(item.call_id, item.name, item.arguments));
    } else if (item.type === "function_call_output") {
      add({ role: "tool", tool_call_id: item.call_id, ...item.output });
    } else if (item.type === "message") {
      if (item.role === "assistant" && reply?.content === null) Object.assign(reply, item.content);
      else add({ role: plainRole(item.role), ...item.content });
    }
  }
  return messages;
}

import { type Chat, type ChatMessage, isObject, type JsonObject, jsonSchema } from "@agl/types";
import { z } from "zod";
import { checkedChat, FUNCTIONS_ONLY, functionFields, parseRequest, toTool, unset, withOnlyTools } from "./api.js";
import { contentSchema, TEXT_OR_IMAGE, textSchema } from "./content.js";
import { ANY, any, type Fields, FUNCTION, only } from "./known-fields.js";
import { chatShape, RESPONSE_FORMAT, responseFormatField, STRUCTURED, structuredField } from "./structured.js";

const functionType = z.literal("function", FUNCTIONS_ONLY).default("function");
const name = unset(z.string());

const toolCallSchema = z.object({
  id: z.string(),
  type: functionType,
  function: z.object({ name: z.string(), arguments: z.string() }),
});

const isThinking = (part: unknown): part is { thinking: unknown } => isObject(part) && part.type === "thinking";

/** Mistral puts reasoning among the parts of a reply's content. */
function withoutThinkingParts(message: unknown): unknown {
  if (!isObject(message) || !Array.isArray(message.content) || !message.content.some(isThinking)) return message;
  const thoughts = message.content
    .filter(isThinking)
    .flatMap(({ thinking }) => textSchema.safeParse(thinking).data ?? []);
  return {
    ...message,
    content: message.content.filter((part) => !isThinking(part)),
    reasoning_content: thoughts.join("\n"),
  };
}

const assistantSchema = z
  .object({
    role: z.literal("assistant"),
    name,
    content: unset(textSchema),
    refusal: unset(z.string()),
    reasoning_content: unset(z.string()),
    // vLLM's newer name for it.
    reasoning: unset(z.string()).catch(undefined),
    tool_calls: unset(z.array(toolCallSchema)),
    function_call: z.null("this is the old form of `tool_calls`, which the gateway needs in its place").optional(),
    audio: z.null(TEXT_OR_IMAGE).optional(),
    prefix: z.literal(false, "to continue a reply, set `continue_final_message`").nullish(),
  })
  .transform(
    (message): ChatMessage => ({
      role: message.role,
      name: message.name,
      content: message.content ?? message.refusal ?? null,
      reasoning_content: message.reasoning_content ?? message.reasoning,
      tool_calls: message.tool_calls?.length ? message.tool_calls : undefined,
    }),
  );

export const assistantMessageSchema = z.preprocess(withoutThinkingParts, assistantSchema);

/** Chat templates know `developer` by its older name. */
export const plainRole = <Role extends string>(role: Role | "developer") => (role === "developer" ? "system" : role);

const messageSchema = z.discriminatedUnion("role", [
  z
    .object({ role: z.enum(["system", "developer", "user"]), name, content: contentSchema })
    .transform(({ role, name, content }): ChatMessage => ({ role: plainRole(role), name, ...content })),
  assistantSchema,
  z
    .object({ role: z.literal("tool"), name, content: contentSchema, tool_call_id: unset(z.string()) })
    .transform(({ role, name, content, tool_call_id }): ChatMessage => ({ role, name, ...content, tool_call_id })),
]);

export const toolModeSchema = z.enum(["auto", "none", "required"]);

const namedToolSchema = z.object({ type: functionType, function: z.object({ name: z.string() }) });
const allowedToolsSchema = z.object({ mode: toolModeSchema, tools: z.array(namedToolSchema) });

/** The fields of a chat completion request that decide its prompt. */
export const chatFields = {
  messages: z.array(z.preprocess(withoutThinkingParts, messageSchema)).min(1),
  tools: unset(z.array(z.object({ type: functionType, function: z.object(functionFields) }))),
  tool_choice: unset(
    z.union(
      [toolModeSchema, namedToolSchema, z.object({ allowed_tools: allowedToolsSchema })],
      'expected "auto", "none", "required", a function or `allowed_tools`',
    ),
  ),
  functions: unset(z.never("this is the old form of `tools`, which the gateway needs in its place")),
  parallel_tool_calls: unset(z.boolean()),
  ...responseFormatField,
  ...structuredField,
  reasoning_effort: unset(z.string()),
  // vLLM's extensions.
  chat_template_kwargs: unset(z.object({ enable_thinking: unset(z.boolean()) }).catchall(jsonSchema.optional())),
  continue_final_message: unset(z.boolean()),
};

/** What is known of those fields. A message may have keys of its own, which providers ignore too. */
export const CHAT: Fields = {
  ...any("messages", "tool_choice", "parallel_tool_calls"),
  tools: { type: ANY, cache_control: ANY, defer_loading: only(false), function: { ...FUNCTION, parameters: ANY } },
  ...RESPONSE_FORMAT,
  ...STRUCTURED,
  ...any("reasoning_effort", "chat_template_kwargs", "continue_final_message"),
  documents: only([]),
};

export function readChat(request: z.output<z.ZodObject<typeof chatFields>>): Chat {
  const { messages, tool_choice: choice, parallel_tool_calls: parallelToolCalls } = request;
  const chat = {
    messages,
    tools: request.tools?.map((tool) => toTool(tool.function)),
    parallelToolCalls,
    ...chatShape(request.response_format, request.structured_outputs),
    ...templateSettings(request.reasoning_effort, request.chat_template_kwargs),
    continueFinalMessage: request.continue_final_message || undefined,
  };
  if (typeof choice !== "object" || "function" in choice) return checkedChat({ ...chat, toolChoice: choice });
  const { mode, tools } = choice.allowed_tools;
  return checkedChat(
    withOnlyTools(
      chat,
      tools.map((tool) => tool.function.name),
      mode,
    ),
  );
}

const chatSchema = z.object(chatFields);

/** The chat that the gateway would make of a request that was kept in a file, beside columns of the file's own. */
export function parseChat(request: Record<string, unknown>): Chat {
  return readChat(parseRequest(chatSchema, request));
}

/** An effort of "none" turns reasoning off. Any other is for a template that knows `reasoning_effort`. */
export function templateSettings(
  effort: string | undefined,
  { enable_thinking: thinking, ...others }: { enable_thinking?: boolean } = {},
): Pick<Chat, "thinking" | "templateVariables"> {
  const variables: JsonObject = { ...(effort && effort !== "none" && { reasoning_effort: effort }), ...others };
  return {
    thinking: thinking ?? (effort === "none" ? false : undefined),
    templateVariables: Object.keys(variables).length > 0 ? variables : undefined,
  };
}

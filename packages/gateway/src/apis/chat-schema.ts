import { type Chat, type ChatMessage, jsonObjectSchema } from "@agl/types";
import { z } from "zod";
import { ANY_OBJECT, checkedChat, FUNCTIONS_ONLY, functionFields, textSchema, toTool, unset } from "./api.js";

const functionType = z.literal("function", FUNCTIONS_ONLY).default("function");
const name = unset(z.string());

const toolCallSchema = z.object({
  id: z.string(),
  type: functionType,
  function: z.object({ name: z.string(), arguments: z.string() }),
});

export const assistantMessageSchema = z
  .object({
    role: z.literal("assistant"),
    name,
    content: unset(textSchema),
    refusal: unset(z.string()),
    reasoning_content: unset(z.string()),
    // vLLM's newer name for it.
    reasoning: unset(z.string()).catch(undefined),
    tool_calls: unset(z.array(toolCallSchema)),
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

/** Chat templates know `developer` by its older name. */
export const plainRole = <Role extends string>(role: Role | "developer") => (role === "developer" ? "system" : role);

const messageSchema = z.discriminatedUnion("role", [
  z
    .object({ role: z.enum(["system", "developer", "user"]), name, content: textSchema })
    .transform((message): ChatMessage => ({ ...message, role: plainRole(message.role) })),
  assistantMessageSchema,
  z.object({ role: z.literal("tool"), name, content: textSchema, tool_call_id: unset(z.string()) }),
]);

const formatSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }).transform(() => undefined),
  z.object({ type: z.literal("json_object") }).transform(() => ANY_OBJECT),
  z
    .object({ type: z.literal("json_schema"), json_schema: z.object({ schema: jsonObjectSchema.default(ANY_OBJECT) }) })
    .transform((format) => format.json_schema.schema),
]);

export const toolModeSchema = z.enum(["auto", "none", "required"]);

/** The fields of a chat completion request that decide its prompt. */
export const chatFields = {
  messages: z.array(messageSchema).min(1),
  tools: unset(z.array(z.object({ type: functionType, function: z.object(functionFields) }))),
  tool_choice: unset(
    z.union(
      [toolModeSchema, z.object({ type: functionType, function: z.object({ name: z.string() }) })],
      'expected "auto", "none", "required" or a function',
    ),
  ),
  response_format: unset(formatSchema),
};

export function readChat(request: z.output<z.ZodObject<typeof chatFields>>): Chat {
  return checkedChat({
    messages: request.messages,
    tools: request.tools?.map((tool) => toTool(tool.function)),
    toolChoice: request.tool_choice,
    responseSchema: request.response_format,
  });
}

import { readFile, stat } from "node:fs/promises";
import { AglError, failureOf, jsonObjectSchema } from "@agl/types";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { z } from "zod";
import type { Example } from "./example.js";

const MAX_MEGABYTES = 500;
const SHAPE = 'Each line must hold one chat, as in {"messages": [{"role": "user", "content": "Hi"}, …]}.';

// Chats exported from a table have null wherever a message lacks a key.
const optional = <T extends z.ZodType>(schema: T) => schema.nullish().transform((value) => value ?? undefined);

const textParts = z
  .array(z.object({ type: z.literal("text"), text: z.string() }))
  .transform((parts) => parts.map(({ text }) => text).join(""));

const toolCallSchema = z.object({
  id: z.string().default("call"),
  type: z.literal("function").default("function"),
  function: z.object({
    name: z.string(),
    // OpenAI's files hold a string, and Hugging Face's an object.
    arguments: z.union([z.string(), jsonObjectSchema.transform((value) => JSON.stringify(value))]),
  }),
});

const messageSchema = z.object({
  role: z
    .enum(["system", "developer", "user", "assistant", "tool"])
    .transform((role) => (role === "developer" ? "system" : role)),
  content: z.union([z.string(), textParts], "expected text").nullable().default(null),
  name: optional(z.string()),
  reasoning_content: optional(z.string()),
  tool_calls: optional(z.array(toolCallSchema)),
  tool_call_id: optional(z.string()),
  weight: optional(z.literal([0, 1])),
});

const toolSchema = z.object({
  type: z.literal("function"),
  function: z.object({ name: z.string(), description: optional(z.string()), parameters: optional(jsonObjectSchema) }),
});

const chatSchema = z.object({ messages: z.array(messageSchema), tools: optional(z.array(toolSchema)) });

/** Reads chats of the form `{ messages, tools? }`. Every assistant message is imitated, unless its `weight` is 0. */
export async function readChats(path: string): Promise<Example[]> {
  const text = await readText(path);
  const examples = text.trimStart().startsWith("[") ? fromArray(text, path) : fromLines(text, path);
  if (examples.length > 0) return examples;
  throw invalid(path, `the file is empty. ${SHAPE}`);
}

function fromArray(text: string, path: string): Example[] {
  return (parseJson(text, path) as unknown[]).map((chat, index) => readChat(chat, `${path}, item ${index + 1}`));
}

function fromLines(text: string, path: string): Example[] {
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    // Trimming also drops the byte order marks that joining files leaves at the start of lines.
    const [json, source] = [line.trim(), `${path}, line ${index + 1}`];
    return json ? readChat(parseJson(json, source), source) : [];
  });
}

function readChat(chat: unknown, source: string): Example {
  const parsed = chatSchema.safeParse(chat);
  if (!parsed.success) {
    const { path, message } = parsed.error.issues[0] as z.core.$ZodIssue;
    const reason = message.replace(/^[A-Z][a-z ]+: /, "");
    throw invalid(source, `\`${z.core.toDotPath(path) || "the chat"}\` is not valid: ${reason}. ${SHAPE}`);
  }
  const { messages, tools } = parsed.data;
  const replies = messages.flatMap(({ role, weight }, index) =>
    role === "assistant" && index > 0 && weight !== 0 ? index : [],
  );
  if (replies.length === 0)
    throw invalid(source, "the chat has no reply to imitate. End it with an assistant message.");
  const blank = replies.find((index) => messages[index]?.content === null && !messages[index].tool_calls?.length);
  if (blank) throw invalid(source, `\`messages[${blank}]\` says nothing. Give it \`content\` or \`tool_calls\`.`);
  return { messages: messages.map(({ weight: _, ...message }) => message), tools, replies, source };
}

function parseJson(json: string, source: string): unknown {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw invalid(source, `this is not valid JSON (${failureOf(cause).message}). ${SHAPE}`);
  }
}

async function readText(path: string): Promise<string> {
  if ((await stat(path)).size > MAX_MEGABYTES * 1e6)
    throw invalid(path, `the file is over ${MAX_MEGABYTES} MB. Train on a part of it.`);
  const bytes = await readFile(path);
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes).normalize("NFC");
  } catch {
    throw invalid(path, "the file is not UTF-8 text. Save the chats as JSONL in UTF-8.");
  }
}

const invalid = (where: string, problem: string) => new AglError("AGL_INVALID_INPUT", `${where}: ${problem}`);

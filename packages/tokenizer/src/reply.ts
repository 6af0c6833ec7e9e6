// Reads what a model sampled, by its own response template, or else by one that is put together from its dialect.
import { randomBytes } from "node:crypto";
import type { Chat, ChatMessage, Tool, ToolCall } from "@agl/types";
import { earliestStart } from "@agl/types/internal";
import type { Dialect } from "./dialect.js";
import { attempt, type Dict, dumps, str, type Value } from "./python.js";
import { splitThought, THINK } from "./reasoning.js";
import {
  afterAnchor,
  escapeRegExp,
  type FieldSpec,
  parseResponse,
  type ResponseTemplate,
  responseTemplateSchema,
} from "./response-template.js";
import { asDict, offeredTools } from "./template.js";
import { TOOL_FORMATS } from "./tool-formats.js";

/** A reply's text, and apart from it the marks with which the model ended its turn, if it did. */
export interface Sampled {
  text: string;
  ending: string;
}

export function createReader(dialect: Dialect, shipped?: ResponseTemplate) {
  const { format, beforeAnswer } = dialect;
  const template = shipped ?? templateOf(dialect);
  const { tool_calls: _, ...textFields } = template.fields;
  const withoutCalls = { ...template, fields: textFields };

  // A model's own template may need the token that ends its turn, or may not know it, and take it for text.
  const closes = (ending: string) =>
    Object.values(template.fields).some(({ close }) => close?.source.replaceAll("\\", "").includes(ending));

  /** The model's turn from its start, of which the prompt may have written some. */
  function turnOf({ text, ending }: Sampled, chat: Chat): string {
    const reasoning = dialect.reasoningAfter(chat);
    if (shipped) return (afterAnchor(dialect.promptLike(chat), shipped) ?? "") + text + (closes(ending) ? ending : "");
    const reopens = reasoning !== "none" && reasoning.isOpened && !text.trimStart().startsWith(reasoning.open);
    return (reopens ? reasoning.open : "") + text;
  }

  function messageOf(fields: Dict): ChatMessage & { content: string } {
    const thought = str(
      fields.get("reasoning_content") ?? fields.get("thinking") ?? fields.get("reasoning") ?? "",
    ).trim();
    const content = str(fields.get("content") ?? "");
    return { role: "assistant", content, ...(thought && { reasoning_content: thought }) };
  }

  function readText(sampled: Sampled, chat: Chat) {
    const fields = attempt(() => parseResponse(turnOf(sampled, chat), withoutCalls));
    if (fields) return messageOf(fields);
    const { thought, answer } = splitThought(sampled.text, dialect.reasoningAfter(chat));
    return messageOf(new Map().set("thinking", thought).set("content", answer));
  }

  function readCalls(sampled: Sampled, chat: Chat, tools: Tool[]): ChatMessage | undefined {
    const fields = attempt(() => parseResponse(turnOf(sampled, chat), template, tools));
    const found = [fields?.get("tool_calls") ?? []].flat(2);
    const calls = found.flatMap((call) => toolCallOf(call, tools, format === TOOL_FORMATS.llama3_json) ?? []);
    if (!fields || calls.length === 0 || calls.length < found.length) return undefined;
    const message = messageOf(fields);
    const prose = message.content.trimEnd();
    // What is left holds the start of a call that could not be read, or stands where calls must be the whole answer.
    if (prose !== "" && prose.includes(format.trigger)) return undefined;
    return { ...message, content: prose || null, tool_calls: calls };
  }

  return {
    /** Whatever is not a well-formed call of an offered tool stays text. */
    whole(sampled: Sampled, chat: Chat): ChatMessage {
      const tools = offeredTools(chat);
      return (tools && readCalls(sampled, chat, tools)) ?? readText(sampled, chat);
    },

    /** Of a reply that is still being sampled, the text that no later token can turn into reasoning or a call. */
    partial(text: string, chat: Chat): ChatMessage {
      const { answer } = splitThought(text, dialect.reasoningAfter(chat));
      const hasBegun = answer && (chat.continueFinalMessage || answer.includes(beforeAnswer));
      const { content, ...message } = readText({ text, ending: "" }, chat);
      const triggers = offeredTools(chat) ? [format.trigger || wholeCallStart(content)] : [];
      const marks = [dialect.marks?.open, dialect.closing.trim(), ...triggers];
      const end = Math.min(content.length, ...marks.flatMap((mark) => (mark ? earliestStart(content, mark) : [])));
      return { ...message, content: hasBegun ? content.slice(0, end) : "" };
    },
  };
}

function templateOf({ format, marks, beforeAnswer }: Dialect): ResponseTemplate {
  const fields: Record<string, FieldSpec> = {
    ...format.fields,
    content: { repeats: true, join: "", content_args: { strip: false } },
  };
  if (beforeAnswer) fields.header = { open: beforeAnswer, close_pattern: "" };
  if (marks) {
    // An answer may well speak of `<think>`. The other marks are special tokens, which mean the same anywhere.
    const start = marks.close === THINK.close || !marks.open ? "^" : "";
    const [open_pattern, close_pattern] = [
      `${start}\\s*${escapeRegExp(marks.open)}`,
      `${escapeRegExp(marks.close)}\\n*`,
    ];
    fields.reasoning_content = { open_pattern, close_pattern, repeats: true, join: "\n" };
  }
  return responseTemplateSchema.parse({ fields });
}

function toolCallOf(call: Value, tools: Tool[], takesParameters: boolean): ToolCall | undefined {
  const called = asDict(asDict(call)?.get("function"));
  const args = asDict(called?.get("arguments") ?? (takesParameters && called?.get("parameters")));
  // Several SDKs throw on a tool that they never offered, and a rollout that fails teaches nothing.
  const name = tools.find((tool) => tool.function.name === called?.get("name"))?.function.name;
  if (!args || name === undefined) return undefined;
  return {
    id: `call_${randomBytes(12).toString("hex")}`,
    type: "function",
    function: { name, arguments: dumps(args) },
  };
}

/** Where calls are the whole answer, any answer that starts as Llama's calls do is held back. */
const wholeCallStart = (text: string) => /^\s*[{<]/.exec(text)?.[0];

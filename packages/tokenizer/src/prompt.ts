import { type Chat, type ChatMessage, isObject, type Tool } from "@agl/types";
import { respace } from "./json-text.js";
import { END_THINK, isOpened, splitThought, THINK, THOUGHT_CLOSING } from "./reasoning.js";
import type { ChatTemplate } from "./template.js";
import { openCall, type ToolFormat, writeCall } from "./tool-formats.js";

/** How one model is spoken to. */
export interface Dialect {
  template: ChatTemplate;
  format: ToolFormat;
  quote(text: string): string;
}

type Turn = Omit<ChatMessage, "content" | "tool_calls"> & { content: string };

/** The text of a prompt, in which only the template's own special tokens are left unquoted. */
export function writePrompt(chat: Chat, { template, format, quote }: Dialect, generationPrompt: boolean): string {
  const tools = offeredTools(chat);
  const templateKnowsTools = template.toolFormat === format;

  let turns = chat.messages.map((message) => withCallsAsText(message, format));
  if (!templateKnowsTools) {
    turns = withResultsAsUserTurns(turns);
    if (tools) turns = withInstruction(turns, describeTools(tools, format));
  }
  if (chat.responseSchema) {
    const schema = respace(JSON.stringify(chat.responseSchema));
    turns = withInstruction(turns, `Give your final answer as JSON alone, matching this JSON schema:\n${schema}`);
  }

  const shownTools = templateKnowsTools ? tools : undefined;
  const text = template.render(quoteAll(turns, quote), quoteAll(shownTools, quote), generationPrompt);
  const opening = generationPrompt ? forcedOpening(chat, format) : "";
  const endOfThought = opening && isOpened(template.reasoning) ? THOUGHT_CLOSING : "";
  return text + endOfThought + quote(opening);
}

/**
 * A chat's last message as the model would sample it, and the prompt before that. The template's own spelling stands
 * unless it leaves the prompt or cuts the reasoning, as DeepSeek R1's does from every finished turn.
 */
export function writeExchange(chat: Chat, dialect: Dialect): { prompt: string; reply: string } {
  const { template, format, quote } = dialect;
  const past = { ...chat, messages: chat.messages.slice(0, -1) };
  const prompt = writePrompt(past, dialect, true);
  const message = chat.messages.at(-1) as ChatMessage;

  const opening = forcedOpening(past, format);
  if (opening) {
    const calls = withCallsAsText({ ...message, content: null }, format).content;
    if (!calls.startsWith(opening)) return writeExchange({ ...chat, toolChoice: "auto" }, dialect);
    return { prompt, reply: quote(calls.slice(opening.length)) + template.closing };
  }

  // Datasets write reasoning into the content as often as beside it.
  const content = message.content ?? "";
  const inline = splitThought(content, content.includes(END_THINK) ? template.reasoning : "none");
  const reply = { ...message, content: inline.answer, reasoning_content: message.reasoning_content || inline.thought };
  const mayThink = template.reasoning !== "none" && !prompt.trimEnd().endsWith(END_THINK);
  const thought = mayThink ? quote(reply.reasoning_content?.trim() ?? "") : "";
  const whole = writePrompt({ ...chat, messages: [...past.messages, reply] }, dialect, false);
  const templated = whole.slice(prompt.length);
  const opened = isOpened(template.reasoning);
  const keepsThought = templated.includes(END_THINK) ? templated.includes(thought) : !thought && !opened;
  if (whole.startsWith(prompt) && keepsThought) return { prompt, reply: templated };

  const reasoning = opened ? thought + THOUGHT_CLOSING : thought && `${THINK}\n${thought}${THOUGHT_CLOSING}`;
  return { prompt, reply: reasoning + quote(withCallsAsText(reply, format).content) + template.closing };
}

/** Nothing stops a model from calling a tool that it can see, so `toolChoice: "none"` hides them. */
export function offeredTools({ tools, toolChoice }: Chat): Tool[] | undefined {
  if (!tools?.length || toolChoice === "none") return undefined;
  // `strict` is for the sampler.
  return tools.map(({ type, function: { strict: _, ...shown } }) => ({ type, function: shown }));
}

/** The start of a forced tool call, which is given to the model as prompt. Empty when the model may choose. */
export function forcedOpening(chat: Chat, format: ToolFormat): string {
  const { toolChoice } = chat;
  if (!offeredTools(chat)) return "";
  if (typeof toolChoice === "object") return openCall(format, toolChoice.function.name);
  return toolChoice === "required" ? openCall(format) : "";
}

/** Templates would write the same text, but from parsed arguments, which have lost the spelling of their numbers. */
function withCallsAsText({ tool_calls: calls, content, ...rest }: ChatMessage, format: ToolFormat): Turn {
  const written = (calls ?? []).map((call) => writeCall(format, call.function)).join(format.separator);
  return { ...rest, content: [content, written].filter(Boolean).join("\n") };
}

/** Consecutive tool results share one user turn, as in the Hermes format. */
function withResultsAsUserTurns(turns: Turn[]): Turn[] {
  const merged: Turn[] = [];
  for (const [index, turn] of turns.entries()) {
    const result = `<tool_response>\n${turn.content}\n</tool_response>`;
    const previous = merged.at(-1);
    if (turn.role !== "tool") merged.push(turn);
    else if (previous && turns[index - 1]?.role === "tool") previous.content += `\n${result}`;
    else merged.push({ role: "user", content: result });
  }
  return merged;
}

/** Instructions join the system turn, where they stay put as the chat grows. */
function withInstruction(turns: Turn[], instruction: string): Turn[] {
  const [first, ...rest] = turns;
  if (first?.role !== "system") return [{ role: "system", content: instruction }, ...turns];
  return [{ ...first, content: `${first.content}\n\n${instruction}` }, ...rest];
}

function describeTools(tools: Tool[], format: ToolFormat): string {
  return [
    "You can call these functions:",
    "<tools>",
    ...tools.map((tool) => respace(JSON.stringify(tool))),
    "</tools>",
    "",
    "To call one, write its name and arguments like this:",
    writeCall(format, { name: "function_name", arguments: '{"argument_name": "value"}' }),
  ].join("\n");
}

/** A copy with every string and key quoted. Undefined members are dropped, since templates print them as null. */
function quoteAll<T>(value: T, quote: Dialect["quote"]): T {
  if (typeof value === "string") return quote(value) as T;
  if (Array.isArray(value)) return value.map((item) => quoteAll(item, quote)) as T;
  if (!isObject(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [quote(key), quoteAll(member, quote)])) as T;
}

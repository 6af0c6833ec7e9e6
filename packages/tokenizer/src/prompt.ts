import type { Chat, ChatMessage } from "@agl/types";
import type { Dialect } from "./dialect.js";
import { isOpened, splitThought, THINK } from "./reasoning.js";
import { offeredTools } from "./template.js";

type Quote = (text: string) => string;

/** The text of a prompt, in which only the template's own special tokens are left unquoted. */
export function writePrompt(chat: Chat, dialect: Dialect, quote: Quote, generationPrompt: boolean): string {
  const text = dialect.render(chat, generationPrompt);
  const opening = generationPrompt ? forcedOpening(chat, dialect, quote) : "";
  return text + (opening && isOpened(dialect.reasoningAfter(chat)) ? thoughtClosing(dialect) : "") + opening;
}

const thoughtClosing = ({ marks = THINK }: Dialect) => `\n${marks.close}${marks.close === THINK.close ? "\n\n" : ""}`;

/** The start of a forced tool call, which is given to the model as prompt. Empty when the model may choose. */
export function forcedOpening(chat: Chat, { format }: Dialect, quote: Quote = (text) => text): string {
  const { toolChoice } = chat;
  if (!offeredTools(chat)) return "";
  // It stops where tokenizers end a token, which is before a space.
  if (typeof toolChoice === "object") return format.begin(quote(toolChoice.function.name)).replace(/ $/, "");
  return toolChoice === "required" ? (format.begin("\uFDD1").split("\uFDD1")[0] as string) : "";
}

/**
 * A chat's last message as the model would sample it, and the prompt before that. The template's own spelling stands
 * unless it leaves the prompt or cuts the reasoning, as DeepSeek R1's does from every finished turn.
 */
export function writeExchange(chat: Chat, dialect: Dialect, quote: Quote): { prompt: string; reply: string } {
  const past = { ...chat, messages: chat.messages.slice(0, -1) };
  const prompt = writePrompt(past, dialect, quote, true);
  const message = chat.messages.at(-1) as ChatMessage;
  const calls = message.tool_calls?.length ? dialect.spellCalls(message) : "";

  const opening = forcedOpening(past, dialect, quote);
  if (opening) {
    if (calls.startsWith(opening)) return { prompt, reply: calls.slice(opening.length) };
    return writeExchange({ ...chat, toolChoice: "auto" }, dialect, quote);
  }

  // Datasets write reasoning into the content as often as beside it.
  const reasoning = dialect.reasoningAfter(past);
  const { open, close } = dialect.marks ?? THINK;
  const content = message.content ?? "";
  const { answer, thought: inline } = splitThought(content, content.includes(close) ? reasoning : "none");
  const reply = { ...message, content: answer, reasoning_content: message.reasoning_content || inline };
  const mayThink = reasoning !== "none" && !prompt.trimEnd().endsWith(close);
  const thought = mayThink ? quote(reply.reasoning_content?.trim() ?? "") : "";
  const whole = dialect.render({ ...chat, messages: [...past.messages, reply] }, false);
  const templated = whole.slice(prompt.length);
  const opened = isOpened(reasoning);
  const keepsThought = templated.includes(close) ? templated.includes(thought) : !thought && !opened;
  if (whole.startsWith(prompt) && keepsThought) return { prompt, reply: templated };

  const start = opened || thought ? `${opened ? "" : `${open}\n`}${thought}${thoughtClosing(dialect)}` : "";
  if (calls) return { prompt, reply: start + [quote(answer), calls].filter(Boolean).join("\n") };
  return { prompt, reply: start + dialect.beforeAnswer + quote(answer) + dialect.closing };
}

import type { Chat, ChatMessage } from "@agl/types";
import type { Dialect } from "./dialect.js";
import { isOpened, splitThought, THINK } from "./reasoning.js";

/**
 * A chat's last message as the model would sample it, and the prompt before that. The template's own spelling stands
 * unless it leaves the prompt or cuts the reasoning, as DeepSeek R1's does from every finished turn.
 */
export function writeExchange(
  chat: Chat,
  dialect: Dialect,
  quote: (text: string) => string,
): { prompt: string; reply: string } {
  const past = { ...chat, messages: chat.messages.slice(0, -1) };
  const prompt = dialect.render(past, true);
  const message = chat.messages.at(-1) as ChatMessage;
  const calls = message.tool_calls?.length ? dialect.spellCalls(message) : "";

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

  const closing = `\n${close}${close === THINK.close ? "\n\n" : ""}`;
  const start = opened || thought ? `${opened ? "" : `${open}\n`}${thought}${closing}` : "";
  if (calls) return { prompt, reply: start + [quote(answer), calls].filter(Boolean).join("\n") };
  return { prompt, reply: start + dialect.beforeAnswer + quote(answer) + dialect.closing };
}

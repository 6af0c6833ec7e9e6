import { AglError, type Chat, type ChatMessage } from "@agl/types";
import { commonLength } from "@agl/types/internal";

export type Redact = (message: ChatMessage) => ChatMessage | Promise<ChatMessage>;

/** A copy of a message, as it may be stored. The hook may change that copy in place. */
export async function redactMessage(message: ChatMessage, redact: Redact | undefined): Promise<ChatMessage> {
  const copy = structuredClone(message);
  if (!redact) return copy;
  const redacted = await redact(copy);
  if (redacted?.role === message.role && redacted.content !== undefined) return withImagesMoved(redacted, message);
  const remedy = "Return the message, changed or not, with its `role` and its `content`.";
  throw new AglError("AGL_INVALID_OPTION", `\`redact\` returned something other than a message. ${remedy}`);
}

export async function redactChat(chat: Chat, redact: Redact | undefined): Promise<Chat> {
  if (!redact) return chat;
  return { ...chat, messages: await Promise.all(chat.messages.map((message) => redactMessage(message, redact))) };
}

/** An image's place counts characters, so one that follows a change in the text stays as far from the end as it was. */
function withImagesMoved(message: ChatMessage, original: ChatMessage): ChatMessage {
  const [before, after] = [original.content ?? "", message.content ?? ""];
  if (!message.images || after === before) return message;
  const unchanged = commonLength(before.split(""), after.split(""));
  const moved = (at: number) => (at <= unchanged ? at : Math.max(unchanged, at + after.length - before.length));
  return { ...message, images: message.images.map((image) => ({ ...image, at: moved(image.at) })) };
}

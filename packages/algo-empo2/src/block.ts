import type { Call, Chat } from "@agl/types";

const OPENING = "<tip>\nFrom earlier attempts:\n";
const CLOSING = "\n</tip>";

/** The text that a call is shown for these tips. Demonstrations for a warm start should use it too. */
export function tipBlock(tips: readonly string[]): string {
  return OPENING + tips.map(oneLine).join("\n") + CLOSING;
}

/** A tip is a model's own text, which must not be able to close its block or pass for two tips. */
export function oneLine(text: string): string {
  return text
    .replace(/<\/?tip>/gi, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** Puts the block at the end of the last user or tool message. */
export function afterLastInput(chat: Chat, block: string): Chat {
  const last = chat.messages.findLast(({ role }) => role === "user" || role === "tool");
  if (last) last.content = `${last.content ?? ""}\n\n${block}`;
  else chat.messages.push({ role: "user", content: block });
  return chat;
}

/** Read from the record, since a resumed run takes over rollouts whose searches it never saw. */
export function countTips({ request, sent }: Call): number {
  const linesIn = (chat?: Chat | null) =>
    (chat?.messages ?? [])
      .flatMap(({ content }) => content?.split(OPENING).slice(1) ?? [])
      .flatMap((rest) => rest.split(CLOSING, 1)[0]?.split("\n")).length;
  return sent ? linesIn(sent) - linesIn(request) : 0;
}

// What every source gives, and every algorithm here takes: replies, and what was said of them.
import type { Chat, ChatMessage, Json, Tool } from "@agl/types";

/** The assistant's message at `index` of a chat. */
export interface Reply {
  chat: Chat;
  index: number;
  /** It hit the length limit or a content filter, so the model did not choose to end it there. */
  isCutOff?: boolean;
  /** Someone has said what it should have been. */
  isCorrected?: boolean;
  /** Gives the chat with its images' bytes, which are left where they are until its batch trains. */
  withImages?(chat: Chat): Promise<Chat>;
}

/** A line of a file, a rollout, or the part of a recorded episode that one piece of feedback speaks of. */
export interface Example {
  /** Where it was read, for a person who must find it. */
  source: string;
  replies: Reply[];
  /** Of all the replies together. Unset where none was asked for, and null where one is missing. */
  reward?: number | null;
  /** Makes `replies` the better of two ways to answer, as a correction is. These are the worse. */
  rejected?: Reply[];
  /** Whether each reply is a model call from a store, where the same call often recurs. */
  isStored?: boolean;
  /** What a rollout played. */
  task?: Json;
  metadata: Record<string, unknown>;
}

/** Replies that train together or not at all. */
export type Item = Pick<Example, "source" | "replies">;

/** What a `filter` is shown. */
export interface ExampleView extends Pick<Example, "source" | "reward" | "metadata"> {
  /** Up to the last reply, in OpenAI's form. */
  messages: ChatMessage[];
  tools?: Tool[];
}

export function viewOf({ source, reward, metadata, replies }: Example): ExampleView {
  const { messages = [], tools } = replies.at(-1)?.chat ?? {};
  return { source, reward, metadata, messages, tools };
}

/** Praise for a conversation does not reach a reply in it that someone has corrected. */
export const uncorrected = (replies: Reply[]) => replies.filter(({ isCorrected }) => !isCorrected);

export const promptOf = ({ chat, index }: Reply): Chat => ({ ...chat, messages: chat.messages.slice(0, index) });
export const messageOf = ({ chat, index }: Reply) => chat.messages[index] as ChatMessage;

/** Equal for equal chats or messages, though their tool calls were given random ids. */
export const keyOf = (value: Chat | ChatMessage[]) =>
  JSON.stringify(value, (_, part) =>
    part?.role ? { ...part, tool_call_id: undefined, tool_calls: part.tool_calls?.map(functionOf) } : part,
  );
const functionOf = (call: { function: unknown }) => call.function;

/** Leaves an example out. The reason is whole sentences, the first of which starts in lower case. */
export type Skip = (source: string, reason: string) => void;

const MAX_REASONS = 10;

/** Counts what is left out by its reason, so that a million bad lines make a short report. */
export class Skipped {
  count = 0;
  readonly #kinds = new Map<string, { source: string; reason: string; count: number }>();

  readonly add: Skip = (source, reason) => {
    // The same fault in another message of another chat is the same kind.
    const name = reason.replace(/-?\d[\d.]*/g, "");
    const kind = this.#kinds.get(name) ?? { source, reason, count: 0 };
    this.#kinds.set(name, kind);
    kind.count++;
    this.count++;
  };

  /** A line for each reason, the commonest first, with the first place where it was met. */
  toString(): string {
    const lines = [...this.#kinds.values()]
      .sort((a, b) => b.count - a.count)
      .map(({ source, reason, count }) => `${source}${count > 1 ? ` and ${count - 1} more` : ""}: ${reason}`);
    const others = lines.splice(MAX_REASONS).length;
    return [...lines, ...(others > 0 ? [`And ${others} rarer reason(s).`] : [])].map((line) => `\n  ${line}`).join("");
  }
}

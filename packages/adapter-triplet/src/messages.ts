import type { Adapter, ChatMessage, Tool } from "@agl/types";
import { recordedCalls } from "./calls.js";
import { tracedConversations } from "./lightning/conversations.js";

/** A chat request followed by its reply, in OpenAI's form. */
export interface Conversation {
  messages: ChatMessage[];
  tools: Tool[] | null;
}

/** One conversation for each answered chat call of an attempt, ready for fine-tuning or for a person to read. */
export function messagesAdapter(): Adapter<Conversation[]> {
  return {
    adapt: (spans) =>
      recordedCalls(spans)?.flatMap(({ call: { request, reply } }) =>
        request && reply ? { messages: [...request.messages, reply], tools: request.tools ?? null } : [],
      ) ?? tracedConversations(spans),
  };
}

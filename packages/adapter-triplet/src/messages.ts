import type { Adapter } from "@agl/types";
import { recordedCalls } from "./calls.js";
import { type Conversation, tracedConversations } from "./lightning/conversations.js";

/** One conversation for each answered chat call of an attempt, ready for fine-tuning or for a person to read. */
export function messagesAdapter(): Adapter<Conversation[]> {
  return {
    adapt: (spans) =>
      recordedCalls(spans)?.flatMap(({ call: { request, reply } }) =>
        request && reply ? { messages: [...request.messages, reply], tools: request.tools ?? null } : [],
      ) ?? tracedConversations(spans),
  };
}

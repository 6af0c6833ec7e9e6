import { type Call, type ChatMessage, readCall, readReward, type Span, type Tool } from "@agl/types";

/** A chat request followed by its reply, in OpenAI's form. */
export interface Conversation {
  messages: ChatMessage[];
  tools: Tool[] | null;
}

export const inSequence = (spans: readonly Span[]) => spans.toSorted((a, b) => a.sequenceId - b.sequenceId);

/**
 * The calls that the gateway answered, in order, each with the last reward stored before the next one.
 * Null when the gateway recorded nothing at all, which means that another framework traced the attempt.
 */
export function recordedCalls(spans: readonly Span[]): { call: Call; reward: number | null }[] | null {
  const answered: { call: Call; reward: number | null }[] = [];
  let recorded = false;
  for (const span of inSequence(spans)) {
    const call = readCall(span);
    const latest = answered.at(-1);
    recorded ||= call !== null;
    if (call?.outcome === "ok") answered.push({ call, reward: null });
    else if (latest) latest.reward = readReward(span) ?? latest.reward;
  }
  return recorded ? answered : null;
}

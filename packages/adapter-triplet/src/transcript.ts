import { type Call, type ChatMessage, readCall, type Span } from "@agl/types";
import { contentText } from "@agl/utils";
import { inSequence } from "./calls.js";

export interface TranscriptEntry {
  /** A message's role, or `observation` for `ctx.observe`, or `error` for a call that got no reply. */
  role: ChatMessage["role"] | "observation" | "error";
  /** The name of the agent whose call this belongs to. */
  agent?: string;
  /** With a mark in place of each image. */
  content: string;
  toolCalls?: { name: string; arguments: string }[];
}

/** An attempt as a person or a judge would read it: in order, and without the history that each call repeats. */
export function transcript(spans: readonly Span[]): TranscriptEntry[] {
  const histories = new Map<string | null, ChatMessage[]>();
  return inSequence(spans).flatMap((span): TranscriptEntry[] => {
    const observed = span.attributes["agl.observation.text"];
    if (typeof observed === "string") return [{ role: "observation", content: observed }];
    const call = readCall(span);
    if (!call) return [];

    const asked = call.request?.messages ?? [];
    const history = histories.get(call.agent) ?? [];
    const firstNew = asked.findIndex((message, index) => !isSame(message, history[index]));
    histories.set(call.agent, call.outcome === "ok" && call.reply ? [...asked, call.reply] : asked);
    const entries = [...(firstNew < 0 ? [] : asked.slice(firstNew)).map(entryOf), answerTo(call)];
    return entries.map((entry) => (call.agent === null ? entry : { agent: call.agent, ...entry }));
  });
}

function answerTo({ outcome, error, reply, sample }: Call): TranscriptEntry {
  if (outcome !== "ok") return { role: "error", content: error?.message ?? "The agent did not wait for the reply." };
  return reply ? entryOf(reply) : { role: "assistant", content: sample?.text ?? "" };
}

function entryOf(message: ChatMessage): TranscriptEntry {
  const { role, tool_calls: calls } = message;
  return {
    role,
    content: contentText(message),
    ...(calls?.length ? { toolCalls: calls.map((call) => call.function) } : {}),
  };
}

/** SDKs rewrite a tool call's arguments when they send it back, so calls are compared by id. */
function isSame(a: ChatMessage, b: ChatMessage | undefined): boolean {
  const ids = ({ tool_calls: calls = [] }: ChatMessage) => calls.map(({ id }) => id).join();
  return a.role === b?.role && contentText(a) === contentText(b) && ids(a) === ids(b);
}

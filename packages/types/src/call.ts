import type { Chat, ChatMessage } from "./chat.js";
import type { Tokens } from "./common.js";
import { AglError, type Failure } from "./errors.js";
import type { Sample } from "./policy.js";
import type { AttemptRef, Sampling } from "./rollout.js";
import { createSpan, type NewSpan } from "./span.js";

/** One model request, stored as one `agl.call` span before the agent is answered. */
export interface Call {
  /** The response id that the agent saw. */
  id: string;
  agent: string | null;
  outcome: "ok" | "error" | "abandoned";
  error?: Failure;
  /** Null for a call made with token ids or plain text. */
  request: Chat | null;
  /** The request after `intercept`, when that changed it. */
  sent?: Chat;
  reply: ChatMessage | null;
  /** As applied, not as asked. */
  sampling: Sampling;
  /** Null behind a hosted model, as is `sample`. */
  prompt: Tokens | null;
  /** With `sent`, the prompt that `request` would have had. */
  requestPrompt?: Tokens;
  sample: Sample | null;
  usage?: { promptTokens: number; completionTokens: number };
}

const NAME = "agl.call";
const FORMAT = 1;

export function callSpan(ref: AttemptRef, call: Call, startTime?: number): NewSpan {
  return createSpan(ref, NAME, { "agl.call.format": FORMAT, "agl.call.json": JSON.stringify(call) }, startTime);
}

/** The call that a span records, or null for any other span. */
export function readCall({ name, attributes }: Pick<NewSpan, "name" | "attributes">): Call | null {
  const { "agl.call.format": format, "agl.call.json": json } = attributes;
  if (name !== NAME || typeof json !== "string") return null;
  if (format !== FORMAT) {
    const problem = `A stored call has format ${format}, and this release reads format ${FORMAT}.`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
  }
  return JSON.parse(json) as Call;
}

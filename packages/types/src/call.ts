import type { Chat, ChatMessage } from "./chat.js";
import type { Tokens } from "./common.js";
import { AglError, type Failure } from "./errors.js";
import type { Sample, TokenSet } from "./policy.js";
import { cutPrefix, type Prefix, restorePrefix } from "./prefix.js";
import type { AttemptRef, Sampling } from "./rollout.js";
import { type Attributes, createSpan, type NewSpan, type Span } from "./span.js";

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
  /** Why a hosted model's reply ended. A sampled one's is in `sample`. */
  finish?: "end" | "stop" | "length" | "filtered";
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
const [FORMAT, TEXT] = ["agl.call.format", "agl.call.json"];
/** The id of the span that a call continues, and what was cut from the call because that span has it. */
const [CONTINUES, PREFIX] = ["agl.call.continues", "agl.call.prefix"];
/** A store keeps calls in both formats, and lists them all in the first. */
const [WHOLE, CONTINUED] = [1, 2];

export function callSpan(ref: AttemptRef, call: Call, startTime?: number): NewSpan {
  return createSpan(ref, NAME, { [FORMAT]: WHOLE, [TEXT]: JSON.stringify(withSetsOnce(call)) }, startTime);
}

/** A grammar allows the same tokens at many positions. Each repeat is stored as the index of the first. */
function withSetsOnce(call: Call): Call {
  const firsts = new Map<TokenSet | null, number>();
  const once = (set: TokenSet | null, at: number) => {
    if (set !== null && firsts.has(set)) return firsts.get(set);
    firsts.set(set, at);
    return set;
  };
  return call.sample?.allowed
    ? ({ ...call, sample: { ...call.sample, allowed: call.sample.allowed.map(once) } } as Call)
    : call;
}

function parseCall(json: string): Call {
  const call = JSON.parse(json);
  const stored: (TokenSet | null | number)[] | undefined = call.sample?.allowed;
  if (stored) call.sample.allowed = stored.map((set) => (typeof set === "number" ? stored[set] : set));
  return call;
}

/** A call that the store has acknowledged. */
export interface StoredCall {
  spanId: string;
  call: Call;
}

/** A span with only what a call adds to an earlier one of its attempt, so that an episode is stored once. */
export function continuedCallSpan(ref: AttemptRef, call: Call, earlier: StoredCall, startTime?: number): NewSpan {
  const { request, sent, prompt, requestPrompt } = earlier.call;
  const { rest, prefix } = cutPrefix(withSetsOnce(call), { request, sent, prompt, requestPrompt });
  if (!prefix) return callSpan(ref, call, startTime);
  const link = { [CONTINUES]: earlier.spanId, [PREFIX]: JSON.stringify(prefix) };
  return createSpan(ref, NAME, { [FORMAT]: CONTINUED, [TEXT]: JSON.stringify(rest), ...link }, startTime);
}

/** A stored call, and the one that it continues. */
interface Link {
  attributes: Attributes;
  earlier: Link | undefined;
  /** Parsed on first use. `call` has its messages whole, and its token ids as they were stored. */
  parsed?: { call: Call; prefix: Record<string, Prefix> };
  /** The whole token ids that have been asked for. */
  tokens?: Partial<Record<TokenField, Tokens>>;
}
const TOKEN_FIELDS = ["prompt", "requestPrompt"] as const;
type TokenField = (typeof TOKEN_FIELDS)[number];

/** By a joined span's attributes. It lets `readCall` skip writing out and parsing the whole past for every turn. */
const joined = new WeakMap<Attributes, Link>();

/** A rollout's spans, in sequence, with every call whole. Nothing is put together until it is read. */
export function joinCalls(spans: Span[]): Span[] {
  const links = new Map<string, Link>();
  return spans.map((span) => {
    if (span.name !== NAME) return span;
    const { [CONTINUES]: continues, [PREFIX]: _, ...others } = span.attributes;
    const earlier = others[FORMAT] === CONTINUED ? links.get(`${span.attemptId}\n${continues}`) : undefined;
    const link = { attributes: span.attributes, earlier };
    if (earlier || others[FORMAT] === WHOLE) links.set(`${span.attemptId}\n${span.spanId}`, link);
    if (!earlier) return span;
    const attributes = {
      ...others,
      [FORMAT]: WHOLE,
      get [TEXT]() {
        return JSON.stringify(withSetsOnce(wholeCall(link)));
      },
    };
    joined.set(attributes, link);
    return { ...span, attributes };
  });
}

/** Its prompts are put together only if they are read, since all of an episode's take the square of its length. */
function wholeCall(link: Link): Call {
  const { call: shared, prefix } = parse(link);
  // Calls share their past, and a reader who edits one's messages must not change the others'.
  const copy = (chat: Chat) => ({ ...chat, messages: chat.messages.map((message) => ({ ...message })) });
  const { request, sent } = shared;
  const call = { ...shared, request: request && copy(request), ...(sent && { sent: copy(sent) }) };
  for (const field of TOKEN_FIELDS.filter((name) => prefix[name])) {
    const set = (value: unknown) => Object.defineProperty(call, field, { value, writable: true });
    Object.defineProperty(call, field, { get: () => tokensOf(link, field), set });
  }
  return call;
}

function parse(last: Link): Required<Link>["parsed"] {
  const unparsed: Link[] = [];
  for (let link: Link | undefined = last; link && !link.parsed; link = link.earlier) unparsed.push(link);
  for (const link of unparsed.reverse()) {
    const prefix = JSON.parse(String(link.attributes[PREFIX] ?? "{}"));
    const chats = { request: prefix.request, sent: prefix.sent };
    const call = restorePrefix(parseCall(String(link.attributes[TEXT])), chats, link.earlier?.parsed?.call) as Call;
    link.parsed = { call, prefix };
  }
  return last.parsed as Required<Link>["parsed"];
}

function tokensOf(last: Link, field: TokenField): Tokens {
  const known = last.tokens?.[field];
  if (known) return known;
  const parts: Tokens[] = [];
  let missing = Number.POSITIVE_INFINITY;
  for (let link: Link | undefined = last; link?.parsed && missing > 0; link = link.earlier) {
    const [repeated] = (link.parsed.prefix[field] ?? [0]) as [number];
    if (missing > repeated) parts.push(link.parsed.call[field]?.slice(0, missing - repeated) ?? []);
    missing = Math.min(missing, repeated);
  }
  const tokens = ([] as Tokens).concat(...parts.reverse());
  last.tokens = { ...last.tokens, [field]: tokens };
  return tokens;
}

/** The call that a span records, or null for any other span. */
export function readCall({ name, attributes }: Pick<NewSpan, "name" | "attributes">): Call | null {
  if (name !== NAME) return null;
  const link = joined.get(attributes);
  if (link) return wholeCall(link);
  const { [FORMAT]: format, [TEXT]: json } = attributes;
  if (typeof json !== "string") return null;
  if (format === WHOLE) return parseCall(json);
  if (format === CONTINUED) {
    const problem = `A stored call continues span ${attributes[CONTINUES]}, and cannot be read without it.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Take calls from the store's \`listSpans\`.`);
  }
  const problem = `A stored call has format ${format}, and this release reads formats up to ${CONTINUED}.`;
  throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
}

// A recording is made of a store's ordinary records, so any store can hold one:
//
//   an episode   a finished rollout of the run "recording", whose `groupId` is the key of its conversation so far
//   a call       one of its `agl.call` spans, as in training but without token ids
//   feedback     one of its `agl.feedback` spans, of which the later overrules the earlier
//
// A reply's id is a prefix, its episode's id and its span's id. So feedback finds its call with no index of replies.
import { hash, randomBytes } from "node:crypto";
import { join } from "node:path";
import {
  AglError,
  type Answered,
  type AttemptRef,
  type Call,
  type Chat,
  type ChatMessage,
  createSpan,
  type Feedback,
  type NewSpan,
  type Rollout,
  type RolloutRequest,
  readCall,
  type Span,
} from "@agl/types";
import { callSpan, continuedCallSpan, redactSpan, type StoredCall } from "@agl/types/internal";
import { parseJson } from "@agl/utils";
import { z } from "zod";

export interface RecordedEpisode {
  id: string;
  /** As its calls gave it, or null if they were grouped by their history. */
  name: string | null;
  /** In Unix seconds, as is a call's `time`. */
  startTime: number;
  /** That of the last call that has one. */
  reward: number | null;
  calls: RecordedCall[];
}

export interface RecordedCall extends Pick<Call, "id" | "agent" | "sampling" | "usage">, Required<Feedback> {
  time: number;
  model: string;
  checkpoint: string | null;
  request: Chat;
  reply: ChatMessage;
  finish: Answered["finish"];
}

export const RUN_ID = "recording";
export const storeFileIn = (dir: string) => join(dir, "store.sqlite");

const FORMAT = 1;
const HEADER = "agl.recording";
const [MODEL, CHECKPOINT] = ["agl.call.model", "agl.call.checkpoint"];
const [FEEDBACK, SUBJECT, TEXT] = ["agl.feedback", "agl.feedback.span", "agl.feedback.json"];

const digest = (text: string) => hash("sha256", text).slice(0, 24);
const REPLY_ID = /([\da-f]{24})([\da-f]{16})$/;

export const newEpisodeId = () => randomBytes(12).toString("hex");
export const idOfEpisodeNamed = digest;

export interface ReplyRef {
  episodeId: string;
  spanId: string;
}

export const newReply = (episodeId: string): ReplyRef => ({ episodeId, spanId: randomBytes(8).toString("hex") });
export const writeReplyId = (prefix: string, { episodeId, spanId }: ReplyRef) => prefix + episodeId + spanId;

export function readReplyId(id: string): ReplyRef | undefined {
  const [, episodeId, spanId] = REPLY_ID.exec(id) ?? [];
  return episodeId && spanId ? { episodeId, spanId } : undefined;
}

/** Ignores what SDKs change when they send a reply back: outer whitespace, reasoning and the spelling of JSON. */
export function conversationKey(messages: ChatMessage[]): string {
  const essence = messages.map(({ role, content, images = [], tool_calls: calls = [] }) => [
    role,
    content?.trim() ?? "",
    images.map((image) => image.hash),
    calls.map(({ id, function: call }) => [id, call.name, parseJson(call.arguments) ?? call.arguments]),
  ]);
  return digest(JSON.stringify(essence));
}

/** The key of the conversation that a request carries on, unless it opens one. */
export function keyOfPast({ messages }: Chat): string | undefined {
  const past = messages.slice(0, messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return past.length > 0 ? conversationKey(past) : undefined;
}

const headerSchema = z.object({ format: z.literal(FORMAT), name: z.string().nullable(), keepDays: z.number() });
type Header = Omit<z.output<typeof headerSchema>, "format">;

/** It is started at once, so that no runner which shares the store can claim it. */
export function episodeRequest(id: string, header: Header): RolloutRequest {
  return { id, runId: RUN_ID, input: null, metadata: { [HEADER]: { format: FORMAT, ...header } }, start: {} };
}

export function headerOf({ id, metadata }: Rollout): Header {
  const header = headerSchema.safeParse(metadata[HEADER]).data;
  if (header) return header;
  const problem = `Episode ${id} of the recording is not in format ${FORMAT}, which is the latest that this release reads.`;
  throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
}

/** With `earlier`, the span holds only what the call adds to that one. */
export function spanOfCall(
  ref: AttemptRef,
  { spanId, call }: StoredCall,
  { model, checkpoint, time }: Pick<Answered, "model" | "checkpoint"> & { time: number },
  earlier?: StoredCall,
): NewSpan {
  const span = earlier ? continuedCallSpan(ref, call, earlier, time) : callSpan(ref, call, time);
  const attributes = { ...span.attributes, [MODEL]: model, ...(checkpoint && { [CHECKPOINT]: checkpoint }) };
  return redactSpan({ ...span, spanId, attributes });
}

export function spanOfFeedback(call: Span, feedback: Feedback): NewSpan {
  return redactSpan(createSpan(call, FEEDBACK, { [SUBJECT]: call.spanId, [TEXT]: JSON.stringify(feedback) }));
}

/** Where feedback stands on the call with this span. */
export function feedbackOn(spanId: string, spans: Span[]): Required<Feedback> {
  const given = spans.filter(({ name, attributes }) => name === FEEDBACK && attributes[SUBJECT] === spanId);
  const changes = given.map(({ attributes }): Feedback => JSON.parse(String(attributes[TEXT])));
  return Object.assign({ reward: null, correction: null }, ...changes);
}

export function episodeOf(rollout: Rollout, spans: Span[]): RecordedEpisode {
  const { name } = headerOf(rollout);
  const calls = spans.flatMap((span): RecordedCall[] => {
    const call = readCall(span);
    if (!call?.request || !call.reply) return [];
    const { id, agent, request, reply, finish = "end", sampling, usage } = call;
    const { [MODEL]: model, [CHECKPOINT]: checkpoint } = span.attributes;
    const source = { time: span.startTime ?? 0, model: String(model), checkpoint: checkpoint?.toString() ?? null };
    const feedback = feedbackOn(span.spanId, spans);
    return [{ id, ...source, agent, request, reply, finish, sampling, usage, ...feedback }];
  });
  const reward = calls.findLast((call) => call.reward !== null)?.reward ?? null;
  return { id: rollout.id, name, startTime: rollout.startTime, reward, calls };
}

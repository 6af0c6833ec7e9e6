// A recording is made of a store's ordinary records, so any store can hold one:
//
//   an episode   a finished rollout of the run "recording"
//   a call       one of its `agl.call` spans, as in training but without token ids
//   feedback     one of its `agl.feedback` spans, of which the later overrules the earlier
//   a mark       an empty rollout for each reply of an unnamed episode, whose `groupId` is its conversation's key
//   the limit    one more rollout, which says how long episodes are kept
//
// A reply's id is a prefix, its episode's id and its span's id. So feedback finds its call with no index of replies.
import { hash, randomBytes } from "node:crypto";
import { join } from "node:path";
import {
  AglError,
  type Answered,
  type Attempt,
  type AttemptRef,
  type Call,
  type Chat,
  type ChatMessage,
  createSpan,
  type Feedback,
  isFinished,
  type JsonObject,
  type NewSpan,
  type Rollout,
  type RolloutRequest,
  readCall,
  type Span,
  type Store,
} from "@agl/types";
import { callSpan, continuedCallSpan, redactSpan, type StoredCall } from "@agl/types/internal";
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

export const [RUN_ID, MARKS_RUN_ID] = ["recording", "recording-marks"];
export const storeFileIn = (dir: string) => join(dir, "store.sqlite");

const FORMAT = 1;
const HEADER = "agl.recording";
const [MODEL, CHECKPOINT] = ["agl.call.model", "agl.call.checkpoint"];
const [FEEDBACK, SUBJECT, TEXT] = ["agl.feedback", "agl.feedback.span", "agl.feedback.json"];

const REPLY_ID = /([\da-f]{24})([\da-f]{16})$/;

export const newEpisodeId = () => randomBytes(12).toString("hex");
export const idOfEpisodeNamed = (name: string) => hash("sha256", name).slice(0, 24);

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

const format = z.literal(FORMAT);
const headerSchema = z.object({ format, name: z.string().nullable() });
const limitSchema = z.object({ format, keepDays: z.number() });

function requestFor(id: string, runId: string, header: JsonObject = {}): RolloutRequest {
  return { id, runId, input: null, metadata: { [HEADER]: { format: FORMAT, ...header } } };
}

function read<Header>(schema: z.ZodType<Header>, { id, metadata }: Rollout): Header {
  const header = schema.safeParse(metadata[HEADER]).data;
  if (header) return header;
  const problem = `The recording's rollout ${id} is not in format ${FORMAT}, which is the latest that this release reads.`;
  throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
}

export const episodeRequest = (id: string, name: string | null) => requestFor(id, RUN_ID, { name });
export const limitRequest = (keepDays: number) => requestFor("recording-limit", "recording-limit", { keepDays });
export const limitOf = (rollout: Rollout) => read(limitSchema, rollout).keepDays;

export const markId = (ref: ReplyRef) => writeReplyId("mark-", ref);
export const markRequest = (ref: ReplyRef, key: string) => ({ ...requestFor(markId(ref), MARKS_RUN_ID), groupId: key });

/** Adds a rollout unless it is there. It never waits in the queue, where a runner that shares the store could claim it. */
export async function enqueueFinished(store: Store, request: RolloutRequest): Promise<Rollout & { attempt: Attempt }> {
  const [rollout] = await store.enqueue([{ ...request, start: {} }]);
  if (!rollout?.attempt) throw new AglError("AGL_STORAGE", "The store did not start a rollout that it was asked to.");
  if (!isFinished(rollout)) await store.updateAttempt(rollout.attempt, { status: "succeeded" });
  return { ...rollout, attempt: rollout.attempt };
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
  const { name } = read(headerSchema, rollout);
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

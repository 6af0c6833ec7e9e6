import { isDeepStrictEqual } from "node:util";
import { readTraining } from "@agl/adapter-triplet";
import { type StoredResult, whyFailed } from "@agl/runs";
import type { Attempt, Attributes, Call, ChatMessage, Json, Metrics, PlacedImage, ToolCall } from "@agl/types";
import { contentText } from "@agl/utils";
import { counted, markImages } from "../display/format.js";

export interface Turn {
  role: string;
  /** With a mark in place of each of `images`. */
  text: string;
  images?: PlacedImage[];
  /** On the model's own turns. */
  call?: Fate & {
    agent: string | null;
    finish: string;
    toolCalls: ToolCall["function"][];
    /** Empty behind a hosted model. */
    tokens: { id: number; text: string | null; logprob: number }[];
  };
}

/** What became of a model call. */
interface Fate {
  /** Whether it was in the loss. Null if the algorithm has not said: not yet, or not at all, as in runs of 0.1.0. */
  trained: boolean | null;
  advantage?: number;
  /** Why it was left out, as in the metric `calls/dropped/…`. */
  dropped?: string;
}

export interface Transcript {
  id: string;
  group: string | null;
  task: Json;
  status: string;
  error: string | null;
  reward: number | null;
  /** The reward's named parts, and the agent's own metrics. */
  metrics: Metrics;
  /** What judges said. */
  reasons: string[];
  /** What the algorithm recorded, such as the mode of EMPO² and the `intrinsicReward` that it added. */
  notes: Attributes;
  turns: Turn[];
}

export function transcriptOf(result: StoredResult): Transcript {
  const { rollout, calls, spans, reward, metrics } = result;
  const turns: Turn[] = [];
  let shown: Turn[][] = [];
  const fates = fatesOf(result);
  for (const [index, call] of calls.entries()) {
    const prompt = (call.sent ?? call.request)?.messages.map(turnOf) ?? [];
    // A call repeats the conversation so far, as it was sent or as the agent wrote it. Only the new part is shown.
    const isNew = (turn: Turn, index: number) => !shown.some((past) => repeats(turn, past[index]));
    const firstNew = prompt.findIndex(isNew);
    turns.push(...(firstNew < 0 ? prompt.slice(-1) : prompt.slice(firstNew)), replyOf(call, fates[index] as Fate));
    const reply = call.reply ? [turnOf(call.reply)] : [];
    shown = [prompt, call.request?.messages.map(turnOf) ?? []].map((past) => [...past, ...reply]);
  }
  // Names first, since reading a call's text puts its whole conversation together.
  const reasons = spans.flatMap(({ attributes }) =>
    Object.keys(attributes).flatMap((name) => (name.endsWith(".reason") ? String(attributes[name]) : [])),
  );
  const notes = spans.findLast(({ name }) => name === "agl.note")?.attributes ?? {};
  const { id, groupId: group, input: task, status } = rollout;
  const error = failureIn(result)?.message ?? null;
  return { id, group, task, status, error, reward, metrics, reasons, notes, turns };
}

/** An SDK may send a reply back trimmed, or with its tool's arguments spaced another way. */
function repeats(turn: Turn, past: Turn | undefined): boolean {
  if (turn.role !== past?.role) return false;
  const bare = ({ text }: Turn) => text.replace(/\s/g, "");
  return turn.text === past.text || (turn.role === "assistant" && bare(turn) === bare(past));
}

/** For each call, what the algorithm recorded of it. Nothing is inferred from rewards, which would be a guess. */
export function fatesOf({ rollout, calls, spans }: StoredResult): Fate[] {
  const training = readTraining(spans);
  return calls.map(({ id, selected }) => {
    const fate = training?.calls[id];
    if (fate) return { trained: "advantage" in fate, ...fate };
    return { trained: !training && rollout.mode === "train" && selected ? null : false };
  });
}

/** The step that used a rollout. Under `partial` and `async` that may come after the one that launched it. */
export const trainedAt = ({ spans }: StoredResult) => readTraining(spans)?.step ?? null;

/** What went wrong in a rollout: in its agent, in the model, or in a function that should have scored it. */
export function failureIn(result: StoredResult): Omit<NonNullable<Attempt["error"]>, "code"> | undefined {
  const { rollout, spans } = result;
  if (rollout.status === "cancelled") return undefined;
  const unscored = spans.findLast(({ name, attributes }) => name === "agl.score" && !("agl.score.value" in attributes));
  const message = whyFailed(result) ?? (result.reward === null ? unscored?.attributes["agl.score.reason"] : undefined);
  return rollout.attempt?.error ?? (message === undefined ? undefined : { message: String(message) });
}

export function textOf(message: ChatMessage): string {
  const calls = message.tool_calls?.map(({ function: call }) => `→ ${call.name}(${call.arguments})`) ?? [];
  return [contentText(message), ...calls].filter(Boolean).join("\n");
}

function turnOf(message: ChatMessage): Turn {
  const { role, images } = message;
  return { role, text: textOf(message), ...(images && { images }) };
}

function replyOf({ agent, reply, sample, error, finish, outcome }: Call, fate: Fate): Turn {
  const tokens = (sample?.tokens ?? []).map((id, index) => ({
    id,
    text: sample?.pieces?.[index] ?? null,
    logprob: sample?.logprobs[index] ?? 0,
  }));
  const hosted = reply && [reply.reasoning_content, textOf(reply)].filter(Boolean).join("\n\n");
  // A hosted model's calls are in its text, where a sampled one's are as its template spells them.
  const toolCalls = sample ? (reply?.tool_calls ?? []).map((call) => call.function) : [];
  const call = { agent, finish: sample?.finish ?? finish ?? outcome, ...fate, toolCalls, tokens };
  return { role: "assistant", text: sample?.text ?? hosted ?? error?.message ?? "", call };
}

/** Siblings one after another, best first. The opening that they all share is shown once. */
export function describeGroup(transcripts: Transcript[]): string {
  const [first] = transcripts;
  if (!first) return "";
  const differs = (turn: Turn, index: number) =>
    turn.call || transcripts.some(({ turns }) => !isDeepStrictEqual(turns[index], turn));
  const shared = Math.max(0, first.turns.findIndex(differs));
  const scores = transcripts.map(({ reward, notes }) => [reward, notes.intrinsicReward]);
  // Some algorithms learn from equal rewards too, as from a teacher.
  const isTrained = transcripts.some(({ turns }) => turns.some(({ call }) => call?.trained));
  const isTied = !isTrained && scores.length > 1 && scores.every((score) => isDeepStrictEqual(score, scores[0]));
  const ranked = transcripts.toSorted((a, b) => (b.reward ?? -Number.MAX_VALUE) - (a.reward ?? -Number.MAX_VALUE));
  return [
    `Task: ${markImages(JSON.stringify(first.task))}`,
    ...first.turns.slice(0, shared).map(describeTurn),
    ...ranked.flatMap(({ id, reward, status, error, reasons, notes, turns }) => [
      `\nReward ${reward ?? "none"}  ${id}${status === "succeeded" && !error ? "" : `  ${status}: ${error ?? ""}`}`,
      ...turns.slice(shared).map(describeTurn),
      ...reasons.map((reason) => describeTurn({ role: "reason", text: reason })),
      ...Object.entries(notes).map(([name, value]) => describeTurn({ role: "note", text: `${name}: ${value}` })),
    ]),
    isTied ? "\nThese rollouts all scored the same, so comparing them teaches nothing." : "",
  ]
    .join("\n")
    .trimEnd();
}

function describeTurn({ role, text, call }: Turn): string {
  const body = call?.trained ? `«${text}»` : text;
  const cut = call?.finish === "length" ? ", cut off" : "";
  const kind = call?.trained === null ? "token" : call?.trained ? "trained token" : "untrained token";
  const fate = call?.trained === null ? ", no record of training" : call?.dropped ? `, dropped: ${call.dropped}` : "";
  const note = call?.tokens.length ? `  (${counted(call.tokens.length, kind)}${cut}${fate})` : "";
  return `  ${(call?.agent ?? role).padEnd(9)}  ${body.replaceAll("\n", `\n${" ".repeat(13)}`)}${note}`;
}

import { isDeepStrictEqual } from "node:util";
import { type StoredResult, whyFailed } from "@agl/runs";
import type { Attributes, Call, ChatMessage, Json, Metrics } from "@agl/types";
import { counted } from "../display/format.js";

export interface Turn {
  role: string;
  text: string;
  /** On the model's own turns. */
  call?: {
    agent: string | null;
    finish: string;
    /** Whether these tokens reach the algorithm: it is a training rollout with a reward, and the role is selected. */
    trained: boolean;
    /** Empty behind a hosted model. */
    tokens: { id: number; text: string | null; logprob: number }[];
  };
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
  for (const call of calls) {
    const prompt = (call.sent ?? call.request)?.messages.map(turnOf) ?? [];
    // A call repeats the conversation so far, as it was sent or as the agent wrote it. Only the new part is shown.
    const isNew = (turn: Turn, index: number) => !shown.some((past) => isDeepStrictEqual(turn, past[index]));
    const firstNew = prompt.findIndex(isNew);
    const trained = rollout.mode === "train" && reward !== null && call.selected;
    turns.push(...(firstNew < 0 ? prompt.slice(-1) : prompt.slice(firstNew)), replyOf(call, trained));
    const reply = call.reply ? [turnOf(call.reply)] : [];
    shown = [prompt, call.request?.messages.map(turnOf) ?? []].map((past) => [...past, ...reply]);
  }
  // Names first, since reading a call's text puts its whole conversation together.
  const reasons = spans.flatMap(({ attributes }) =>
    Object.keys(attributes).flatMap((name) => (name.endsWith(".reason") ? String(attributes[name]) : [])),
  );
  const notes = spans.findLast(({ name }) => name === "agl.note")?.attributes ?? {};
  const { id, groupId: group, input: task, status, attempt } = rollout;
  const error = attempt?.error?.message ?? whyFailed(result) ?? null;
  return { id, group, task, status, error, reward, metrics, reasons, notes, turns };
}

function turnOf({ role, content, tool_calls: calls = [] }: ChatMessage): Turn {
  const parts = [content, ...calls.map((call) => `→ ${JSON.stringify(call.function)}`)];
  return { role, text: parts.filter(Boolean).join("\n") };
}

function replyOf({ agent, reply, sample, error, outcome }: Call, trained: boolean): Turn {
  const tokens = (sample?.tokens ?? []).map((id, index) => ({
    id,
    text: sample?.pieces?.[index] ?? null,
    logprob: sample?.logprobs[index] ?? 0,
  }));
  const text = sample?.text ?? (reply ? turnOf(reply).text : (error?.message ?? ""));
  return { role: "assistant", text, call: { agent, finish: sample?.finish ?? outcome, trained, tokens } };
}

/** Siblings one after another, best first. The opening that they all share is shown once. */
export function describeGroup(transcripts: Transcript[]): string {
  const [first] = transcripts;
  if (!first) return "";
  const differs = (turn: Turn, index: number) =>
    turn.call || transcripts.some(({ turns }) => !isDeepStrictEqual(turns[index], turn));
  const shared = Math.max(0, first.turns.findIndex(differs));
  const scores = transcripts.map(({ reward, notes }) => [reward, notes.intrinsicReward]);
  const isTied = scores.length > 1 && scores.every((score) => isDeepStrictEqual(score, scores[0]));
  const ranked = transcripts.toSorted((a, b) => (b.reward ?? -Number.MAX_VALUE) - (a.reward ?? -Number.MAX_VALUE));
  return [
    `Task: ${JSON.stringify(first.task)}`,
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
  const note = call?.tokens.length
    ? `  (${counted(call.tokens.length, call.trained ? "trained token" : "untrained token")}${cut})`
    : "";
  return `  ${(call?.agent ?? role).padEnd(9)}  ${body.replaceAll("\n", `\n${" ".repeat(13)}`)}${note}`;
}

import { type TranscriptEntry, transcript } from "@agl/adapter-triplet";
import { type AlgorithmContext, type Attempt, failureOf, isObject, type RolloutResult, type Span } from "@agl/types";
import { z } from "zod";
import { json, localTime, secondsOf } from "./format.js";

export const spanVerbositySchema = z.enum(["keys", "key_values", "none"]);
type SpanVerbosity = z.output<typeof spanVerbositySchema>;

/** The log lines for one finished rollout. */
export async function report(
  { store, adapter }: AlgorithmContext,
  result: RolloutResult,
  verbosity: SpanVerbosity,
): Promise<string[]> {
  const { rollout, spans, output, reward } = result;
  const label = `[Rollout ${rollout.id}]`;
  const attempts = await store.listAttempts(rollout.id);
  const shown = verbosity === "none" ? [] : await store.listSpans(rollout.id);
  const spansOf = ({ attemptId }: Attempt) => shown.filter((span) => span.attemptId === attemptId);

  let adapted: string;
  try {
    adapted = `Adapted data: ${json(adapter.adapt(spans), verbosity === "key_values" ? undefined : abridge(result))}`;
  } catch (error) {
    adapted = `The adapter failed: ${failureOf(error).message}`;
  }

  return [
    `${label} Finished with status ${rollout.status} in ${secondsOf(rollout)} seconds.`,
    ...attempts.flatMap((attempt) => [
      ...attemptLines(attempt),
      ...spansOf(attempt).map((span) => spanLine(span, verbosity)),
    ]),
    `${label} ${adapted}`,
    ...(verbosity === "none" ? [] : transcript(spans)).map((entry) => `${label} ${entryText(entry)}`),
    ...spans.flatMap((span) => scoreText(span) ?? []).map((text) => `${label} ${text}`),
    `${label} Reward: ${reward ?? "none"}.${output === null ? "" : ` Output: ${json(output)}`}`,
  ];
}

function attemptLines({ rolloutId, sequenceId, attemptId, status, workerId, error }: Attempt): string[] {
  const label = `[Rollout ${rolloutId} | Attempt ${sequenceId}]`;
  const summary = `${label} ID: ${attemptId}. Status: ${status}. Worker: ${workerId ?? "unknown"}`;
  return error ? [summary, `${label} Error: ${error.message}`] : [summary];
}

function spanLine(span: Span, verbosity: SpanVerbosity): string {
  const { rolloutId, attemptId, spanId, sequenceId, name, startTime, endTime, attributes } = span;
  const label = `[Rollout ${rolloutId} | Attempt ${attemptId} | Span ${spanId}]`;
  const timing = `From ${localTime(startTime)}, to ${localTime(endTime)}, ${secondsOf(span)} seconds.`;
  const detail =
    verbosity === "keys" ? `Attribute keys: ${json(Object.keys(attributes))}` : `Attributes: ${json(attributes)}`;
  return `${label} #${sequenceId} (${name}) ${timing} ${detail}`;
}

function entryText({ agent, role, content, toolCalls = [] }: TranscriptEntry): string {
  const calls = toolCalls.map((call) => ` and calls ${json(call.name)} with ${json(call.arguments)}`);
  return `${agent === undefined ? role : `${role} (${agent})`}: ${json(content)}${calls.join("")}`;
}

/** What one of the config's `rewards` made of the rollout. */
function scoreText({ attributes }: Span): string | null {
  const { "agl.score.name": name, "agl.score.value": value, "agl.score.reason": reason } = attributes;
  if (name === undefined) return null;
  return `Score ${json(name)}: ${value ?? "none"}.${reason === undefined ? "" : ` Reason: ${json(reason)}`}`;
}

/** A triplet holds every token id and its whole call, which would fill the screen and say less than the transcript. */
function abridge({ calls }: RolloutResult): (value: unknown) => unknown {
  const ids = new Set<unknown>(calls.map(({ id }) => id));
  return (value) => {
    if (!isObject(value) || !isObject(value.call) || !ids.has(value.call.id)) return value;
    const count = (tokens: unknown) => (Array.isArray(tokens) ? `${tokens.length} tokens` : tokens);
    return { ...value, prompt: count(value.prompt), response: count(value.response), call: value.call.id };
  };
}

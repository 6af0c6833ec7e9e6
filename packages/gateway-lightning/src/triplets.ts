// The short form of events that the trainer learns from. Anyone may post an event, so no field can be counted on.
import { isObject, type Json, type JsonObject } from "@agl/types";
import type { Event } from "./events.js";

const objectOf = (value: Json | undefined) => (isObject(value) ? value : {});
const listOf = (value: Json | undefined) => (Array.isArray(value) ? value : []);
const pick = (from: JsonObject, ...keys: string[]) =>
  Object.fromEntries(Object.entries(from).filter(([key]) => keys.includes(key)));

export const firstChoice = (response: Json | undefined) => objectOf(listOf(objectOf(response).choices)[0]);

/** Of several model calls with one prompt only the last is kept, as the others are taken for retries. */
export function asTriplets(events: Event[]): Event[] {
  const short = events.map((event) => ({ ...event, data: shorten(event) }));
  const calls = short.filter(({ event_type }) => event_type === "model_request");
  const kept = new Set(new Map(calls.map((call) => [JSON.stringify(call.data.prompt_token_ids), call])).values());
  return short.filter((event) => event.event_type !== "model_request" || kept.has(event));
}

function shorten({ event_type, data }: Event): JsonObject {
  if (event_type === "reward") return { value: null, ...pick(data, "value", "source", "reason") };
  if (event_type !== "model_request") return data;
  const { response } = data;
  // An older form keeps a stream's chunks.
  const parts = Array.isArray(response) ? response : [response];
  const prompts = parts.flatMap((part) => [objectOf(part), firstChoice(part)].map((it) => listOf(it.prompt_token_ids)));
  return {
    prompt_token_ids: prompts.find((ids) => ids.length > 0) ?? [],
    response_token_ids: parts.flatMap((part) => listOf(firstChoice(part).token_ids)),
    response_log_probs: logprobsOf(objectOf(firstChoice(response).logprobs)),
    server: { model: null, version: null, ...pick(objectOf(data.server), "model", "version") },
    ...pick(data, "http_status", "status"),
    ...pick(objectOf(response), "error"),
  };
}

function logprobsOf({ content, token_logprobs }: JsonObject): Json {
  const values = Array.isArray(content) ? content.map((entry) => objectOf(entry).logprob ?? null) : token_logprobs;
  return Array.isArray(values) && values.every(Number.isFinite) ? values : null;
}

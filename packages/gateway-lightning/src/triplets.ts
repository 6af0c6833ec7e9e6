// The short form of events that the trainer learns from. Anyone may post an event, so no field can be counted on.
import { isObject, type Json, type JsonObject } from "@agl/types";
import { commonLength, isSameJson } from "@agl/types/internal";
import type { Event } from "./events.js";

const objectOf = (value: Json | undefined) => (isObject(value) ? value : {});
const listOf = (value: Json | undefined) => (Array.isArray(value) ? value : []);
const pick = (from: JsonObject, ...keys: string[]) =>
  Object.fromEntries(Object.entries(from).filter(([key]) => keys.includes(key)));

export const firstChoice = (response: Json | undefined) => objectOf(listOf(objectOf(response).choices)[0]);

const isCall = ({ event_type }: Event) => event_type === "model_request";

/** Of several model calls with one prompt only the last is kept, as the others are taken for retries. */
export function asTriplets(events: Event[]): Event[] {
  const short = events.map((event) => ({ ...event, data: shorten(event) }));
  const prompts = short.map((event, index) => {
    const ids = listOf(event.data.prompt_token_ids);
    return isCall(event) && ids.length > 0 ? JSON.stringify([ids, imagesIn(events[index])]) : undefined;
  });
  const last = new Map(prompts.map((prompt, index) => [prompt, index]));
  return short.filter((_, index) => prompts[index] === undefined || last.get(prompts[index]) === index);
}

/** A model server gives all images of one size the same token ids, so only the request tells them apart. */
function imagesIn(call: Event | undefined): Json[] {
  const parts = listOf(objectOf(call?.data.request).messages).flatMap((message) => listOf(objectOf(message).content));
  return parts.flatMap((part) => objectOf(part).image_url ?? []);
}

export function withoutRoutes(event: Event): Event {
  const { routed_experts: _, ...data } = event.data;
  return isCall(event) ? { ...event, data } : event;
}

/** A call's routes cover its prompt, so they replace those of the call before if it repeats or continues that one. */
export function withLatestRoutes(events: Event[]): Event[] {
  const calls = events.filter(isCall);
  const superseded = calls.filter((call, index) => {
    const next = calls[index + 1];
    if (next?.data.routed_experts == null) return false;
    const [before, prompt] = [shorten(call), listOf(shorten(next).prompt_token_ids)];
    const context = listOf(before.prompt_token_ids).concat(listOf(before.response_token_ids));
    return isSameJson(prompt, before.prompt_token_ids) || commonLength(prompt, context) === context.length;
  });
  return events.map((event) => (superseded.includes(event) ? withoutRoutes(event) : event));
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
    ...(data.routed_experts != null && pick(data, "routed_experts")),
    ...pick(data, "http_status", "status"),
    ...pick(objectOf(response), "error"),
  };
}

function logprobsOf({ content, token_logprobs }: JsonObject): Json {
  const values = Array.isArray(content) ? content.map((entry) => objectOf(entry).logprob ?? null) : token_logprobs;
  return Array.isArray(values) && values.every(Number.isFinite) ? values : null;
}

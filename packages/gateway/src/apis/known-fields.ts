import { isDeepStrictEqual } from "node:util";
import { AglError, isObject } from "@agl/types";

// A field that is dropped in silence trains or scores another agent than the one that was written. So each API lists
// what it knows, and all else is refused. Null always means "not set".

/** The field is obeyed, or cannot change the answer. */
export const ANY = "any";

/** The rule of each field of an object, or of each object in a list. A `Set` holds the values that are allowed. */
export interface Fields {
  [name: string]: typeof ANY | Set<unknown> | Fields;
}

export const any = (...names: string[]): Fields => Object.fromEntries(names.map((name) => [name, ANY]));

/** For a setting that the gateway lacks: the values that ask for what it does anyway. */
export const only = (...values: unknown[]) => new Set(values);

export function checkFields(value: unknown, fields: Fields, path = ""): void {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) checkFields(item, fields, `${path}${index}.`);
  }
  if (!isObject(value)) return;
  for (const [name, given] of Object.entries(value)) {
    const rule = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (given === null || rule === ANY) continue;
    if (!rule) throw unsupported(path + name, []);
    if (!(rule instanceof Set)) checkFields(given, rule, `${path}${name}.`);
    else if (!rule.has(given) && ![...rule].some((allowed) => isDeepStrictEqual(allowed, given))) {
      throw unsupported(path + name, [...rule]);
    }
  }
}

function unsupported(name: string, allowed: unknown[]): AglError {
  const others = allowed.map((value) => JSON.stringify(value)).join(" or ");
  const problem = `The gateway cannot obey the request's \`${name.slice(0, 100)}\`, which may change the answer.`;
  return new AglError("AGL_UNSUPPORTED", `${problem} Leave it out${others && `, or send ${others}`}.`);
}

/** Logits are never changed, so that the learner scores the distribution that was sampled. */
export const SAMPLING: Fields = {
  frequency_penalty: only(0),
  presence_penalty: only(0),
  logit_bias: only({}),
  // vLLM's.
  repetition_penalty: only(1),
  length_penalty: only(1),
  min_p: only(0),
  min_tokens: only(0),
  bad_words: only([]),
  stop_token_ids: only([]),
  ignore_eos: only(false),
  use_beam_search: only(false),
  watermarking: only(false),
  include_stop_str_in_output: only(false),
  add_special_tokens: only(false),
  skip_special_tokens: only(false),
  spaces_between_special_tokens: only(false),
  return_tokens_as_token_ids: only(true),
};

/** What OpenAI and vLLM take for billing, logging, caching and scheduling. */
export const BOOKKEEPING = any(
  ...["user", "safety_identifier", "metadata", "store", "service_tier", "stream_options"],
  ...["prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"],
  ...["cache_salt", "priority", "request_id", "session_id", "stream_interval"],
);

/** A hint that only GPT-5 takes. The OpenAI Agents SDK sends "low" for every agent that names no model. */
export const VERBOSITY = only("low", "medium");

export const FUNCTION: Fields = { ...any("name", "description", "strict"), defer_loading: only(false) };

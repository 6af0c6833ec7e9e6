import { type AttemptRef, isFinished, isObject, type JsonObject, type Store } from "@agl/types";
import { type Exact, parseJson, respell } from "@agl/utils";
import { postToModel } from "@agl/utils/hosted";
import { spellingOf } from "@agl/utils/internal";
import { addEvent } from "./events.js";
import type { Options } from "./options.js";
import type { Rollouts } from "./rollouts.js";
import type { Traffic } from "./traffic.js";
import { firstChoice } from "./triplets.js";
import { refusal } from "./wire.js";

export interface ModelRequest {
  ref: AttemptRef;
  isTrain: boolean;
  /** `/chat/completions` or `/completions`. */
  route: string;
  body: Exact<JsonObject>;
  signal: AbortSignal;
}

export interface Parts {
  store: Store;
  rollouts: Rollouts;
  traffic: Traffic;
  options: Options;
}

/** Asks a model server, and stores the exchange before it resolves to the answer, whatever its status. */
export async function forward({ store, rollouts, traffic, options }: Parts, request: ModelRequest) {
  const { ref, isTrain, route, body, signal } = request;
  return traffic.send(ref.rolloutId, signal, async (server, waited) => {
    if (waited) await checkOpen(rollouts, ref.rolloutId);
    const { stream: _stream, stream_options: _options, ...asked } = body.value;
    const sent = {
      ...asked,
      model: server.model,
      temperature: isTrain ? options.trainTemperature : options.valTemperature,
      return_token_ids: true,
      // Plain completions take a count here, where chat takes a flag.
      ...(isTrain && options.logprobs && { logprobs: route === "/completions" ? 1 : true }),
      ...(isTrain && options.routedExperts && { return_routed_experts: true }),
    };
    const started = performance.now();
    const baseURL = server.endpoint;
    const { status, text, retries } = await postToModel({ baseURL }, route, respell(sent, body.spelling), { signal });
    if (status === 0)
      throw refusal(/timeout/i.test(text) ? 504 : 502, `${new URL(baseURL).origin} cannot be reached (${text}).`);

    const parsed = parseJson(text);
    const response = isObject(parsed) ? (parsed as JsonObject) : {};
    // The routes are large, and for the trainer alone.
    const choice = firstChoice(response);
    const { routed_experts = null } = choice;
    delete choice.routed_experts;
    const data = {
      model: server.model,
      model_version: server.version,
      request: sent,
      response,
      server,
      latency_ms: performance.now() - started,
      http_status: status,
      status: status < 400 ? "ok" : "error",
      retry_count: retries,
      routed_experts,
      usage: response.usage ?? null,
      finish_reason: choice.finish_reason ?? null,
    };
    await addEvent(store, ref, { event_type: "model_request", data }, spellingOf({ request: body.spelling }));
    return { status, response };
  });
}

/** A controller starts an agent before it marks the rollout as running, so one that is queuing may call. */
export async function checkOpen(rollouts: Rollouts, id: string): Promise<void> {
  // Not 409, which SDKs retry.
  if (isFinished(await rollouts.get(id))) throw refusal(410, `Rollout ${id} has ended, so it may not call the model.`);
}

import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { AglError, failureOf, type Logger } from "@agl/types";
import { writeJson } from "@agl/utils";
import { routeOf } from "./access.js";
import type { Api, ApiRequest } from "./apis/api.js";
import { chatApi } from "./apis/chat.js";
import { completionsApi } from "./apis/completions.js";
import { isExpected, sendFailure } from "./apis/errors.js";
import { messagesApi } from "./apis/messages.js";
import { countTokens, describeModel, tokenize } from "./apis/model-info.js";
import { responsesApi } from "./apis/responses.js";
import { readBody, sendJson } from "./body.js";
import { holdFor } from "./hold.js";
import { liveStream } from "./live.js";
import type { Answer, Model, Query } from "./models/model.js";
import type { Visit } from "./sessions.js";

const APIS: Record<string, Api> = {
  "POST /chat/completions": chatApi,
  "POST /completions": completionsApi,
  "POST /responses": responsesApi,
  "POST /messages": messagesApi,
};
const TOKENIZE = "POST /tokenize";
const COUNT_TOKENS = "POST /messages/count_tokens";
const MODELS = "GET /models";

interface Caller<V> {
  agent: string | null;
  visit<T>(request: AbortController, work: (visit: V) => Promise<T>): Promise<T>;
}

interface Parts<V> {
  model: Model;
  /** Whether a stream carries text as it is sampled, or only once `call` has settled. */
  isLive: boolean;
  /** Throws unless the request may be answered. */
  admit(request: IncomingMessage): Caller<V>;
  call(id: string, query: Query, visit: V): Promise<Answer>;
  log: Logger;
}

export function createApp<V extends Visit>({ model, isLive, admit, call, log }: Parts<V>): RequestListener {
  function answer(api: Api, sent: ApiRequest, caller: Caller<V>, response: ServerResponse): Promise<void> {
    const request = new AbortController();
    response.once("close", () => {
      if (!response.writableEnded) request.abort(new AglError("AGL_CANCELLED", "The client stopped waiting."));
    });
    const streamed = sent.body.stream === true;
    const text = caller.visit(request, async (visit) => {
      const { query, write } = api.read(sent, visit);
      const id = api.idPrefix + randomBytes(12).toString("hex");
      const head = { id, model: model.name, created: Math.floor(Date.now() / 1000) };
      const stream = liveStream((answer) => write({ ...answer, ...head }).events(), response);
      const onProgress = streamed && isLive ? stream.extend : undefined;
      const answer = await call(id, { ...query, agent: caller.agent, onProgress }, visit);
      return streamed ? stream.finish(answer) : writeJson(write({ ...answer, ...head }).json);
    });
    return holdFor(text, streamed ? "text/event-stream" : "application/json", response);
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const caller = admit(request);
    const route = `${request.method} ${routeOf(request)}`;
    const api = APIS[route];
    const read = async () => ({ ...(await readBody(request)), isHosted: !model.sampler });
    if (api) return answer(api, await read(), caller, response);
    if (route === TOKENIZE) return sendJson(response, 200, await tokenize((await read()).body, model));
    if (route === COUNT_TOKENS) {
      const sent = await read();
      return sendJson(
        response,
        200,
        await caller.visit(new AbortController(), (visit) => countTokens(sent, visit, model)),
      );
    }
    if (route === MODELS) return sendJson(response, 200, { object: "list", data: [describeModel(model)] });
    // The one model answers to every name.
    if (route.startsWith(`${MODELS}/`)) return sendJson(response, 200, describeModel(model));
    const routes = [...Object.keys(APIS), TOKENIZE, COUNT_TOKENS, MODELS, `${MODELS}/:name`].join(", ");
    throw new AglError("AGL_NOT_FOUND", `The gateway has no ${route}. It serves ${routes}.`);
  }

  return (request, response) =>
    serve(request, response).catch((error) => {
      const failure = failureOf(error);
      if (!isExpected(failure)) log.warn(`A model call failed: ${failure.message}`);
      // Once the status has gone out, only a broken connection tells a client that this is no empty reply.
      if (response.headersSent) response.destroy();
      else sendFailure(response, failure, routeOf(request).startsWith("/messages") ? "anthropic" : "openai");
    });
}

import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { AglError, failureOf, type Logger } from "@agl/types";
import { type Caller, identify, routeOf } from "./access.js";
import type { Api, ServerEvent } from "./apis/api.js";
import { chatApi } from "./apis/chat.js";
import { completionsApi } from "./apis/completions.js";
import { isExpected, sendFailure } from "./apis/errors.js";
import { messagesApi } from "./apis/messages.js";
import { describeModels, tokenize } from "./apis/model-info.js";
import { responsesApi } from "./apis/responses.js";
import { readBody, sendJson } from "./body.js";
import type { Recorder } from "./calls.js";
import { holdFor } from "./hold.js";
import type { Model } from "./models/model.js";
import type { Sessions } from "./sessions.js";

const APIS: Record<string, Api> = {
  "POST /chat/completions": chatApi,
  "POST /completions": completionsApi,
  "POST /responses": responsesApi,
  "POST /messages": messagesApi,
};
const TOKENIZE = "POST /tokenize";
const MODELS = "GET /models";

interface Parts {
  model: Model;
  secret: string;
  sessions: Sessions;
  call: Recorder;
  log: Logger;
}

export function createApp({ model, secret, sessions, call, log }: Parts): RequestListener {
  function answer(api: Api, body: Record<string, unknown>, caller: Caller, response: ServerResponse): Promise<void> {
    const request = new AbortController();
    response.once("close", () => {
      if (!response.writableEnded) request.abort(new AglError("AGL_CANCELLED", "The client stopped waiting."));
    });
    const streamed = body.stream === true;
    const text = sessions.visit(caller.ref, request, async (visit) => {
      const { query, write } = api.read(body, visit);
      const id = api.idPrefix + randomBytes(12).toString("hex");
      const answer = await call(id, { ...query, agent: caller.agent }, visit);
      const { json, events } = write({ ...answer, id, model: model.name, created: Math.floor(Date.now() / 1000) });
      return streamed ? events().map(writeEvent).join("") : JSON.stringify(json);
    });
    return holdFor(text, streamed ? "text/event-stream" : "application/json", response);
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const caller = identify(request, secret);
    const route = `${request.method} ${routeOf(request)}`;
    const api = APIS[route];
    if (api) return answer(api, await readBody(request), caller, response);
    if (route === TOKENIZE) return sendJson(response, 200, await tokenize(await readBody(request), model));
    if (route === MODELS) return sendJson(response, 200, describeModels(model));
    const routes = [...Object.keys(APIS), TOKENIZE, MODELS].join(", ");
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

function writeEvent({ name, data }: ServerEvent): string {
  return `${name ? `event: ${name}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
}

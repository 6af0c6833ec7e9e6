import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { unescape as decode } from "node:querystring";
import { AglError, failureOf, type Logger } from "@agl/types";
import { writeJson } from "@agl/utils";
import { routeOf } from "./access.js";
import type { Api } from "./apis/api.js";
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

/** An answer, whole or so far, with the id that the caller sees. */
export type Reply = Answer & { id: string };

export const newId = (prefix: string) => prefix + randomBytes(12).toString("hex");

export interface Asking {
  model: Model;
  query: Query;
  /** What ids start with in the caller's API. */
  idPrefix: string;
  /** Set if the caller asked for a stream. What this is not told of is sent at the end. */
  onProgress?(partial: Reply): void;
}

interface Caller<V> {
  agent: string | null;
  visit<T>(request: AbortController, work: (visit: V) => Promise<T>): Promise<T>;
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** The name of the route that the request matches, such as "GET /models/:name", if there is one. */
  route: string | undefined;
  /** What stands for the route's last part, if that starts with a colon. */
  parameter: string;
}

/** Gives the JSON to send, or nothing if it has answered by itself. */
export type Route<V> = (exchange: Exchange, caller: Caller<V>) => Promise<object | undefined>;

interface Parts<V> {
  models: Model[];
  /** Beyond those of the models. */
  routes?: Record<string, Route<V>>;
  /** Throws unless the request may be answered. */
  admit(exchange: Exchange): Caller<V>;
  call(asking: Asking, visit: V): Promise<Reply>;
  log: Logger;
}

export function createApp<V extends Visit>({ models, admit, call, log, ...parts }: Parts<V>): RequestListener {
  const routes: Record<string, Route<V>> = {
    "POST /chat/completions": answering(chatApi),
    "POST /completions": answering(completionsApi),
    "POST /responses": answering(responsesApi),
    "POST /messages": answering(messagesApi),
    "POST /tokenize": ({ request }) => read(request).then(({ body, model }) => tokenize(body, model)),
    async "POST /messages/count_tokens"({ request }, caller) {
      const { model, ...sent } = await read(request);
      return caller.visit(new AbortController(), (visit) => countTokens(sent, visit, model));
    },
    "GET /models": async () => ({ object: "list", data: models.map(describeModel) }),
    "GET /models/:name": async ({ parameter }) => describeModel(modelNamed(parameter)),
    ...parts.routes,
  };

  /** A lone model answers to every name. */
  function modelNamed(name: unknown): Model {
    const found = models.find((model) => models.length === 1 || model.name === name);
    if (found) return found;
    const names = models.map((model) => model.name).join(", ");
    throw new AglError(
      "AGL_NOT_FOUND",
      `The request names none of this server's models. Set \`model\` to one of ${names}.`,
    );
  }

  async function read(request: IncomingMessage) {
    const sent = await readBody(request);
    const model = modelNamed(sent.body.model);
    return { ...sent, model, isHosted: !model.sampler };
  }

  function answering(api: Api): Route<V> {
    return async ({ request, response }, caller) => {
      const { model, ...sent } = await read(request);
      const { name, checkpoint } = model;
      const waiting = new AbortController();
      response.once("close", () => {
        if (!response.writableEnded) waiting.abort(new AglError("AGL_CANCELLED", "The client stopped waiting."));
      });
      if (checkpoint) response.setHeader("x-agl-checkpoint", encodeURI(checkpoint));
      const streamed = sent.body.stream === true;
      const text = caller.visit(waiting, async (visit) => {
        const { query, write } = api.read(sent, visit);
        const head = { model: name, checkpoint, created: Math.floor(Date.now() / 1000) };
        const stream = liveStream((reply: Reply) => write({ ...reply, ...head }).events(), response);
        const asking = { model, query: { ...query, agent: caller.agent }, idPrefix: api.idPrefix };
        const reply = await call({ ...asking, onProgress: streamed ? stream.extend : undefined }, visit);
        return streamed ? stream.finish(reply) : writeJson(write({ ...reply, ...head }).json);
      });
      await holdFor(text, streamed ? "text/event-stream" : "application/json", response);
      return undefined;
    };
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const asked = `${request.method} ${routeOf(request)}`;
    const exchange = { request, response, ...match(asked, Object.keys(routes)) };
    const caller = admit(exchange);
    const route = exchange.route && routes[exchange.route];
    if (!route) {
      throw new AglError("AGL_NOT_FOUND", `The gateway has no ${asked}. It serves ${Object.keys(routes).join(", ")}.`);
    }
    const json = await route(exchange, caller);
    if (json) sendJson(response, 200, json);
  }

  return (request, response) =>
    serve(request, response).catch((error) => {
      const failure = failureOf(error);
      if (!isExpected(failure)) log.warn(`A call to the gateway failed: ${failure.message}`);
      // Once the status has gone out, only a broken connection tells a client that this is no empty reply.
      if (response.headersSent) response.destroy();
      else sendFailure(response, failure, routeOf(request).startsWith("/messages") ? "anthropic" : "openai");
    });
}

function match(asked: string, names: string[]): Pick<Exchange, "route" | "parameter"> {
  for (const route of names) {
    const [start = "", parameter] = route.split(":");
    if (parameter ? asked.startsWith(start) : asked === start)
      return { route, parameter: decode(asked.slice(start.length)) };
  }
  return { route: undefined, parameter: "" };
}

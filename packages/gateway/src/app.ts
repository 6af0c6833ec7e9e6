import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { AglError, failureOf, type Logger } from "@agl/types";
import { type Context, Hono } from "hono";
import { type Caller, identify, routeOf } from "./access.js";
import type { Api, ServerEvent } from "./apis/api.js";
import { chatApi } from "./apis/chat.js";
import { completionsApi } from "./apis/completions.js";
import { errorResponse, isExpected } from "./apis/errors.js";
import { messagesApi } from "./apis/messages.js";
import { describeModels, tokenize } from "./apis/model-info.js";
import { responsesApi } from "./apis/responses.js";
import { readBody } from "./body.js";
import type { Recorder } from "./calls.js";
import { holdFor } from "./hold.js";
import type { Model } from "./models/model.js";
import type { Sessions } from "./sessions.js";

const APIS: Record<string, Api> = {
  "/chat/completions": chatApi,
  "/completions": completionsApi,
  "/responses": responsesApi,
  "/messages": messagesApi,
};

type Env = { Bindings: { incoming: IncomingMessage; outgoing: ServerResponse }; Variables: { caller: Caller } };

interface Parts {
  model: Model;
  secret: string;
  sessions: Sessions;
  call: Recorder;
  log: Logger;
}

export function createApp({ model, secret, sessions, call, log }: Parts): Hono<Env> {
  function report(error: unknown): void {
    if (!isExpected(error)) log.warn(`A model call failed: ${failureOf(error).message}`);
  }

  async function answer(api: Api, { env: { incoming, outgoing }, var: { caller } }: Context<Env>): Promise<Response> {
    const request = new AbortController();
    outgoing.once("close", () => {
      if (!outgoing.writableEnded) request.abort(new AglError("AGL_CANCELLED", "The client stopped waiting."));
    });
    const body = await readBody(incoming);
    const streamed = body.stream === true;
    const text = sessions.visit(caller.ref, request, async (visit) => {
      const { query, write } = api.read(body, visit);
      const id = api.idPrefix + randomBytes(12).toString("hex");
      const answer = await call(id, { ...query, agent: caller.agent }, visit);
      const { json, events } = write({ ...answer, id, model: model.name, created: Math.floor(Date.now() / 1000) });
      return streamed ? events().map(writeEvent).join("") : JSON.stringify(json);
    });
    return holdFor(text, streamed ? "text/event-stream" : "application/json", (error) => {
      report(error);
      outgoing.destroy();
    });
  }

  const app = new Hono<Env>({ getPath: routeOf });
  app.use((c, next) => {
    c.set("caller", identify(c.req.raw, secret));
    return next();
  });
  for (const [route, api] of Object.entries(APIS)) app.post(route, (c) => answer(api, c));
  app.post("/tokenize", async (c) => c.json(await tokenize(await readBody(c.env.incoming), model)));
  app.get("/models", (c) => c.json(describeModels(model)));
  app.all("*", ({ req }) => {
    const routes = `POST ${Object.keys(APIS).join(", ")} and /tokenize, and GET /models`;
    throw new AglError("AGL_NOT_FOUND", `The gateway has no ${req.method} ${req.path}. It serves ${routes}.`);
  });
  app.onError((error, { req }) => {
    report(error);
    return errorResponse(failureOf(error), req.path.startsWith("/messages") ? "anthropic" : "openai");
  });
  return app;
}

function writeEvent({ name, data }: ServerEvent): string {
  return `${name ? `event: ${name}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
}

import type { IncomingMessage, ServerResponse } from "node:http";
import { AglError, isObject, type Logger, parseOptions, type Recorder, type Sampler } from "@agl/types";
import { rememberSecrets } from "@agl/types/internal";
import { withoutUndefined } from "@agl/utils";
import { createGuard, type Listening, listenNode } from "@agl/utils/http";
import { z } from "zod";
import { agentOf } from "./access.js";
import { type Asking, createApp, type Exchange, newId, type Reply } from "./app.js";
import { sendJson } from "./body.js";
import { episodeOf, feedbackRoutes } from "./feedback.js";
import { type HostedModel, hostedModel } from "./models/hosted.js";
import { type Answer, isChat, type Model, withTemperature } from "./models/model.js";
import { sampledModel } from "./models/sampled.js";
import type { LoggedRequest } from "./monitor.js";
import type { Visit } from "./sessions.js";

const originSchema = z
  .string()
  .refine(
    (text) => text === "*" || /^[a-z-]+:\/\/[^\s/*?#]+\/?$/i.test(text),
    "expected * or a site such as https://app.example.com",
  )
  .transform((text) => text.replace(/\/$/, "").toLowerCase());

const optionsSchema = z.strictObject({
  host: z.string().optional().describe("The address to listen on. Unset, 127.0.0.1."),
  port: z.int().min(0).max(65_535).optional().describe("Unset, any free port."),
  token: z.string().optional().describe("Callers send it as their API key. It is needed to listen beyond loopback."),
  allowOrigins: z.array(originSchema).default([]).describe("The sites whose pages may call. `*` needs a token."),
  maxQueue: z.int().min(1).default(256).describe("Calls that may be running or waiting. Further ones get a 429."),
  drainSeconds: z.number().min(0).max(86_400).default(25).describe("How long `drain()` waits for running requests."),
  recorder: z
    .custom<Recorder>(isObject, "expected a recorder")
    .optional()
    .describe("Records chats, and takes feedback."),
  onRequest: z
    .custom<(request: LoggedRequest) => void>((value) => typeof value === "function", "expected a function")
    .optional()
    .describe("Is told of each request once it has ended."),
  log: z.custom<Logger>(isObject, "expected a logger").optional().describe("Unset, the console."),
});
const settingsSchema = z.strictObject({
  temperature: z.number().min(0).optional().describe("For requests that set none. Unset, 1, or a hosted model's own."),
  checkpoint: z.string().min(1).optional().describe("A name for the weights, which every reply carries."),
});
const oneModelSchema = optionsSchema.extend(settingsSchema.shape);
const modelsSchema = z
  .record(
    z.string().min(1),
    settingsSchema.extend({ model: z.custom<Sampler | HostedModel>(isObject, "expected a model") }),
  )
  .refine((models) => Object.keys(models).length > 0, "expected at least one model");

export type ServeModelOptions = z.input<typeof oneModelSchema>;
export type ServedModel = z.input<typeof modelsSchema>[string];

export interface ModelServer extends Listening {
  /** Refuses new requests, lets those that are running end, and closes. Resolves to how many it had to cut off. */
  drain(): Promise<number>;
}

/** Serves a model through the gateway's APIs, outside any run. It answers to every name, and its streams are live. */
export async function serveModel(model: Sampler | HostedModel, options: ServeModelOptions = {}): Promise<ModelServer> {
  const { temperature, checkpoint, ...others } = parseOptions("serveModel()", oneModelSchema, options);
  const name = "sample" in model ? model.info.model : model.model;
  return serveModels({ [name]: { model, temperature, checkpoint } }, others);
}

/** The same for several models, among which a request's `model` chooses. */
export async function serveModels(
  byName: Record<string, ServedModel>,
  options: z.input<typeof optionsSchema> = {},
): Promise<ModelServer> {
  const settings = parseOptions("serveModels()", optionsSchema, options);
  const { token, allowOrigins, maxQueue, drainSeconds, recorder, onRequest, log = console } = settings;
  if (!token && allowOrigins.includes("*")) {
    const problem = "With every origin allowed, any site that you visit could use this server.";
    throw new AglError("AGL_INVALID_OPTION", `${problem} Name the sites, or set a token, with --token or AGL_TOKEN.`);
  }
  const guard = createGuard(settings);
  rememberSecrets({ token });
  const named = Object.entries(parseOptions("serveModels()", modelsSchema, byName));
  const models = named.map(([name, served]) => modelOf(name, served, log));

  const [running, queue] = [new Responses(), new Responses()];
  // A run's gateway has no metrics, and need not load their library.
  const { createMonitor } = await import("./monitor.js");
  const monitor = createMonitor({ models, queued: () => queue.size, recorder, onRequest, log });
  /** Samplers whose last call found their engine gone. */
  const suspects = new Set<Sampler>();
  const session = {};
  let isDraining = false;

  function admit({ request, response, route = "other" }: Exchange) {
    const isProbe = route === "GET /health" || route === "GET /metrics";
    const logged = isProbe ? undefined : monitor.watch(route, response);
    // A load balancer has no token, and learns only whether to send requests here.
    if (route !== "GET /health") guard(request);
    if (isDraining && !isProbe) {
      response.setHeader("connection", "close");
      throw new AglError("AGL_UNAVAILABLE", "The server is shutting down. Send the request again.");
    }
    if (route.startsWith("POST") && route !== "POST /feedback") {
      if (queue.size >= maxQueue) {
        response.setHeader("retry-after", "1");
        throw new AglError("AGL_BUSY", `The server has ${maxQueue} calls in hand, which is its limit. Try again soon.`);
      }
      queue.add(response);
    }
    running.add(response);
    const episode = recorder && episodeOf(request);
    return {
      agent: agentOf(request),
      visit: <T>({ signal }: AbortController, work: (visit: ServedVisit) => Promise<T>) =>
        work({ session, signal, episode, logged }),
    };
  }

  async function call({ model, query, idPrefix, onProgress }: Asking, visit: ServedVisit): Promise<Reply> {
    const { episode, logged = {} } = visit;
    const source = { model: model.name, checkpoint: model.checkpoint };
    Object.assign(logged, source);
    async function answer(id: string) {
      const report = onProgress && ((partial: Answer) => onProgress({ ...partial, id }));
      const { run, sampling } = await model.prepare(
        { ...query, sampling: withoutUndefined(query.sampling), onProgress: report },
        visit,
      );
      const answered = await run().catch((error) => {
        if (model.sampler && AglError.is(error, "AGL_UNAVAILABLE")) suspects.add(model.sampler);
        throw error;
      });
      Object.assign(logged, { id }, answered.usage);
      return { ...answered, ...source, id, sampling };
    }
    const { input: request, agent } = query;
    return recorder && isChat(request)
      ? recorder.record({ request, episode, agent, idPrefix }, answer)
      : answer(newId(idPrefix));
  }

  /** A suspect is asked for a token, since a server that is called unhealthy gets no calls that could clear it. */
  async function health({ response }: Exchange): Promise<undefined> {
    for (const sampler of suspects) {
      const probe = sampler.encode(".").then((prompt) => sampler.sample({ prompt, maxTokens: 1 }));
      await probe.then(() => suspects.delete(sampler), log.debug);
    }
    const status = isDraining ? "draining" : suspects.size > 0 ? "failing" : "ok";
    sendJson(response, status === "ok" ? 200 : 503, { status });
  }

  const routes = {
    ...feedbackRoutes(recorder),
    "GET /health": health,
    "GET /metrics": ({ response }: Exchange) => monitor.sendMetrics(response),
  };
  const app = createApp<ServedVisit>({ models, routes, admit, call, log });
  const server = await listenNode((request, response) => {
    const isAllowed = allowOrigin(request, response, allowOrigins);
    // A browser asks leave before it sends a key, so that request has none.
    if (isAllowed && request.method === "OPTIONS") response.writeHead(204).end();
    else app(request, response);
  }, settings);

  return {
    ...server,
    async drain() {
      isDraining = true;
      const left = await running.ended(drainSeconds);
      await server.close();
      return left;
    },
  };
}

interface ServedVisit extends Visit {
  episode: string | undefined;
  logged: LoggedRequest | undefined;
}

function modelOf(name: string, { model, temperature, checkpoint }: ServedModel, log: Logger): Model {
  if (!("sample" in model)) rememberSecrets({ apiKey: model.apiKey });
  const plain = "sample" in model ? sampledModel(model) : hostedModel(model, log);
  return { ...withTemperature(plain, temperature), name, checkpoint };
}

/** Sets the headers that let a page read the response, if its site is one of `origins`. Returns whether it is. */
function allowOrigin({ headers, method }: IncomingMessage, response: ServerResponse, origins: string[]): boolean {
  if (origins.length > 0) response.setHeader("vary", "origin");
  if (!headers.origin || !(origins.includes(headers.origin) || origins.includes("*"))) return false;
  response.setHeader("access-control-allow-origin", headers.origin);
  response.setHeader("access-control-expose-headers", "x-agl-checkpoint, retry-after, x-should-retry");
  if (method === "OPTIONS") {
    response.setHeader("access-control-allow-methods", "GET, POST, DELETE");
    response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "");
    response.setHeader("access-control-max-age", "600");
  }
  return true;
}

/** Counts responses until they have been sent or cut off. */
class Responses {
  size = 0;
  #onEmpty = new Set<() => void>();

  add(response: ServerResponse): void {
    this.size++;
    response.once("close", () => {
      if (--this.size === 0) for (const notify of this.#onEmpty) notify();
    });
  }

  /** Resolves to how many are left, once that is none or the time is up. */
  async ended(seconds: number): Promise<number> {
    if (this.size === 0) return 0;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#onEmpty.add(resolve);
      timer = setTimeout(resolve, seconds * 1000);
    });
    clearTimeout(timer);
    return this.size;
  }
}

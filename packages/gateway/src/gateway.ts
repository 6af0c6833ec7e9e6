import { randomBytes } from "node:crypto";
import { isObject, type LlmResource, parseOptions, type Sampler } from "@agl/types";
import { listenNode } from "@agl/utils/http";
import { z } from "zod";
import { identify } from "./access.js";
import { createApp, newId } from "./app.js";
import { createRecorder, type RecorderOptions } from "./calls.js";
import { type HostedModel, hostedModel } from "./models/hosted.js";
import { type Model, withTemperature } from "./models/model.js";
import { sampledModel } from "./models/sampled.js";
import { type AttemptVisit, createSessions } from "./sessions.js";

export interface GatewayOptions extends RecorderOptions {
  model: Sampler | HostedModel;
  /** For calls that set none. Default 1, or a hosted model's own. */
  temperature?: number;
  /** Default 127.0.0.1. */
  host?: string;
  /** Default 0, which takes any free port. */
  port?: number;
  /** Where agents reach the gateway, when that is not the address that it listens on. */
  publicUrl?: string;
}

export interface Gateway {
  readonly url: string;
  /** A `proxy_llm` for `bindLlm`. Its key opens every attempt, and dies with this gateway. */
  readonly resource: LlmResource;
  /** Frees what is held for a finished rollout, and aborts its pending calls. Resolves once those are stored. */
  release(rolloutId: string): Promise<void>;
  close(): Promise<void>;
}

const object = z.custom(isObject, "expected an object");
const optionsSchema = z.strictObject({
  store: object,
  log: object,
  model: object,
  temperature: z.number().min(0).optional(),
  host: z.string().optional(),
  port: z.int().min(0).max(65_535).optional(),
  publicUrl: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }).optional(),
  intercept: z.function().optional(),
  onCall: z.function().optional(),
});

/** Serves a model through the OpenAI and Anthropic APIs, and stores each call before answering it. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { temperature, host, port, publicUrl } = parseOptions("startGateway()", optionsSchema, options);
  const model = "sample" in options.model ? sampledModel(options.model) : hostedModel(options.model, options.log);
  const app = attemptsApp(withTemperature(model, temperature), options);
  const server = await listenNode(app.listener, { host, port });
  return {
    url: server.url,
    resource: app.resourceAt(publicUrl ?? server.url),
    release: app.release,
    async close() {
      await Promise.all([server.close(), app.close()]);
    },
  };
}

/** A gateway without its server. */
export function attemptsApp(model: Model, options: RecorderOptions) {
  const secret = randomBytes(32).toString("base64url");
  const sessions = createSessions(options.store);
  const record = createRecorder(model, options);
  return {
    listener: createApp<AttemptVisit>({
      models: [model],
      log: options.log,
      admit({ request }) {
        const { ref, agent } = identify(request, secret);
        return { agent, visit: (abort, work) => sessions.visit(ref, abort, work) };
      },
      // A reply must be stored before an agent sees any of it, so nothing is told of its progress.
      async call({ query, idPrefix }, visit) {
        const id = newId(idPrefix);
        return { ...(await record(id, query, visit)), id };
      },
    }),
    resourceAt(url: string): LlmResource {
      const endpoint = url.replace(/(\/v1)?\/*$/, "/v1");
      return { resourceType: "proxy_llm", endpoint, model: model.name, apiKey: secret };
    },
    release: sessions.release,
    close: sessions.close,
  };
}

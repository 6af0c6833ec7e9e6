import type { Logger, Sampler } from "@agl/types";
import { type Address, createGuard, type Listening, listenNode } from "@agl/utils/http";
import { createApp } from "./app.js";
import { withTemperature } from "./models/model.js";
import { sampledModel } from "./models/sampled.js";
import type { Visit } from "./sessions.js";

export interface ServeModelOptions extends Address {
  /** Callers send it as their API key. It is needed to listen beyond loopback. */
  token?: string;
  /** For requests that set none. Default 1. */
  temperature?: number;
  log?: Logger;
}

/** Serves a model through the gateway's APIs, outside any run: nothing is recorded, and streams are live. */
export async function serveModel(sampler: Sampler, options: ServeModelOptions = {}): Promise<Listening> {
  const { log = console } = options;
  const model = withTemperature(sampledModel(sampler), options.temperature);
  const guard = createGuard(options);
  const session = {};
  const app = createApp<Visit>({
    model,
    log,
    isLive: true,
    admit(request) {
      guard(request);
      return { agent: null, visit: ({ signal }, work) => work({ session, signal }) };
    },
    call: async (_, query, visit) => (await model.prepare(query, visit)).run(),
  });
  return listenNode(app, options);
}

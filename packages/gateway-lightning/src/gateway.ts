import type { RequestListener } from "node:http";
import { failureOf, type Json, parseOptions, type Store } from "@agl/types";
import { createGuard, type Listening, listenNode } from "@agl/utils/http";
import { getRequestListener } from "@hono/node-server";
import { type LightningGatewayOptions, optionsSchema } from "./options.js";
import { RESOURCES_ID, Rollouts } from "./rollouts.js";
import { createRoutes } from "./routes.js";
import { runnersApp } from "./runners.js";
import { Traffic } from "./traffic.js";

/**
 * Serves Agent Lightning 1.0's protocol over a store. Its rollouts are run by one of its controllers, or by AGL's
 * runners on that store. `close` leaves the store open.
 */
export async function serveLightningGateway(store: Store, input: LightningGatewayOptions = {}): Promise<Listening> {
  const options = parseOptions("serveLightningGateway()", optionsSchema, input);
  const guard = createGuard(options);
  const parts = { store, options, rollouts: new Rollouts(store, options), traffic: new Traffic(options.model) };
  const runners = runnersApp(parts);
  // Hono's cleaning up would cut off a client that is still sending, which then never sees its refusal.
  const settings = { overrideGlobalObjects: false, autoCleanupIncoming: false };
  const routes = getRequestListener(createRoutes(parts, runners.release).fetch, settings);

  const listener: RequestListener = (request, response) => {
    const answer = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/healthz") return answer(200, { status: "ok" });
    // An agent of a runner has its attempt's key, and never the trainer's.
    if (/^\/(rollout|v1)\//.test(request.url ?? "")) return runners.listener(request, response);
    try {
      request.url = guard(request);
    } catch (error) {
      return answer(401, { detail: options.token ? "Invalid or missing API key" : failureOf(error).message });
    }
    return routes(request, response);
  };

  const server = await listenNode(listener, options);
  const close = async () => void (await Promise.all([server.close(), runners.close()]));
  try {
    const resources = { main_llm: runners.resourceAt(options.publicUrl ?? server.url) as Json };
    await store.putResources(resources, { id: RESOURCES_ID });
  } catch (error) {
    await close();
    throw error;
  }
  return { url: server.url, close };
}

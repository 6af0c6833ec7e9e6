import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape as unescapeSegment } from "node:querystring";
import { isObject, type Logger, parseOptions, type Store } from "@agl/types";
import { createGuard, listenNode } from "@agl/utils/http";
import { TrieRouter } from "hono/router/trie-router";
import { z } from "zod";
import { lightning } from "./lightning/routes.js";
import { native } from "./native.js";
import { otlp } from "./otlp/routes.js";
import { Call, type Handler, HttpError, type Protocol, type Reply, refusalOf } from "./protocol.js";
import { splitToken, tokenSchema } from "./wire.js";

const optionsSchema = z.strictObject({
  host: z.string().default("127.0.0.1"),
  port: z.int().min(0).max(65_535).default(0).describe("0 takes any free port."),
  token: tokenSchema.optional().describe("Required of every caller, and needed to listen beyond loopback."),
  log: z
    .custom<Logger>(isObject, "expected a logger")
    .optional()
    .describe("Hears of the server's failures. Unset, `console`."),
});
export type ServeOptions = z.input<typeof optionsSchema>;

/** Serves a store to `httpStore()`, to Agent Lightning 0.3 and to OTLP exporters. `close` leaves the store open. */
export async function serveStore(
  store: Store,
  options: ServeOptions = {},
): Promise<{ url: string; close(): Promise<void> }> {
  const { host, port, token, log = console } = parseOptions("serveStore", optionsSchema, options);
  const guard = createGuard({ host, token });
  const main = native(store, log);
  const protocols = [main, lightning(store), otlp(store, log)];
  const route = routerOf(protocols);

  function admit(request: IncomingMessage): void {
    try {
      guard(request);
    } catch (error) {
      throw new HttpError(token ? 401 : 403, "AGL_UNAUTHORIZED", (error as Error).message);
    }
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<Reply> {
    const [, target = "", search = ""] = /^([^?]*)(.*)$/.exec(request.url ?? "") ?? [];
    const { path } = splitToken(target.replace(/\/{2,}/g, "/"));
    try {
      admit(request);
      const { handler, params } = route(request.method ?? "", path);
      return await handler(new Call(request, response, params, search));
    } catch (error) {
      const refusal = refusalOf(error, `${request.method} ${path}`, request, log);
      return (protocols.find(({ prefix }) => path.startsWith(`${prefix}/`)) ?? main).refuse(refusal, request);
    }
  }

  return listenNode(
    async (request, response) => {
      const { status, type = "text/plain", body = "" } = await answer(request, response);
      response.writeHead(status, { "content-type": type, "content-length": Buffer.byteLength(body) }).end(body);
    },
    { host, port },
  );
}

function routerOf(protocols: Protocol[]) {
  const router = new TrieRouter<Handler>();
  /** The routes with no parameter, which most requests take and which need no search. */
  const fixed = new Map<string, Handler>();
  for (const { prefix, routes } of protocols) {
    for (const [route, handler] of Object.entries(routes)) {
      const [method = "", path] = route.split(" ");
      router.add(method, `${prefix}${path}`, handler);
      if (!route.includes(":")) fixed.set(`${method} ${prefix}${path}`, handler);
    }
  }
  const match = (method: string, path: string) => router.match(method, path.replace(/\/$/, ""))[0][0];
  return (method: string, path: string) => {
    const handler = fixed.get(`${method} ${path}`);
    if (handler) return { handler, params: {} };
    const found = match(method, path);
    if (found) {
      const params = Object.entries(found[1]).map(([name, value]) => [name, unescapeSegment(String(value))]);
      return { handler: found[0], params: Object.fromEntries(params) };
    }
    const allowed = ["GET", "POST"].filter((other) => match(other, path));
    if (allowed.length > 0) throw new HttpError(405, "AGL_INVALID_INPUT", `Use ${allowed.join(" or ")} on this path.`);
    throw new HttpError(404, "AGL_NOT_FOUND", "This store has no such path. Check its URL, and the client's version.");
  };
}

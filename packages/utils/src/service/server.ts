import type { IncomingMessage } from "node:http";
import { AglError, failureOf } from "@agl/types";
import { z } from "zod";
import { createGuard, type Listening, listenNode, readBytes } from "../http.js";
import { parseOrRefuse } from "../parse.js";

export const addressSchema = z.strictObject({
  host: z.string().min(1).default("127.0.0.1").describe("The address to listen on. Unset, 127.0.0.1."),
  port: z.int().min(0).max(65_535).default(0).describe("Unset, any free port."),
  token: z.string().min(1).optional().describe("Required of every caller, and needed to listen beyond loopback."),
});

/** Takes the body, and gives the reply to send as JSON. */
type Route = (body: string) => unknown;

const STATUSES: Record<string, number> = {
  AGL_INVALID_INPUT: 400,
  AGL_UNAUTHORIZED: 401,
  AGL_NOT_FOUND: 404,
  AGL_TOO_LARGE: 413,
  AGL_UNAVAILABLE: 503,
};

/**
 * Serves routes named like "POST /mem/add", whose paths may be called with a last slash. A body may have 1 MiB, or what
 * `maxMib` gives its route. A refusal is `{ error: { code, message } }`.
 */
export function serveRoutes(
  routes: Record<string, Route>,
  address: z.output<typeof addressSchema>,
  maxMib: Record<string, number> = {},
): Promise<Listening> {
  const admit = createGuard(address);

  async function answer(request: IncomingMessage): Promise<unknown> {
    const name = `${request.method} ${admit(request).replace(/\/?(\?.*)?$/s, "")}`;
    const route = routes[name];
    if (!route) throw new AglError("AGL_NOT_FOUND", `No such route. Use one of: ${Object.keys(routes).join(", ")}.`);
    return route(String(await readBytes(request, maxMib[name] ?? 1, "Send less at a time.")));
  }

  return listenNode(async (request, response) => {
    const send = (status: number, body: unknown) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    try {
      send(200, await answer(request));
    } catch (thrown) {
      const error = failureOf(thrown);
      send(STATUSES[error.code] ?? 500, { error });
    }
  }, address);
}

export function parseBody<Schema extends z.ZodType>(schema: Schema, body: string): z.output<Schema> {
  const refuse = (problem: string) => new AglError("AGL_INVALID_INPUT", `The request's body is wrong: ${problem}.`);
  let value: unknown;
  try {
    value = JSON.parse(body);
  } catch {
    throw refuse("it is not JSON");
  }
  return parseOrRefuse(schema, value, refuse);
}

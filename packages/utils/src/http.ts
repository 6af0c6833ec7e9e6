import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import { type AddressInfo, BlockList, isIPv6 } from "node:net";
import { unescape as decode } from "node:querystring";
import { AglError } from "@agl/types";
import { getRequestListener } from "@hono/node-server";

export interface Address {
  /** Default 127.0.0.1. */
  host?: string;
  /** Default 0, which takes any free port. */
  port?: number;
}

export interface Listening {
  /** With no trailing slash. A server on every interface is named by its loopback address. */
  url: string;
  close(): Promise<void>;
}

/** Serves a fetch handler, such as a Hono app's. Requests may wait for any length of time. */
export function listen(fetch: Parameters<typeof getRequestListener>[0], address: Address): Promise<Listening> {
  return listenNode(getRequestListener(fetch, { overrideGlobalObjects: false }), address);
}

/** The same for Node's own kind of handler, which saves the cost of a `Request` and a `Response` on each call. */
export async function listenNode(
  listener: RequestListener,
  { host = "127.0.0.1", port = 0 }: Address,
): Promise<Listening> {
  const server = createServer({ keepAliveTimeout: 120_000 }, listener);
  try {
    await once(server.listen({ host, port, backlog: 4096 }), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw code === "EADDRINUSE"
      ? new AglError("AGL_CONFLICT", `Port ${port} on ${host} is in use. Choose another with --port, or 0 for any.`, {
          cause,
        })
      : new AglError("AGL_INVALID_OPTION", `Cannot listen on ${host}:${port} (${message}). Check --host and --port.`, {
          cause,
        });
  }
  const name = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return {
    url: `http://${isIPv6(name) ? `[${name}]` : name}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/**
 * A body of at most `maxMib`. A larger one is refused early, by its stated length if it has one. The excess is still
 * read and dropped: a client that cannot finish sending sees no refusal.
 */
export function readBytes(request: IncomingMessage, maxMib: number, remedy: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(new AglError("AGL_TOO_LARGE", `The request is over ${maxMib} MiB. ${remedy}`));
    // Node ends a connection that is not kept alive as soon as it has answered, so that client is let finish.
    const mayInterrupt = request.headers.connection?.toLowerCase() !== "close";
    const chunks: Buffer[] = [];
    let room = maxMib * 2 ** 20;
    if (mayInterrupt && Number(request.headers["content-length"]) > room) return refuse();
    request.on("data", (chunk: Buffer) => {
      room -= chunk.length;
      if (room >= 0) chunks.push(chunk);
      else if (mayInterrupt && chunks.splice(0).length > 0) refuse();
    });
    request.on("end", () => (room >= 0 ? resolve(Buffer.concat(chunks)) : refuse()));
    request.on("error", (cause) => reject(new AglError("AGL_CANCELLED", "The client stopped sending.", { cause })));
  });
}

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

function isLoopback(host = "127.0.0.1"): boolean {
  // The list is slow for a check that every request makes, so the usual names come first.
  return host === "127.0.0.1" || host === "localhost" || loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}

/** Compares in a time that reveals nothing about either secret. */
export function sameSecret(a: string, b: string): boolean {
  const hash = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(a), hash(b));
}

/**
 * Checks who may use a server, and returns the request's URL without the `/t/<token>` that may lead it.
 *
 * Beyond loopback there must be a token. Without one, a request must call the server as localhost and come from no
 * other site, since any web page can make its reader's browser call loopback, by address or by a name that leads there.
 * The sites in `allowOrigins` are trusted.
 */
export function createGuard(options: {
  host?: string;
  token?: string;
  allowOrigins?: string[];
}): (request: IncomingMessage) => string {
  const { host, token, allowOrigins = [] } = options;
  const remedy = "with --token or AGL_TOKEN";
  if (!token && !isLoopback(host)) {
    throw new AglError(
      "AGL_INVALID_OPTION",
      `On ${host} other machines could use this server. Set a token, ${remedy}.`,
    );
  }
  return ({ url = "", headers }) => {
    const [, inPath, rest = ""] = /^(?:\/+t\/([^/?]+))?(.*)$/s.exec(url) ?? [];
    if (token) {
      const offered = [
        inPath && decode(inPath),
        headers["x-api-key"],
        headers.authorization?.replace(/^bearer +/i, ""),
      ];
      if (offered.some((candidate) => typeof candidate === "string" && sameSecret(candidate, token))) return rest;
      const places = "Send it as the API key, or end the server's URL with /t/<token>.";
      throw new AglError("AGL_UNAUTHORIZED", `The token is missing or wrong. ${places}`);
    }
    const { origin, host: called = "localhost" } = headers;
    const name = called.replace(/:\d+$|[[\]]/g, "").toLowerCase();
    const isTrusted = origin === undefined || origin === `http://${called}` || allowOrigins.includes(origin);
    if (isLoopback(name) && isTrusted) return rest;
    const problem = "A server with no token answers only programs that call it as localhost.";
    throw new AglError("AGL_UNAUTHORIZED", `${problem} Start it ${remedy}.`);
  };
}

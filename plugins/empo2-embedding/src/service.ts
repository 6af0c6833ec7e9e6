import { AglError, type Embedder, isObject, parseOptions } from "@agl/types";
import { parseJson } from "@agl/utils";
import { clientSchema, connect, launch, parseBody, serveRoutes } from "@agl/utils/service";
import { z } from "zod";
import { localEmbedder } from "./embedder.js";
import { COMMAND, MAX_CHARACTERS, MAX_TEXTS, serverSchema } from "./schemas.js";

/** Holds the most texts of the greatest length, with every character escaped. */
const MAX_BATCH_MIB = 4;

const textSchema = z.object({ text: z.string() });
const textsSchema = z.object({ texts: z.array(z.string()).max(MAX_TEXTS) });

/** Serves an embedder to `httpEmbedder()` and to Agent Lightning's recipe. It answers 503 until `ready` resolves. */
export async function serveEmbedder(
  options: z.input<typeof serverSchema> = {},
): Promise<{ url: string; ready: Promise<void>; close(): Promise<void> }> {
  const { model, ...address } = parseOptions("serveEmbedder()", serverSchema, options);
  const embedder = localEmbedder({ model });
  let obstacle: unknown = new AglError("AGL_UNAVAILABLE", "The embedding model is still loading. Try again shortly.");

  async function keysOf(texts: string[]): Promise<number[][]> {
    if (obstacle) throw obstacle;
    return (await embedder.embed(texts)).map((key) => Array.from(key));
  }

  const routes = {
    "GET /health": () => keysOf([]).then(() => ({ status: "ok" })),
    "POST /embed": async (body: string) => ({ keys: await keysOf(parseBody(textsSchema, body).texts) }),
    "POST /key_cal": async (body: string) => ({ key: (await keysOf([textIn(body)]))[0] }),
  };
  const server = await serveRoutes(routes, address, { "POST /embed": MAX_BATCH_MIB });
  const ready = embedder.embed([]).then(() => {
    obstacle = null;
  });
  ready.catch((error) => {
    obstacle = error;
  });
  return { url: server.url, ready, close: () => server.close().then(embedder.close) };
}

/** Agent Lightning sends `{ text }`, or the bare text. */
const textIn = (body: string) => (isObject(parseJson(body)) ? parseBody(textSchema, body).text : body);

const keysSchema = z.object({ keys: z.array(z.array(z.number())) });

/** An embedder on a server, which any number of runs may share. */
export function httpEmbedder(options: z.input<typeof clientSchema>): Embedder {
  const ask = connect(COMMAND, parseOptions("httpEmbedder()", clientSchema, options));
  return {
    async embed(all) {
      const keys: number[][] = [];
      for (let start = 0; start < all.length; start += MAX_TEXTS) {
        const texts = all.slice(start, start + MAX_TEXTS).map((text) => text.slice(0, MAX_CHARACTERS));
        keys.push(...(await ask("POST /embed", keysSchema, { texts })).keys);
      }
      return keys;
    },
  };
}

/** Starts a server of its own, and waits for its model. The server exits on `close`, or with this process. */
export async function launchEmbedder(
  options: z.input<typeof serverSchema> = {},
): Promise<Embedder & { url: string; pid: number; close(): Promise<void> }> {
  const flags = parseOptions("launchEmbedder()", serverSchema, options);
  // This path leads to the built file from src/ and from dist/ alike.
  const server = await launch(COMMAND, new URL("../dist/bin.js", import.meta.url), flags);
  return { ...httpEmbedder({ url: server.url, token: flags.token }), ...server };
}

import { AglError, isObject, parseOptions } from "@agl/types";
import { parseBody, serveRoutes } from "@agl/utils/service";
import { z } from "zod";
import { localEmbedder } from "./embedder.js";
import { MAX_TEXTS, serverSchema } from "./schemas.js";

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
function textIn(body: string): string {
  try {
    if (!isObject(JSON.parse(body))) return body;
  } catch {
    return body;
  }
  return parseBody(textSchema, body).text;
}

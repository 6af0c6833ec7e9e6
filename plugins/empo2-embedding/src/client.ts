import { type Embedder, parseOptions } from "@agl/types";
import { clientSchema, connect, launch } from "@agl/utils/service";
import { z } from "zod";
import { COMMAND, MAX_CHARACTERS, MAX_TEXTS, serverSchema } from "./schemas.js";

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

import { setImmediate as nextTurn } from "node:timers/promises";
import { type Embedder, parseOptions, type Tokens } from "@agl/types";
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { type Encoder, loadEncoder } from "./encoder.js";
import { modelSchema } from "./schemas.js";

/** Padding included. A batch blocks the thread, which may also be serving agents, so it is kept short. */
const BATCH_PIECES = 1024;
const CACHED_TEXTS = 10_000;

/** Embeds in this process. The model loads on first use, and requests that arrive together share batches. */
export function localEmbedder(options: z.input<typeof modelSchema> = {}): Required<Embedder> {
  const { model } = parseOptions("localEmbedder()", modelSchema, options);
  let opening: Promise<Batcher> | undefined;
  const open = async () => {
    try {
      return new Batcher(await loadEncoder(model));
    } catch (error) {
      opening = undefined; // A download that failed may work the next time.
      throw error;
    }
  };
  return {
    async embed(texts) {
      opening ??= open();
      const batcher = await opening;
      return Promise.all(texts.map(async (text) => (await batcher.embed(text)).slice()));
    },
    async close() {
      const opened = opening;
      opening = undefined;
      await (await opened?.catch(() => undefined))?.close();
    },
  };
}

interface Request {
  ids: Tokens;
  resolve(vector: Promise<Float32Array>): void;
}

class Batcher {
  /** By word pieces, since siblings repeat each other and long histories differ only past what the model reads. */
  readonly #cache = new LRUCache<string, Promise<Float32Array>>({ max: CACHED_TEXTS });
  readonly #waiting: Request[] = [];
  #draining: Promise<void> | undefined;

  constructor(private readonly encoder: Encoder) {}

  embed(text: string): Promise<Float32Array> {
    const ids = this.encoder.tokenize(text);
    const key = ids.join();
    const known = this.#cache.get(key);
    if (known) return known;
    const vector = new Promise<Float32Array>((resolve) => this.#waiting.push({ ids, resolve }));
    this.#cache.set(key, vector);
    vector.catch(() => this.#cache.delete(key));
    this.#draining ??= this.#drain();
    return vector;
  }

  async close(): Promise<void> {
    await this.#draining;
    await this.encoder.close();
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      await nextTurn();
      // Texts of like length go together, so that little is padding.
      const [longest] = this.#waiting.sort((a, b) => b.ids.length - a.ids.length) as [Request];
      const batch = this.#waiting.splice(0, Math.floor(BATCH_PIECES / longest.ids.length));
      const vectors = this.encoder.run(batch.map(({ ids }) => ids));
      for (const [index, { resolve }] of batch.entries()) resolve(vectors.then((all) => all[index] as Float32Array));
      await vectors.catch(() => {}); // Each request reports it.
    }
    this.#draining = undefined;
  }
}

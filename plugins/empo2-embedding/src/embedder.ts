import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { AglError, type Embedder, failureOf, parseOptions, type Tokens } from "@agl/types";
import { hubSettings, proxiedFetch, unit } from "@agl/utils";
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { MAX_CHARACTERS, MAX_PIECES, modelSchema } from "./schemas.js";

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

interface Encoder {
  tokenize(text: string): Tokens;
  /** The mean of each text's hidden states, scaled to length 1. It blocks the thread while it computes. */
  run(batch: Tokens[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** So small a model gains nothing from more. */
const MAX_THREADS = 4;

async function loadEncoder(name: string): Promise<Encoder> {
  const { tokenizer, model, Tensor } = await load(name).catch((cause) => {
    const problem = `The embedding model ${name} could not be loaded (${failureOf(cause).message})`;
    const remedy = "Check the network, or set `model` to a folder with tokenizer.json and onnx/model.onnx.";
    throw new AglError("AGL_UNAVAILABLE", `${problem}. ${remedy}`, { cause });
  });

  return {
    tokenize(text) {
      const ids = tokenizer.encode(text.slice(0, MAX_CHARACTERS));
      // The library's own truncation would drop the closing marker, which sentence-transformers keeps.
      return ids.length > MAX_PIECES ? [...ids.slice(0, MAX_PIECES - 1), ...ids.slice(-1)] : ids;
    },

    async run(batch) {
      const width = Math.max(...batch.map(({ length }) => length));
      const padded = (rows: Tokens[]) => {
        const values = rows.flatMap((row) => Array.from({ length: width }, (_, t) => BigInt(row[t] ?? 0)));
        return new Tensor("int64", BigInt64Array.from(values), [rows.length, width]);
      };
      const inputs = { input_ids: padded(batch), attention_mask: padded(batch.map((ids) => ids.map(() => 1))) };
      // [texts, width, size]
      const { data, dims }: { data: Float32Array; dims: number[] } = (await model(inputs)).last_hidden_state;
      const size = dims[2] as number;
      return batch.map(({ length }, row) => {
        const states = data.subarray(row * width * size, (row * width + length) * size);
        const total = new Float64Array(size);
        for (let at = 0; at < states.length; at++) (total[at % size] as number) += states[at] as number;
        return unit(total);
      });
    },

    close: async () => void (await model.dispose()),
  };
}

async function load(name: string) {
  // ONNX Runtime reports its use to Microsoft unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const { AutoModel, AutoTokenizer, env, Tensor } = await import("@huggingface/transformers");
  const { home, offline } = hubSettings();
  env.remoteHost = process.env.HF_ENDPOINT || env.remoteHost;
  env.allowRemoteModels = !offline;
  env.fetch = proxiedFetch();
  // Left to itself, the library caches inside node_modules.
  env.cacheDir = join(home, "transformers.js");
  const source = existsSync(name) ? resolve(name) : name;
  const session_options = {
    intraOpNumThreads: Math.min(availableParallelism(), MAX_THREADS),
    // Threads that spin after a run would take the cores from the policy.
    extra: { session: { force_spinning_stop: "1" } },
  };
  const [tokenizer, model] = await Promise.all([
    AutoTokenizer.from_pretrained(source),
    AutoModel.from_pretrained(source, { dtype: "fp32", device: "cpu", session_options }),
  ]);
  return { tokenizer, model, Tensor };
}

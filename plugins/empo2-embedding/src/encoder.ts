import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { AglError, failureOf, type Tokens } from "@agl/types";
import { hubSettings, proxiedFetch, unit } from "@agl/utils";
import { MAX_CHARACTERS, MAX_PIECES } from "./schemas.js";

export interface Encoder {
  tokenize(text: string): Tokens;
  /** The mean of each text's hidden states, scaled to length 1. It blocks the thread while it computes. */
  run(batch: Tokens[]): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** So small a model gains nothing from more. */
const MAX_THREADS = 4;

export async function loadEncoder(name: string): Promise<Encoder> {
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

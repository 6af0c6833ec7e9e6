// The trainer's side of vision.py. Images are decoded and prepared in the workers, by the model's own processor.
import type { ImageFiles, Source, Vision } from "@agl/policy-core";
import { AglError, type Tokens } from "@agl/types";
import type { Cluster } from "./cluster.js";
import type { Options } from "./options.js";
import type { Peer } from "./peer.js";

const PROCESSOR_FILES = ["preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json"];

/** False if the model has no processor for images. */
export async function fetchProcessor(source: Source, { model, imageSize }: Options): Promise<boolean> {
  const found = source.config.vision_config ? await Promise.all(PROCESSOR_FILES.map(source.fetch)) : [];
  if (found.includes(true) || imageSize === undefined) return found.includes(true);
  throw new AglError("AGL_INVALID_OPTION", `\`imageSize\` is set, and ${model} reads only text. Leave it unset.`);
}

export function visionOf(image: Omit<Vision, "expand">, cluster: Cluster, workers: Peer[], options: Options): Vision {
  let turn = 0;
  return {
    ...image,
    async expand(file) {
      // Its completions take token ids and no images, and would answer without having seen them.
      if (options.vllm) {
        const problem = `torchPolicy() cannot send images to vLLM, so ${options.model} reads only text there.`;
        throw new AglError("AGL_UNSUPPORTED", `${problem} Leave \`vllm\` unset, and the workers will sample.`);
      }
      const worker = workers[turn++ % workers.length] as Peer;
      return cluster.whileAlive(() => worker.call<string>("expand", { file: toBase64(file) }));
    },
  };
}

/** The files of the images that `tokens` show, as a worker takes them. */
export function filesFor(tokens: Tokens, images: ImageFiles = new Map()): Record<number, string> {
  const shown = [...images].filter(([id]) => tokens.includes(id));
  return Object.fromEntries(shown.map(([id, file]) => [id, toBase64(file)]));
}

const toBase64 = (file: Uint8Array) => Buffer.from(file).toString("base64");

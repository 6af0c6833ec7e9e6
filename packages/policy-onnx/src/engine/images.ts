// From images to the rows that take their positions' embeddings. The tower is frozen, so it reads each image once.
import type { Tensor } from "@agl/gpu-core";
import { type Handle, listSafetensors, type TreeNode } from "@agl/gpu-core/internal";
import type { ImageFiles } from "@agl/policy-core";
import { isImageId } from "@agl/policy-core/internal";
import { AglError } from "@agl/types";
import type { Settings } from "@agl/vision-smolvlm/internal";
import { LRUCache } from "lru-cache";
import type { Architecture } from "../models/model.js";
import type { FrozenWeights, Model } from "../models/weights.js";

/** Each image's, [positions, width], by its id. */
export type Features = Map<number, Tensor>;

/** About 1,800 of SmolVLM-256M's tiles. */
const CACHED_BYTES = 256 * 2 ** 20;

export const loadVisionPlugin = () =>
  import("@agl/vision-smolvlm/internal").catch((cause) => {
    throw new AglError("AGL_UNAVAILABLE", "This model has a vision tower. Install @agl/vision-smolvlm.", { cause });
  });

export async function openSight(
  architecture: Architecture,
  { vision, weightFiles, threads }: { vision: Settings; weightFiles: string[]; threads: number | undefined },
) {
  const plugin = await loadVisionPlugin();
  const stored = (await Promise.all(weightFiles.map(listSafetensors))).flatMap(Object.entries);
  const weights: FrozenWeights = Object.fromEntries(
    stored.filter(([name]) => architecture.vision?.some((start) => name.startsWith(start))),
  );
  const tower = await plugin.openTower(vision, weights, threads);
  // Requests that arrive while an image is being read wait for that one reading.
  const cache = new LRUCache<number, Tensor, Uint8Array>({
    maxSize: CACHED_BYTES,
    sizeCalculation: ({ data }) => data.byteLength,
    ignoreFetchAbort: true,
    fetchMethod: (_id, _stale, { context: file }) => tower(file),
  });

  return {
    weights,
    writeProcessor: (dir: string) => plugin.writeProcessor(vision, dir),
    async featuresOf(files: ImageFiles, signal?: AbortSignal): Promise<Features> {
      const features: Features = new Map();
      for (const [id, file] of files) {
        signal?.throwIfAborted();
        features.set(id, await cache.forceFetch(id, { context: file }));
      }
      return features;
    },
  };
}

/** Writes the first layer's input: a token's embedding, or a row of an image's features. */
export async function embed(model: Model, y: Handle, nodes: readonly TreeNode[], features: Features = new Map()) {
  const { device, embedding, architecture } = model;
  const tokens = nodes.map(({ token }) => (isImageId(token) ? 0 : token));
  await device.embed(y, embedding, tokens, architecture.embeddingScale ?? 1);
  for (const [id, image] of features) {
    const rows = [...nodes.keys()].filter((row) => nodes[row]?.token === id);
    if (rows.length === 0) continue;
    // A prompt may show one image several times.
    const positions = rows.map((row) => repeatsBefore(nodes[row] as TreeNode) % (image.shape[0] as number));
    const held = await device.upload({ ...image, data: image.data.slice() });
    await device.copyRows(y, rows, held, positions).finally(() => device.free([held]));
  }
}

function repeatsBefore({ token, parent }: TreeNode): number {
  let count = 0;
  for (let node = parent; node; node = node.parent) if (node.token === token) count += 1;
  return count;
}

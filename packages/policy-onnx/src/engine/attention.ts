import { addRows, discard, putRows, type Tensor, zeros } from "@agl/gpu-core";
import type { Architecture } from "../model/architecture.js";
import type { Programs } from "./programs.js";
import type { Batch } from "./tiles.js";

/** One layer's keys and values for every slot, each [slots · kvHeads, headSize]. */
export type LayerCache = { keys: Tensor; values: Tensor };

/** A view with a row for each token and head. Reshaping an input within a program would copy it. */
const byHead = ({ data }: Tensor, headSize: number): Tensor => ({ data, shape: [data.length / headSize, headSize] });

/** One part's rows of a result, without their padding. */
function partOf({ data, shape }: Tensor, part: number, size: number): Tensor {
  const start = part * (shape[2] as number) * (shape[3] as number);
  return { data: data.subarray(start, start + size), shape: [size] };
}

/** Attention for one chunk. `q` is [tokens, heads, headSize], and the result [tokens, heads · headSize]. */
export function chunkAttention(programs: Programs, batches: Batch[], { heads, kvHeads, headSize }: Architecture) {
  const groupWidth = (heads / kvHeads) * headSize;
  return {
    async forward(q: Tensor, cache: LayerCache): Promise<Tensor> {
      const attended = zeros(q.shape[0] as number, heads * headSize);
      for (const { feeds, parts } of batches) {
        const result = await programs.attend.run(feeds, { q: byHead(q, headSize) }, cache);
        for (const [i, { queries }] of parts.entries()) {
          putRows(attended, queries, partOf(result.attended, i, queries.length * groupWidth));
        }
        discard(result);
      }
      return attended;
    },

    /** Returns the gradient of `q`, and adds those of the keys and values to `dCache`. */
    async backward(q: Tensor, cache: LayerCache, dAttended: Tensor, dCache: LayerCache): Promise<Tensor> {
      const dQ = zeros(...q.shape);
      const queried = { q: byHead(q, headSize), dAttended: byHead(dAttended, headSize) };
      for (const { feeds, parts } of batches) {
        const result = await programs.attendBackward.run(feeds, queried, cache);
        for (const [i, { queries, seen }] of parts.entries()) {
          putRows(dQ, queries, partOf(result.dQ, i, queries.length * groupWidth));
          addRows(dCache.keys, seen, partOf(result.dK, i, seen.length * headSize));
          addRows(dCache.values, seen, partOf(result.dV, i, seen.length * headSize));
        }
        discard(result);
      }
      return dQ;
    },
  };
}

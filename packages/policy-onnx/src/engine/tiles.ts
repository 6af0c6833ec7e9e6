import { type Feeds, sliceRows, type Tensor, zeros } from "@agl/gpu-core";
import type { Architecture } from "../model/architecture.js";

/** A token in a prefix tree. It attends to itself and its ancestors. */
export interface TreeNode {
  readonly token: number;
  readonly parent: TreeNode | undefined;
  /** Its position in every sequence that passes through it. */
  readonly depth: number;
  /** Where its keys and values are kept. */
  readonly slot: number;
}

/** Neighbouring queries, from `start` in their chunk, with just the keys that any of them can see. */
interface Tile {
  start: number;
  queries: readonly TreeNode[];
  columns: Map<TreeNode, number>;
}

/** Tiles that attend in one run, padded to one size. */
export interface Batch {
  feeds: Feeds;
  /** For each tile and key head, its rows in tables that have one for each token and key head. */
  parts: { queries: Int32Array; seen: Int32Array }[];
}

// Costs, in units of one query meeting one key.
const RUN_COST = 15_000;
const TILE_COST = 1000;
const KEY_COST = 12;
const MAX_QUERIES = 128;
/** The most scores in a batch of several tiles or key heads. More would not stay in the cache. */
const MAX_SCORES = 600_000;

const tileCost = (queries: number, keys: number) => TILE_COST + keys * (KEY_COST + queries);

/** Plans the attention of `nodes`. Any order is correct; depth-first order is fastest. */
export function planAttention(nodes: readonly TreeNode[], architecture: Architecture): Batch[] {
  const cost = (tiles: Tile[]) => RUN_COST + tiles.length * tileCost(...paddedSize(tiles));
  const fits = (tiles: Tile[]) => {
    const [queries, keys] = paddedSize(tiles);
    return tiles.length * architecture.heads * queries * keys <= MAX_SCORES;
  };
  const groups: Tile[][] = [];
  for (const tile of cutTiles(nodes)) {
    const last = groups.at(-1);
    const joins = last && fits([...last, tile]) && cost([...last, tile]) < cost(last) + cost([tile]);
    if (joins) last.push(tile);
    else groups.push([tile]);
  }
  const keyHeads = [...Array(architecture.kvHeads).keys()];
  return groups.flatMap((tiles) => {
    const masks = masksOf(tiles, architecture);
    const together = fits(tiles) ? [keyHeads] : keyHeads.map((head) => [head]);
    return together.map((heads) => batchOf(tiles, heads, masks, architecture));
  });
}

/** A tile grows while that makes each query cheaper, so kin read their common prefix once and strangers stay apart. */
function cutTiles(nodes: readonly TreeNode[]): Tile[] {
  const tiles: Tile[] = [];
  for (let start = 0; start < nodes.length; ) {
    const columns = new Map<TreeNode, number>();
    const queries: TreeNode[] = [];
    for (const query of nodes.slice(start, start + MAX_QUERIES)) {
      const unseen: TreeNode[] = [];
      for (let node: TreeNode | undefined = query; node && !columns.has(node); node = node.parent) unseen.push(node);
      const [count, keys] = [queries.length, columns.size];
      if (tileCost(count + 1, keys + unseen.length) / (count + 1) > tileCost(count, keys) / count) break;
      for (const node of unseen.reverse()) columns.set(node, columns.size);
      queries.push(query);
    }
    tiles.push({ start, queries, columns });
    start += queries.length;
  }
  return tiles;
}

const paddedSize = (tiles: Tile[]): [queries: number, keys: number] => [
  Math.max(...tiles.map(({ queries }) => queries.length)),
  Math.max(...tiles.map(({ columns }) => columns.size)),
];

/**
 * `mask` is 0 where a query sees a key, else very negative; `counted` is 1 for a query and 0 for padding. Each query
 * has a row for each of the heads that share its keys.
 */
function masksOf(tiles: Tile[], { heads, kvHeads }: Architecture): Record<"mask" | "counted", Tensor> {
  const [group, [height, keys]] = [heads / kvHeads, paddedSize(tiles)];
  const [mask, counted] = [zeros(tiles.length, 1, height * group, keys), zeros(tiles.length, 1, height * group, 1)];
  for (const [t, { queries, columns }] of tiles.entries()) {
    sliceRows(counted, t, 1).data.fill(1, 0, queries.length * group);
    const rows = sliceRows(mask, t, 1).data;
    const parents = [...columns.keys()].map(({ parent }) => (parent ? (columns.get(parent) as number) : -1));
    for (const [i, query] of queries.entries()) {
      const row = rows.subarray(i * group * keys, (i * group + 1) * keys).fill(-1e30);
      for (let column = columns.get(query) as number; column >= 0; column = parents[column] as number) row[column] = 0;
      for (let head = 1; head < group; head++) rows.set(row, (i * group + head) * keys);
    }
  }
  return { mask, counted };
}

/** Padding points at the first query, and at the tile's first key: a slot that is not yet filled might hold anything. */
function batchOf(tiles: Tile[], heads: number[], masks: Feeds, architecture: Architecture): Batch {
  const { kvHeads } = architecture;
  const [group, [height, keys]] = [architecture.heads / kvHeads, paddedSize(tiles)];
  const parts = tiles.flatMap(({ start, queries, columns }) => {
    const slots = new Int32Array([...columns.keys()].map(({ slot }) => slot));
    return heads.map((head) => ({
      queries: new Int32Array(queries.length).map((_, i) => (start + i) * kvHeads + head),
      seen: slots.map((slot) => slot * kvHeads + head),
    }));
  });
  const [queries, seen] = [new Int32Array(parts.length * height * group), new Int32Array(parts.length * keys)];
  for (const [p, part] of parts.entries()) {
    for (let i = 0; i < part.queries.length * group; i++) {
      queries[p * height * group + i] = (part.queries[Math.floor(i / group)] as number) * group + (i % group);
    }
    seen.fill(part.seen[0] as number, p * keys, (p + 1) * keys).set(part.seen, p * keys);
  }
  const indices = (data: Int32Array) => ({ data, shape: [tiles.length, heads.length, data.length / parts.length] });
  return { parts, feeds: { ...masks, queries: indices(queries), seen: indices(seen) } };
}

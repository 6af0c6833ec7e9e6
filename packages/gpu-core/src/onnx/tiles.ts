// ONNX Runtime has no attention over a tree, so queries are grouped into tiles, each with a small mask of its own.
import type { Heads, TreeNode } from "../device.js";
import { type Tensor, zeros } from "../tensor.js";

/** Neighbouring queries, from `start` in their chunk, with just the keys that any of them can see. */
interface Tile {
  start: number;
  queries: readonly TreeNode[];
  columns: Map<TreeNode, number>;
}

/** Tiles that attend in one run, padded to one size. */
export interface Batch {
  /** [tiles, key heads, rows]: rows of tables that have one for each token and head. */
  queries: Tensor<Int32Array>;
  seen: Tensor<Int32Array>;
  /** 0 where a query sees a key, else very negative. */
  mask: Tensor;
  /** 1 for a query, and 0 for padding. */
  counted: Tensor;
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
export function planTiles(nodes: readonly TreeNode[], shape: Heads): Batch[] {
  const cost = (tiles: Tile[]) => RUN_COST + tiles.length * tileCost(...paddedSize(tiles));
  const fits = (tiles: Tile[]) => {
    const [queries, keys] = paddedSize(tiles);
    return tiles.length * shape.heads * queries * keys <= MAX_SCORES;
  };
  const groups: Tile[][] = [];
  for (const tile of cutTiles(nodes)) {
    const last = groups.at(-1);
    const joins = last && fits([...last, tile]) && cost([...last, tile]) < cost(last) + cost([tile]);
    if (joins) last.push(tile);
    else groups.push([tile]);
  }
  const keyHeads = [...Array(shape.kvHeads).keys()];
  return groups.flatMap((tiles) => {
    const masks = masksOf(tiles, shape);
    const together = fits(tiles) ? [keyHeads] : keyHeads.map((head) => [head]);
    return together.map((heads) => batchOf(tiles, heads, masks, shape));
  });
}

/** Adds queries to a tile while the cost per query falls. Queries that share a prefix then read its keys once. */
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

type Masks = Pick<Batch, "mask" | "counted">;

/** Each query has a row for each of the heads that share its keys. */
function masksOf(tiles: Tile[], { heads, kvHeads, window = Infinity }: Heads): Masks {
  const [group, [height, keys]] = [heads / kvHeads, paddedSize(tiles)];
  const [mask, counted] = [zeros(tiles.length, 1, height * group, keys), zeros(tiles.length, 1, height * group, 1)];
  for (const [t, { queries, columns }] of tiles.entries()) {
    counted.data.fill(1, t * height * group, (t * height + queries.length) * group);
    const rows = mask.data.subarray(t * height * group * keys);
    const parents = [...columns.keys()].map(({ parent }) => (parent ? (columns.get(parent) as number) : -1));
    for (const [i, query] of queries.entries()) {
      const row = rows.subarray(i * group * keys, (i * group + 1) * keys).fill(-1e30);
      for (let column = columns.get(query) as number, seen = 0; column >= 0 && seen < window; seen++) {
        row[column] = 0;
        column = parents[column] as number;
      }
      for (let head = 1; head < group; head++) rows.set(row, (i * group + head) * keys);
    }
  }
  return { mask, counted };
}

/** Padding points at the first query, and at the tile's first key: a slot that is not yet filled might hold anything. */
function batchOf(tiles: Tile[], heads: number[], masks: Masks, shape: Heads): Batch {
  const { kvHeads } = shape;
  const [group, [height, keys]] = [shape.heads / kvHeads, paddedSize(tiles)];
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
  return { ...masks, queries: indices(queries), seen: indices(seen) };
}

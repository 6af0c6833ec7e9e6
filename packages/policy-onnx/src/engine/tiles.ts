import { type Feeds, zeros } from "@agl/gpu-core";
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

/** A run of queries, with just the keys that any of them can see. */
export interface Tile {
  /** For each key head, the rows of the queries and of the keys, in tables with a row for each token and key head. */
  heads: { queries: Int32Array; seen: Int32Array }[];
  feeds: Feeds;
}

// Costs, in units of one query meeting one key.
const TILE_COST = 4000;
const KEY_COST = 12;
const MAX_QUERIES = 128;

const costPerQuery = (queries: number, keys: number) => (TILE_COST + keys * (KEY_COST + queries)) / queries;

/**
 * Cuts `nodes` into tiles. A tile grows while that makes each of its queries cheaper, so neighbours in a tree read
 * their common prefix once, and strangers are kept apart. Any order is correct; depth-first order is fastest.
 */
export function planTiles(nodes: readonly TreeNode[], architecture: Architecture): Tile[] {
  const tiles: Tile[] = [];
  for (let start = 0; start < nodes.length; ) {
    const columns = new Map<TreeNode, number>();
    let count = 0;
    for (const query of nodes.slice(start, start + MAX_QUERIES)) {
      const unseen: TreeNode[] = [];
      for (let node: TreeNode | undefined = query; node && !columns.has(node); node = node.parent) unseen.push(node);
      if (count > 0 && costPerQuery(count + 1, columns.size + unseen.length) > costPerQuery(count, columns.size)) break;
      for (const node of unseen.reverse()) columns.set(node, columns.size);
      count += 1;
    }
    tiles.push(tileOf(nodes.slice(start, start + count), start, columns, architecture));
    start += count;
  }
  return tiles;
}

function tileOf(queries: TreeNode[], start: number, columns: Map<TreeNode, number>, architecture: Architecture): Tile {
  const { kvHeads } = architecture;
  const [positions, slots] = [queries.map((_, i) => start + i), [...columns.keys()].map(({ slot }) => slot)];
  const feeds: Feeds = { mask: maskOf(queries, columns, architecture.heads / kvHeads) };
  const heads = Array.from({ length: kvHeads }, (_, head) => {
    const rowsOf = (name: string, tokens: number[]) => {
      const data = new Int32Array(tokens).map((token) => token * kvHeads + head);
      feeds[name + head] = { data, shape: [data.length] };
      return data;
    };
    return { queries: rowsOf("queries", positions), seen: rowsOf("seen", slots) };
  });
  return { heads, feeds };
}

/** 0 where a query sees a key, else very negative. Each query has a row for each of the `group` heads that share keys. */
function maskOf(queries: TreeNode[], columns: Map<TreeNode, number>, group: number) {
  const keys = columns.size;
  const parents = [...columns.keys()].map(({ parent }) => (parent ? (columns.get(parent) as number) : -1));
  const mask = zeros(queries.length * group, keys);
  for (const [i, query] of queries.entries()) {
    const row = mask.data.subarray(i * group * keys, (i * group + 1) * keys).fill(-1e30);
    for (let column = columns.get(query) as number; column >= 0; column = parents[column] as number) row[column] = 0;
    for (let head = 1; head < group; head++) mask.data.set(row, (i * group + head) * keys);
  }
  return mask;
}

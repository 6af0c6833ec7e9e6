import { type Tensor, zeros } from "@agl/gpu-core";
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
export type Tile = { start: number; count: number; feeds: { rows: Tensor<Int32Array>; mask: Tensor } };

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
    tiles.push({ start, count, feeds: feedsOf(nodes.slice(start, start + count), columns, architecture) });
    start += count;
  }
  return tiles;
}

function feedsOf(queries: TreeNode[], columns: Map<TreeNode, number>, { heads, kvHeads }: Architecture): Tile["feeds"] {
  const [keys, group] = [columns.size, heads / kvHeads];
  const rows = new Int32Array(kvHeads * keys);
  const parentColumn = new Int32Array(keys);
  for (const [{ slot, parent }, column] of columns) {
    for (let head = 0; head < kvHeads; head++) rows[head * keys + column] = slot * kvHeads + head;
    parentColumn[column] = parent ? (columns.get(parent) as number) : -1;
  }
  // Each query has one row of the mask for each head in a group.
  const mask = zeros(queries.length * group, keys);
  for (const [i, query] of queries.entries()) {
    const row = mask.data.subarray(i * group * keys, (i * group + 1) * keys).fill(-1e30);
    for (let column = columns.get(query) as number; column >= 0; column = parentColumn[column] as number)
      row[column] = 0;
    for (let head = 1; head < group; head++) mask.data.set(row, (i * group + head) * keys);
  }
  return { rows: { data: rows, shape: [kvHeads, keys] }, mask };
}

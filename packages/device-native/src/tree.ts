import type { TreeNode } from "@agl/gpu-core/internal";

/**
 * Describes a chunk of a prefix tree to the attention kernel. Its queries are put in depth-first order, so that those
 * which see a key are consecutive. `order` gives each query's row, and `seen` has a `Key` of kernels.h for each key.
 */
export function describeTree(
  queries: readonly TreeNode[],
  window?: number,
): Record<"order" | "depths" | "seen", Int32Array> {
  interface Key {
    slot: number;
    depth: number;
    row?: number;
    children: Key[];
  }
  const top: Key = { slot: -1, depth: -1, children: [] };
  const keys = new Map<TreeNode, Key>();
  for (const [row, query] of queries.entries()) {
    const unseen: TreeNode[] = [];
    let node: TreeNode | undefined = query;
    for (; node && !keys.has(node); node = node.parent) unseen.push(node);
    let key = node ? (keys.get(node) as Key) : top;
    for (const child of unseen.reverse()) {
      const next: Key = { slot: child.slot, depth: child.depth, children: [] };
      key.children.push(next);
      keys.set(child, next);
      key = next;
    }
    key.row = row;
  }

  const [order, seen] = [new Int32Array(queries.length), new Int32Array(4 * keys.size)];
  // A path is too deep for recursion. A number on the stack is the place of a `to` that is known by then.
  const stack: (Key | number)[] = top.children.reverse();
  for (let placed = 0, at = 0; stack.length > 0; ) {
    const key = stack.pop() as Key | number;
    if (typeof key === "number") seen[key] = placed;
    else {
      seen[at++] = key.slot;
      seen[at++] = placed;
      if (key.row !== undefined) order[placed++] = key.row;
      stack.push(at++, ...key.children.reverse());
      seen[at++] = window ? key.depth + window : 0;
    }
  }
  const depths = order.map((row) => (queries[row] as TreeNode).depth);
  return { order, depths, seen: window ? withinWindows(seen, depths) : seen };
}

/** Narrows each key to the queries that its window reaches. A horizon stays only where it still hides one of those. */
function withinWindows(seen: Int32Array, depths: Int32Array): Int32Array {
  const narrowed: number[] = [];
  for (let at = 0; at < seen.length; at += 4) {
    const [slot = 0, from = 0, to = 0, horizon = 0] = seen.subarray(at, at + 4);
    const [below, isNear] = [depths.subarray(from, to), (depth: number) => depth < horizon];
    const first = below.findIndex(isNear);
    if (first < 0) continue;
    const end = below.findLastIndex(isNear) + 1;
    narrowed.push(slot, from + first, from + end, below.subarray(first, end).every(isNear) ? 0 : horizon);
  }
  return Int32Array.from(narrowed);
}

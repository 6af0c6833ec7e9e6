import type { TreeNode } from "@agl/gpu-core/internal";

/**
 * Describes a chunk of a prefix tree to the attention kernel. Its queries are put in depth-first order, so that those
 * which see a key are consecutive. `order` gives each query's row, and `seen` has (slot, from, to) for each key.
 */
export function describeTree(queries: readonly TreeNode[]): { order: Int32Array; seen: Int32Array } {
  interface Key {
    slot: number;
    row?: number;
    children: Key[];
  }
  const top: Key = { slot: -1, children: [] };
  const keys = new Map<TreeNode, Key>();
  for (const [row, query] of queries.entries()) {
    const unseen: TreeNode[] = [];
    let node: TreeNode | undefined = query;
    for (; node && !keys.has(node); node = node.parent) unseen.push(node);
    let key = node ? (keys.get(node) as Key) : top;
    for (const child of unseen.reverse()) {
      const next: Key = { slot: child.slot, children: [] };
      key.children.push(next);
      keys.set(child, next);
      key = next;
    }
    key.row = row;
  }

  const [order, seen] = [new Int32Array(queries.length), new Int32Array(3 * keys.size)];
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
    }
  }
  return { order, seen };
}

import { AglError, type Span } from "@agl/types";

export interface SpanNode extends Pick<Span, "name" | "attributes"> {
  /** NaN when unknown, which makes every comparison with it false. */
  start: number;
  end: number;
  parent: SpanNode | null;
  /** In input order, followed by those that `repair` moved here. */
  children: Set<SpanNode>;
}

/** Links spans by parent id under one root. A parent that is absent gets a placeholder as long as its children. */
export function buildTree(spans: readonly Span[]): SpanNode {
  const root = placeholder();
  const linked = spans.map((span) => ({ span, node: nodeOf(span) }));
  const byId = new Map(linked.map(({ span, node }) => [span.spanId, node]));
  const absent = new Map<string, SpanNode>();

  for (const { span, node } of linked) {
    const parent = span.parentId ? byId.get(span.parentId) : root;
    if (parent) move(node, parent);
    else if (span.parentId) {
      const standIn = absent.get(span.parentId) ?? placeholder();
      absent.set(span.parentId, standIn);
      if (node.start < standIn.start || Number.isNaN(standIn.start)) standIn.start = node.start;
      if (node.end > standIn.end || Number.isNaN(standIn.end)) standIn.end = node.end;
      move(node, standIn);
    }
  }
  for (const standIn of absent.values()) move(standIn, root);

  if (spans.length > 0 && root.children.size === 0) {
    const problem = `The spans of rollout ${spans[0]?.rolloutId} have no root: their parent ids form a cycle.`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Check the instrumentation that wrote them.`);
  }
  return root;
}

/**
 * Instrumentation that loses its context leaves spans too high. At the first level that branches, each span moves
 * under the shortest longer one that covers it in time, unless that is its own descendant.
 */
export function repair(root: SpanNode): void {
  let fork = root;
  while (fork.children.size === 1) [fork = root] = fork.children;
  const timed = [...preorder(fork)].filter((node) => node !== fork && duration(node) >= 0);
  const shortestFirst = timed.sort((a, b) => duration(a) - duration(b));

  for (const child of [...fork.children]) {
    if (fork.children.size === 1) break;
    const covers = (node: SpanNode) =>
      node.start <= child.start && node.end >= child.end && duration(node) > duration(child) && !isUnder(node, child);
    const shortest = shortestFirst.find(covers);
    if (!shortest) continue;
    const tied = shortestFirst.filter((node) => duration(node) === duration(shortest) && covers(node));
    // Earlier moves change the order of the tree, so a tie is settled on the tree as it is now.
    const first = tied.length > 1 && [...preorder(fork)].find((node) => tied.includes(node));
    move(child, first || shortest);
  }
}

/** Without recursion, as a trace may be deeper than the call stack. */
export function* preorder(root: SpanNode): Generator<SpanNode> {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    yield node;
    for (const child of [...node.children].reverse()) stack.push(child);
  }
}

function isUnder(node: SpanNode, ancestor: SpanNode): boolean {
  for (let above = node.parent; above; above = above.parent) if (above === ancestor) return true;
  return false;
}

function move(node: SpanNode, parent: SpanNode): void {
  node.parent?.children.delete(node);
  node.parent = parent;
  parent.children.add(node);
}

function nodeOf({ name, attributes, startTime, endTime }: Pick<Span, "name" | "attributes" | "startTime" | "endTime">) {
  const [start, end] = [startTime ?? Number.NaN, endTime ?? Number.NaN];
  return { name, attributes, start, end, parent: null, children: new Set() } as SpanNode;
}

const placeholder = () => nodeOf({ name: "agentlightning.virtual", attributes: {}, startTime: null, endTime: null });
const duration = ({ start, end }: SpanNode) => end - start;

import { type Tensor, zeros } from "@agl/gpu-core";
import type { Tokens } from "@agl/types";
import type { Architecture } from "../model/architecture.js";
import type { TreeNode } from "./tiles.js";
import { allocateKeyValues, freeKeyValues, type KeyValues } from "./transformer.js";

export interface CacheNode extends TreeNode {
  readonly parent: CacheNode | undefined;
  readonly children: Map<number, CacheNode>;
  /** Running requests whose sequence passes through this node. */
  readers: number;
  /** Whether its slot has been filled. */
  computed: boolean;
}

/**
 * A prefix tree of the tokens that one set of weights has read. Requests share whatever they have in common: a system
 * prompt, earlier turns, even the start of a reply. Nodes that no request holds stay until their slots are needed.
 */
export class PrefixCache {
  keyValues: KeyValues = [];
  /** The last layer's output for each slot, so that a prompt seen before needs no forward pass at all. */
  outputs: Tensor = zeros(0);
  readonly #roots = new Map<number, CacheNode>();
  /** Least recently held first. A node always comes before its parent, so the first is a leaf. */
  readonly #idle = new Set<CacheNode>();
  #slots = 0;

  constructor(
    readonly architecture: Architecture,
    readonly capacity: number,
  ) {}

  /** Makes the tables long enough for every node. */
  grow(): void {
    if (this.#slots <= (this.outputs.shape[0] as number)) return;
    const slots = Math.min(this.capacity, 4 * this.#slots);
    const [keyValues, outputs] = [allocateKeyValues(this.architecture, slots), zeros(slots, this.architecture.width)];
    for (const [layer, { keys, values }] of this.keyValues.entries()) {
      keyValues[layer]?.keys.data.set(keys.data);
      keyValues[layer]?.values.data.set(values.data);
    }
    outputs.data.set(this.outputs.data);
    freeKeyValues(this.keyValues);
    [this.keyValues, this.outputs] = [keyValues, outputs];
  }

  /** How many more nodes can be held. */
  get room(): number {
    return this.capacity - this.#slots + this.#idle.size;
  }

  /** How much room holding `tokens` would take. */
  cost(tokens: Tokens): number {
    let children = this.#roots;
    for (const [depth, token] of tokens.entries()) {
      const node = children.get(token);
      if (!node?.readers) return tokens.length - depth;
      children = node.children;
    }
    return 0;
  }

  /** Holds the node for `token` after `parent`, which is already held. There must be room. */
  hold(parent: CacheNode | undefined, token: number): CacheNode {
    const siblings = parent?.children ?? this.#roots;
    let node = siblings.get(token);
    if (!node) {
      const depth = parent ? parent.depth + 1 : 0;
      node = { token, parent, depth, slot: this.#freeSlot(), children: new Map(), readers: 0, computed: false };
      siblings.set(token, node);
    }
    node.readers += 1;
    this.#idle.delete(node);
    return node;
  }

  /** Lets go of a node and its ancestors. */
  release(leaf: CacheNode): void {
    for (let node: CacheNode | undefined = leaf; node; node = node.parent) {
      node.readers -= 1;
      if (node.readers === 0) this.#idle.add(node);
    }
  }

  #freeSlot(): number {
    if (this.#slots < this.capacity) return this.#slots++;
    const oldest = this.#idle.values().next().value as CacheNode;
    this.#idle.delete(oldest);
    (oldest.parent?.children ?? this.#roots).delete(oldest.token);
    return oldest.slot;
  }
}

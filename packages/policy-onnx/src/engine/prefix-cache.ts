import { type Handle, range, type TreeNode } from "@agl/gpu-core/internal";
import type { Tokens } from "@agl/types";
import { sum } from "@agl/utils";
import type { Activations } from "../models/model.js";
import type { Model } from "../models/weights.js";
import type { MemoryPlan } from "./memory.js";

/** What a forward pass over one chunk left for a backward pass. */
export interface Tape {
  tokens: number;
  /** How many layers, from the first, have their inner activations too. */
  innerLayers: number;
  layers: Activations[];
}

export interface CacheNode extends TreeNode {
  readonly parent: CacheNode | undefined;
  readonly children: Map<number, CacheNode>;
  /** Those whose sequences pass through this node. */
  readers: number;
  /** Whether its slot has been filled. */
  computed: boolean;
  /** Where its activations are, unless that tape has been freed. */
  recorded?: { tape: Tape; row: number };
}

/**
 * A prefix tree of the tokens that one set of weights has read. Requests share whatever they have in common: a system
 * prompt, earlier turns, even the start of a reply. Nodes that no request holds stay until their slots are needed.
 */
export class PrefixCache {
  /** Each layer's, such as its keys and values, with a row for each slot. */
  tables: Activations[] = [];
  /** The last layer's output for each slot, so that a prompt seen before needs no forward pass at all. */
  outputs: Handle = { shape: [0] };
  readonly tapes = new Set<Tape>();
  readonly #roots = new Map<number, CacheNode>();
  /** Least recently held first. A node always comes before its parent, so the first is a leaf. */
  readonly #idle = new Set<CacheNode>();
  #slots = 0;
  #longest = 0;

  constructor(
    readonly model: Model,
    readonly memory: MemoryPlan,
  ) {}

  /** What the plan allows, but always half of that beyond the longest sequence, so that its siblings can run too. */
  get #capacity(): number {
    return Math.max(this.memory.cacheTokens, this.#longest + Math.floor(this.memory.cacheTokens / 2));
  }

  get size(): number {
    return this.#slots;
  }

  /** How many more nodes can be held. A lone sequence or a micro-batch may take more. */
  get room(): number {
    return this.#capacity - this.#slots + this.#idle.size;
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

  /** Holds the node for `token` after `parent`, which is already held. */
  hold(parent: CacheNode | undefined, token: number): CacheNode {
    const siblings = parent?.children ?? this.#roots;
    let node = siblings.get(token);
    if (!node) {
      const depth = parent ? parent.depth + 1 : 0;
      this.#longest = Math.max(this.#longest, depth + 1);
      node = { token, parent, depth, slot: this.#freeSlot(), children: new Map(), readers: 0, computed: false };
      siblings.set(token, node);
    }
    node.readers += 1;
    this.#idle.delete(node);
    return node;
  }

  /** Lets go of a node, which must come before its parent. */
  release(node: CacheNode): void {
    node.readers -= 1;
    if (node.readers === 0) this.#idle.add(node);
  }

  /** Makes the tables long enough for every node, and by `factor` longer if they must grow. */
  async grow(factor: number): Promise<void> {
    const { device, architecture } = this.model;
    const rows = range(this.outputs.shape[0] as number);
    if (this.#slots <= rows.length) return;
    const slots = Math.max(this.#slots, Math.min(2 * this.#capacity, Math.ceil(factor * this.#slots)));
    const moved = async (table: Handle | undefined, width: number) => {
      const [longer] = device.allocate([[slots, width]], "table") as [Handle];
      if (!table || rows.length === 0) return longer;
      await device.copyRows(longer, rows, table, rows);
      device.free([table]);
      return longer;
    };
    for (const [layer, { cache }] of architecture.blocks.entries()) {
      this.tables[layer] ??= {};
      const own = this.tables[layer];
      for (const [name, width] of Object.entries(cache)) own[name] = await moved(own[name], width);
    }
    this.outputs = await moved(this.outputs, architecture.width);
  }

  get recordedTokens(): number {
    return sum([...this.tapes].map(({ tokens }) => tokens));
  }

  /** In how many layers that many more tokens can keep their inner activations. */
  innerLayersFor(tokens: number): number {
    const layers = this.model.layers.length;
    const kept = sum([...this.tapes].map((tape) => tape.tokens * tape.innerLayers));
    return Math.min(layers, Math.floor((this.memory.keepTokens * layers - kept) / tokens));
  }

  /** The tape that has the node's activations. */
  tapeOf({ recorded }: CacheNode): Tape | undefined {
    return recorded && this.tapes.has(recorded.tape) ? recorded.tape : undefined;
  }

  freeTapes(tapes: Iterable<Tape> = this.tapes): void {
    for (const tape of tapes) {
      this.tapes.delete(tape);
      this.model.device.free(tape.layers.splice(0).flatMap(Object.values));
    }
  }

  free(): void {
    this.freeTapes();
    if (this.tables.length > 0) this.model.device.free([...this.tables.splice(0).flatMap(Object.values), this.outputs]);
  }

  #freeSlot(): number {
    const oldest = this.#slots < this.#capacity ? undefined : this.#idle.values().next().value;
    if (!oldest) return this.#slots++;
    this.#idle.delete(oldest);
    (oldest.parent?.children ?? this.#roots).delete(oldest.token);
    return oldest.slot;
  }
}

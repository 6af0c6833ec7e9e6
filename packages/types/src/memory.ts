import type { Json } from "./json.js";

export interface Embedder {
  /** One vector for each text, all of one length. */
  embed(texts: readonly string[]): Promise<ArrayLike<number>[]>;
  close?(): Promise<void>;
}

export interface Tip {
  /** The embedding of the state that the tip is about. */
  key: ArrayLike<number>;
  content: string;
  score: number;
}

/** Tips in named slots, which never mix. A slot that was never written is empty. */
export interface Memory {
  /** Empties every slot. */
  reset(): Promise<void>;
  /** False if the slot already holds this content, which then stays as it was. */
  add(slot: string, tip: Tip): Promise<boolean>;
  /** The contents of the best tips whose keys are like `key`. It rejects on failure, and never passes for empty. */
  search(slot: string, key: ArrayLike<number>): Promise<string[]>;
  snapshot(): Promise<Json>;
  restore(snapshot: Json): Promise<void>;
  close?(): Promise<void>;
}

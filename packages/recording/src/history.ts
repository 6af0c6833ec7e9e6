import { createHmac } from "node:crypto";
import type { ChatMessage } from "@agl/types";
import { extendKeyWithIds } from "@agl/utils/internal";
import { LRUCache } from "lru-cache";

/**
 * Finds the episode of a call that names none: the one that has had the same conversation, up to the call's last reply.
 * That need not be the episode's latest, so asking again for a reply, or editing a question, stays in the episode.
 */
export class History {
  /** This process's latest, so that conversations keep together while the store is down. Two are enough for a tie. */
  readonly #episodes = new LRUCache<string, string[]>({ max: 10_000 });

  constructor(
    private readonly secret: string,
    /** The episodes that the store has under a key. It also knows those of other and earlier processes. */
    private readonly stored: (key: string) => Promise<string[]>,
  ) {}

  /** Notes an episode's new reply, and gives the key to store it under. */
  add(messages: ChatMessage[], episodeId: string): string {
    const key = this.#keyOf(messages);
    this.#episodes.set(key, [...new Set(this.#episodes.get(key)).add(episodeId)].slice(0, 2));
    return key;
  }

  /** Undefined also if several have had the conversation, since a guess could mix up two users. */
  async find(messages: ChatMessage[]): Promise<string | undefined> {
    const past = messages.slice(0, messages.findLastIndex(({ role }) => role === "assistant") + 1);
    if (past.length === 0) return undefined;
    const key = this.#keyOf(past);
    const [only, other] = new Set([...(await this.stored(key)), ...(this.#episodes.get(key) ?? [])]);
    return other ? undefined : only;
  }

  /** Of the text before redaction, which would make two users alike. Without the secret, no guess at it can be checked. */
  #keyOf(messages: ChatMessage[]): string {
    return createHmac("sha256", this.secret).update(messages.reduce(extendKeyWithIds, "")).digest("hex").slice(0, 24);
  }
}

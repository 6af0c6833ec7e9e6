// Finds the episode of a call that names none: one that has had the same conversation, up to the call's last reply.
import { LRUCache } from "lru-cache";

/** Of the episodes that have had the same conversation, how many of the latest a call may carry on. */
export const CANDIDATES = 64;
const REMEMBERED = 10_000;

/**
 * Episodes by the key of their conversation so far. Two users may have opened alike, so an episode is handed out once
 * for each reply. This process's latest are in memory, and so keep together even while the store is down.
 */
export class History {
  readonly #waiting = new LRUCache<string, string[]>({ max: REMEMBERED });
  /** The store goes on listing an episode under a key until the call that took it has been answered. */
  readonly #taken = new LRUCache<string, true>({ max: REMEMBERED });

  /** `stored` lists the store's episodes with a key, oldest first. It knows those of other and earlier processes. */
  constructor(private readonly stored: (key: string) => Promise<string[]>) {}

  add(key: string, episodeId: string): void {
    this.#waiting.set(key, [...(this.#waiting.get(key) ?? []), episodeId].slice(-CANDIDATES));
  }

  async take(key: string): Promise<string | undefined> {
    const stored = this.#waiting.get(key)?.length ? [] : await this.stored(key);
    const episodeId = this.#waiting.get(key)?.pop() ?? stored.findLast((id) => !this.#taken.has(key + id));
    if (episodeId) this.#taken.set(key + episodeId, true);
    return episodeId;
  }
}

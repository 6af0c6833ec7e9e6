import { existsSync } from "node:fs";
import { sqliteStore } from "@agl/store-sqlite";
import { AglError, type Store } from "@agl/types";
import { episodeOf, type RecordedEpisode, RUN_ID, storeFileIn } from "./format.js";

const PAGE = 5000;
/** Episodes that are read at once, which saves a store on another machine most of its round trips. */
const BATCH = 32;

/**
 * The episodes of a recording, oldest first, from its folder or its store. A server may be writing to it: the episodes
 * are those that had begun when reading did, less any that are deleted before their turn.
 */
export async function* readEpisodes(source: string | Store): AsyncGenerator<RecordedEpisode> {
  const store = typeof source === "string" ? storeIn(source) : source;
  try {
    const ids = await episodeIds(store);
    for (let start = 0; start < ids.length; start += BATCH) {
      const { items } = await store.listRollouts({ ids: ids.slice(start, start + BATCH) });
      const episodes = await Promise.all(items.map(async (item) => episodeOf(item, await store.listSpans(item.id))));
      yield* episodes.filter(({ calls }) => calls.length > 0);
    }
  } finally {
    if (store !== source) await store.close();
  }
}

export function storeIn(dir: string): Store {
  if (existsSync(storeFileIn(dir))) return sqliteStore(storeFileIn(dir));
  throw new AglError("AGL_NOT_FOUND", `There is no recording in ${dir}. Name the folder of \`agl serve --record\`.`);
}

/** Pages are taken from the end. A deletion in between then repeats an episode, where it would otherwise skip one. */
async function episodeIds(store: Store): Promise<string[]> {
  const newestFirst = new Set<string>();
  const { total } = await store.listRollouts({ runId: RUN_ID, limit: 0 });
  for (let end = total; end > 0; end -= PAGE) {
    const page = { offset: Math.max(0, end - PAGE), limit: Math.min(end, PAGE) };
    const { items } = await store.listRollouts({ runId: RUN_ID, ...page });
    for (const { id } of items.reverse()) newestFirst.add(id);
  }
  return [...newestFirst].reverse();
}

import { createStore } from "@agl/store-core";
import type { Store } from "@agl/types";
import { MemoryTables } from "./tables.js";

/** A store for scripts and tests. It lasts as long as its process. */
export function memoryStore(): Store {
  return createStore(() => {
    const tables = new MemoryTables();
    return { transaction: (work) => work(tables) };
  });
}

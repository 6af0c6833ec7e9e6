import type { Store } from "@agl/types";
import { loadVitest } from "../vitest.js";
import { attemptCases } from "./attempts.js";
import { deadlineCases } from "./deadlines.js";
import { imageCases } from "./images.js";
import { queueCases } from "./queue.js";
import { recordCases } from "./records.js";
import { spanCases } from "./spans.js";
import type { Suite } from "./suite.js";
import { waitCases } from "./waits.js";

/** Declares, in a vitest file, the tests that every `Store` must pass. `create` makes an empty store for each. */
export function storeContract(name: string, create: () => Store | Promise<Store>): void {
  const { describe, expect, test } = loadVitest();
  const it: Suite["it"] = (title, body) =>
    test(title, async () => {
      const store = await create();
      try {
        await body(store);
      } finally {
        await store.close();
      }
    });
  const topics = {
    queue: queueCases,
    attempts: attemptCases,
    deadlines: deadlineCases,
    waits: waitCases,
    spans: spanCases,
    records: recordCases,
    images: imageCases,
  };
  describe(`${name} store`, () => {
    for (const [topic, cases] of Object.entries(topics)) describe(topic, () => cases({ it, expect }));
  });
}

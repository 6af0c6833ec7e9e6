import { createStore } from "@agl/store-core";
import { storeContract } from "@agl/testing";
import { expect, test } from "vitest";
import { parseImage } from "../../utils/src/index.js";
import { png } from "../../utils/test/pictures.js";
import { memoryStore } from "../src/index.js";
import { MemoryTables } from "../src/tables.js";

storeContract("memory", memoryStore);

test("a backend that cannot delete records still lets an image's bytes go", async () => {
  const tables = Object.assign(new MemoryTables(), { deleteRecord: undefined });
  const store = createStore(() => ({ transaction: (work) => work(tables) }));
  const image = parseImage(png(0));
  for (const id of ["first", "again"]) {
    await store.enqueue([{ id, input: null, images: [image] }]);
    expect(await store.getImages([image.hash])).toEqual([image]);
    await store.deleteRollouts([id]);
    expect([await store.getImages([image.hash]), tables.listRecords("image")]).toEqual([[], [null]]);
  }
  await store.close();
});

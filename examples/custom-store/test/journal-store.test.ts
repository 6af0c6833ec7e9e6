import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { storeContract } from "@agl/testing";
import { afterAll, expect, test } from "vitest";
import { journalStore } from "../journal-store.js";

const folder = mkdtempSync(join(tmpdir(), "agl-journal-"));
afterAll(() => rmSync(folder, { recursive: true }));

storeContract("journal", () => journalStore(join(folder, `${crypto.randomUUID()}.jsonl`)));

test("keeps its queue through crashes that cut a line short", async () => {
  const path = join(folder, "crashed.jsonl");
  for (const id of ["é", "b"]) {
    await journalStore(path).enqueue([{ id, input: 0 }]);
    appendFileSync(path, '[["entries","half');
  }
  expect(await journalStore(path).claim({ limit: 3 })).toMatchObject([{ id: "é" }, { id: "b" }]);
});

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { httpStore } from "@agl/store-http";
import { sqliteStore } from "@agl/store-sqlite";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { agreesWithMemory } from "./store/agreement.js";
import { AGL, startAglStore } from "./support/servers.js";

const folder = mkdtempSync(join(tmpdir(), "agl-store-"));
afterAll(() => rmSync(folder, { recursive: true }));

function closing(store) {
  onTestFinished(store.close);
  return store;
}

async function serve(flags, prefix) {
  const server = await startAglStore(flags, prefix);
  onTestFinished(() => server.stop());
  return server;
}

const refusal = (...flags) => spawnSync(process.execPath, [AGL, "store", ...flags], { encoding: "utf8", cwd: folder });

test("SQLite answers random calls as the store in memory does", () =>
  agreesWithMemory(() => sqliteStore(join(folder, `${crypto.randomUUID()}.sqlite`)), 30));

test("a server whose disk fills says so, still answers reads, and goes on from there once it has room", async () => {
  const db = join(folder, "full.sqlite");
  const cramped = await serve(["--db", db], ["sh", "-c", 'ulimit -f 2000 && exec "$@"', "sh"]);
  const client = closing(httpStore(cramped.url));
  const kept = [];
  const fill = async () => {
    for (;;) kept.push(...(await client.enqueue([{ input: "x".repeat(10_000) }])));
  };
  await expect(fill()).rejects.toMatchObject({
    code: "AGL_STORAGE",
    message: expect.stringMatching(/disk may be full/),
  });
  expect(await client.listRollouts({ limit: 0 })).toMatchObject({ total: kept.length });
  await cramped.stop("SIGKILL");

  const roomy = closing(httpStore((await serve(["--db", db])).url));
  expect(kept.length).toBeGreaterThan(5);
  expect((await roomy.claim({ limit: 1000 })).map(({ id }) => id)).toEqual(kept.map(({ id }) => id));
});

test("agl store takes a token, and Ctrl-C leaves everything in its file", async () => {
  const [db, copy] = [join(folder, "stopped.sqlite"), join(folder, "copy.sqlite")];
  const { url, child, stop } = await serve(["--db", db, "--token", "sesame"]);
  await expect(closing(httpStore(url)).listRollouts()).rejects.toMatchObject({ code: "AGL_UNAUTHORIZED" });
  await closing(httpStore({ url, token: "sesame" })).enqueue([{ id: "a", input: 0 }]);
  await stop("SIGINT");
  expect(child.exitCode).toBe(0);
  writeFileSync(copy, readFileSync(db));
  expect(await closing(sqliteStore(copy)).claim()).toMatchObject([{ id: "a" }]);
});

test("agl store explains a busy port and a missing token, and creates no file", async () => {
  const { url } = await serve(["--db", ":memory:"]);
  expect(refusal("--port", new URL(url).port)).toMatchObject({ status: 2, stderr: expect.stringMatching(/is in use/) });
  expect(refusal("--host", "0.0.0.0")).toMatchObject({ status: 2, stderr: expect.stringMatching(/Set a token/) });
  expect(existsSync(join(folder, "store.sqlite"))).toBe(false);
});

test("agl store refuses a file of a newer format, untouched", async () => {
  const [db, newer] = [join(folder, "now.sqlite"), join(folder, "newer.sqlite")];
  await (await serve(["--db", db])).stop("SIGINT");
  const bytes = readFileSync(db);
  bytes.writeUInt32BE(99, 60); // SQLite's `user_version`.
  writeFileSync(newer, bytes);
  const explained = { status: 2, stderr: expect.stringMatching(/^Error: .* format 99.*Upgrade AGL.*\n$/) };
  expect(refusal("--port", "0", "--db", newer)).toMatchObject(explained);
  expect(readFileSync(newer).equals(bytes)).toBe(true);
});

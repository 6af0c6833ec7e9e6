import { httpMemory, serveMemory } from "@agl/empo2-memory";
import { expect, onTestFinished, test } from "vitest";

async function setUp(options = {}) {
  const server = await serveMemory(options);
  onTestFinished(server.close);
  async function ask(route, body = undefined, headers = {}) {
    const [method, path] = route.split(" ");
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(server.url + path, { method, body: text, headers });
    return [response.status, await response.json()];
  }
  return { ...server, ask };
}

const tip = { idx: 1, key: [1, 0], content: "go left", score: 5 };

test("answers its own routes", async () => {
  const { ask } = await setUp({ capacity: 1 });
  expect(await ask("GET /health")).toEqual([200, { status: "ok" }]);
  expect(await ask("POST /mem/add", tip)).toMatchObject([400, { error: { message: /POST \/mem\/reset/ } }]);
  expect(await ask("POST /mem/reset", { slots: 2 })).toEqual([200, { status: "reset" }]);
  expect(await ask("POST /mem/add", tip)).toEqual([200, { status: "added", total: 1 }]);
  expect(await ask("POST /mem/add", tip)).toEqual([200, { status: "duplicate", total: 1 }]);
  expect(await ask("POST /mem/add", { ...tip, content: "Reset" })).toEqual([200, { status: "added", total: 2 }]);

  const other = await setUp();
  await other.ask("PUT /mem/snapshot", (await ask("GET /mem/snapshot"))[1]);
  expect(await other.ask("POST /mem/search", { idx: 1, key: [2, 1] })).toEqual([200, { count: 1, data: ["Reset"] }]);
});

test("answers Agent Lightning's route", async () => {
  const { ask } = await setUp();
  for (const key of [[], [0], "anything", null, undefined]) {
    expect(await ask("POST /mem/", { key, idx: 2, content: "Reset" })).toEqual([200, null]);
    expect(await ask("POST /mem/", { idx: 1, key: [1, 0] })).toEqual([200, [0, []]]);
    expect(await ask("POST /mem/", tip)).toEqual([200, null]);
    expect(await ask("POST /mem/", { ...tip, content: null, score: null })).toEqual([200, [1, ["go left"]]]);
  }
});

test.each([
  ["a key of another length", "POST /mem/add", { ...tip, content: "new", key: [1, 0, 0] }, 400],
  ["the same on Agent Lightning's route", "POST /mem/", { ...tip, content: "new", key: [1] }, 400],
  ["an empty key", "POST /mem/add", { ...tip, idx: 0, key: [] }, 400],
  ["an unknown slot", "POST /mem/add", { ...tip, idx: 2 }, 400],
  ["a negative slot", "POST /mem/search", { idx: -1, key: [1, 0] }, 400],
  ["a missing score", "POST /mem/", { ...tip, content: "new", score: undefined }, 400],
  ["an infinite number", "POST /mem/add", '{"idx":0,"key":[1e999],"content":"new","score":1}', 400],
  ["too many slots", "POST /mem/", { idx: 1e9, content: "Reset" }, 400],
  [
    "a snapshot with too few",
    "PUT /mem/snapshot",
    { format: 1, count: 0, slots: [{ name: "0", total: 0, keys: [], tips: [] }] },
    400,
  ],
  ["text that is not JSON", "POST /mem/reset", "{", 400],
  ["deep nesting", "POST /mem/add", `${"[".repeat(200_000)}${"]".repeat(200_000)}`, 400],
  ["a huge body", "POST /mem/add", { ...tip, content: "x".repeat(5_000_000) }, 413],
  ["an unknown route", "GET /mem/add", undefined, 404],
])("refuses %s, and changes nothing", async (_, route, body, status) => {
  const { ask } = await setUp();
  await ask("POST /mem/reset", { slots: 2 });
  await ask("POST /mem/add", tip);
  const before = await ask("GET /mem/snapshot");
  expect(await ask(route, body)).toEqual([
    status,
    { error: { code: expect.any(String), message: expect.any(String) } },
  ]);
  expect(await ask("GET /mem/snapshot")).toEqual(before);
});

test("binds loopback, and needs a token for anything else", async () => {
  const open = await setUp();
  expect(open.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect((await open.ask("POST /mem/reset", { slots: 1 }, { origin: "https://example.com" }))[0]).toBe(401);
  await expect(serveMemory({ host: "0.0.0.0" })).rejects.toThrow("Set a token");

  const { url } = await setUp({ token: "hush" });
  await expect(httpMemory({ url }).reset()).rejects.toMatchObject({ code: "AGL_UNAUTHORIZED" });
  await httpMemory({ url, token: "hush" }).reset();
  await httpMemory({ url: `${url}/t/hush/` }).reset();
});

test("a client whose server has gone says so, without its token", async () => {
  const { url, close } = await serveMemory();
  await close();
  const { message } = await httpMemory({ url: `${url}/t/hush` })
    .search("slot", [1])
    .catch((error) => error);
  expect(message).toMatch(/did not answer .* Check that `agl-empo2-memory` runs there/);
  expect(message).not.toContain("hush");
});

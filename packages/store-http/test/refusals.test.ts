import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { memoryStore } from "@agl/store-memory";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { httpStore, serveStore } from "../src/index.js";
import { serving } from "./serving.js";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

describe.each([
  ["the native protocol", "/v1/store/enqueue", (rollouts) => `[[${rollouts}]]`],
  ["Agent Lightning's", "/v1/agl/queues/rollouts/enqueue", (rollouts) => `{"rollouts":[${rollouts}]}`],
])("%s", (_, path, wrap) => {
  const afterAGoodOne = (input) => wrap(`{"input":"good"},{"input":${input}}`);

  test.each([
    ["bad JSON", () => afterAGoodOne("{"), /not valid JSON/],
    ["JSON 101 deep", () => afterAGoodOne(nested(101)), /more than 100 levels/],
    ["JSON 300 deep", () => afterAGoodOne(nested(300)), /more than 100 levels/],
    ["JSON 100,000 deep", () => afterAGoodOne(nested(100_000)), /more than 100 levels/],
    ["a 100 MB body", () => Buffer.alloc(100e6, " "), /over 32 MiB/],
    ["a million rollouts", () => wrap(Array(1e6).fill('{"input":0}')), /more than 200000 items/],
    // If each fault were described, this would run out of memory.
    ["ten million numbers in place of rollouts", () => wrap(`${"1,".repeat(1e7)}1`), /expected object/],
  ])("refuses %s, stores nothing and goes on", async (_, body, message) => {
    const { store, send, log } = await serving();
    const refusal = await send(path, body());
    expect([400, 413, 422]).toContain(refusal.status);
    expect(JSON.stringify(refusal.body)).toMatch(message);
    expect(await store.listRollouts()).toMatchObject({ total: 0 });
    expect(log.error).not.toHaveBeenCalled();
    expect((await send(path, wrap('{"input":0}'))).status).toBeLessThan(300);
  });

  test("takes JSON 100 deep, brackets in text and a million token ids", async () => {
    const { store, send } = await serving();
    const inputs = [JSON.parse(nested(100)), `\\"${"[".repeat(500)}`, Array(1e6).fill(7)];
    await send(path, wrap(inputs.map((input) => JSON.stringify({ input }))));
    const { items } = await store.listRollouts();
    expect(JSON.stringify(items.map(({ input }) => input)) === JSON.stringify(inputs)).toBe(true);
  });
});

test("refuses 100 MB that comes without a length, or compressed", async () => {
  const { url, send } = await serving();
  const megabyte = Buffer.alloc(1e6, " ");
  const upload = Readable.from(Array(100).fill(megabyte)).pipe(request(`${url}/v1/store/enqueue`, { method: "POST" }));
  const [response] = await once(upload, "response");
  upload.destroy();
  expect(response.statusCode).toBe(413);
  const packed = Buffer.concat(Array(100).fill(gzipSync(megabyte)));
  expect(await send("/v1/traces", packed, { "content-encoding": "gzip" })).toMatchObject({ status: 413 });
});

test.each(["keep-alive", "close"])(
  "lets a client with `Connection: %s` send a huge body before it reads",
  async (connection) => {
    const { port } = new URL((await serving()).url);
    const socket = connect(Number(port), "127.0.0.1");
    socket.write(
      `POST /v1/store/enqueue HTTP/1.1\r\nHost: localhost\r\nConnection: ${connection}\r\nContent-Length: 50000000\r\n\r\n`,
    );
    await promisify(socket.write).call(socket, Buffer.alloc(50e6));
    expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 413 .*AGL_TOO_LARGE/s);
    socket.destroy();
  },
);

test("answers a write to an unknown rollout with 404, and stores nothing", async () => {
  const { store, send } = await serving();
  for (const [path, body] of Object.entries({
    "/v1/store/updateRollout": ["unknown", { status: "cancelled" }],
    "/v1/store/reserveSequence": ["unknown"],
    "/v1/agl/rollouts/unknown": { status: "cancelled" },
    "/v1/agl/rollouts/unknown/attempts": { worker_id: "w" },
    "/v1/agl/rollouts/unknown/attempts/latest": { status: "failed", worker_id: "w" },
    "/v1/agl/spans/next": { rollout_id: "unknown", attempt_id: "x" },
  })) {
    const { status, body: reply } = await send(path, body);
    expect([path, status, JSON.stringify(reply)]).toEqual([path, 404, expect.stringContaining("unknown not found")]);
  }
  expect([(await store.listRollouts()).total, await store.listWorkers()]).toEqual([0, []]);
});

test("answers no JSON body with a 5xx", async () => {
  const { store, send } = await serving();
  await store.enqueue([{ id: "a", input: 0, status: "cancelled" }]);
  const methods = [...Object.keys(store), "batch"].filter((method) => !["claim", "wait"].includes(method));
  const lightning = ["rollouts", "rollouts/a", "rollouts/search", "rollouts/a/attempts/latest", "spans", "resources"];
  const paths = [...methods.map((name) => `store/${name}`), ...lightning.map((path) => `agl/${path}`), "traces"];
  const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.constant("a"));
  const body = fc.oneof(value, fc.array(value, { maxLength: 2 }));
  const property = fc.asyncProperty(fc.constantFrom(...paths), body, async (path, body) => {
    expect((await send(`/v1/${path}`, JSON.stringify(body))).status).toBeLessThan(500);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("keeps a failure's stack and text for its own log", async () => {
  const listWorkers = () => Promise.reject(new Error("password=hunter2"));
  const { send, log } = await serving({ store: { ...memoryStore(), listWorkers }, token: "sesame" });
  for (const path of ["store/listWorkers", "agl/workers/search"]) {
    const { status, body } = await send(`/t/sesame/v1/${path}`, "");
    expect(status).toBe(500);
    expect(JSON.stringify(body)).not.toMatch(/hunter2|\.ts/);
  }
  expect(String(log.error.mock.calls)).toMatch(/hunter2/);
  expect(String(log.error.mock.calls)).not.toMatch(/sesame/);
});

test("does not echo a key from a body that it refuses", async () => {
  const { send } = await serving();
  for (const body of [{ llm: { resource_type: "llm", api_key: "sk-private" } }, '{"api_key":"sk-private",']) {
    const refusal = await send("/v1/agl/resources", body);
    expect(refusal.status).toBe(422);
    expect(JSON.stringify(refusal.body)).not.toMatch(/sk-private/);
  }
});

test("with a token, takes it as a header or a path, on every protocol", async () => {
  const { url, send } = await serving({ token: "se/same" });
  for (const path of ["/v1/store/listWorkers", "/v1/agl/workers/search", "/v1/traces"]) {
    const replies = await Promise.all([
      send(path, ""),
      send(path, "", { authorization: "Bearer wrong" }),
      send(`/t/wrong${path}`, ""),
      send(path, "", { authorization: "Bearer se/same" }),
      send(`/t/se%2Fsame${path}`, ""),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 401, 200, 200]);
  }
  expect(await httpStore(`${url}/t/se%2Fsame/`).listWorkers()).toEqual([]);
  await expect(httpStore(url).listWorkers()).rejects.toMatchObject({ code: "AGL_UNAUTHORIZED" });
});

test("with no token, stays on loopback and turns web pages away", async () => {
  await expect(serveStore(memoryStore(), { host: "0.0.0.0" })).rejects.toThrow(/Set a token/);
  const { url, send } = await serving();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await send("/v1/store/listWorkers", "", { origin: "https://page.example" })).toMatchObject({ status: 403 });
  const [rebound] = await once(
    request(`${url}/v1/agl/health`, { headers: { host: "page.example" } }).end(),
    "response",
  );
  expect(rebound.statusCode).toBe(403);
});

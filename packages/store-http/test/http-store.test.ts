import { memoryStore } from "@agl/store-memory";
import { AglError, createSpan } from "@agl/types";
import { withoutImages } from "@agl/utils";
import { listenNode } from "@agl/utils/http";
import { expect, onTestFinished, test, vi } from "vitest";
import { dataUrl, png } from "../../utils/test/pictures.js";
import { httpStore } from "../src/index.js";
import { serving, startAttempt } from "./serving.js";

function connect(options) {
  const client = httpStore(options);
  onTestFinished(client.close);
  return client;
}

async function listening(listener) {
  const server = await listenNode(listener, {});
  onTestFinished(server.close);
  return server.url;
}

test("does each thing once when the first reply to every call is lost", async () => {
  const { store, send } = await serving();
  let calls = 0;
  const client = connect(
    await listening(async (request, response) => {
      const { body } = await send(request.url, Buffer.concat(await request.toArray()));
      if (++calls % 2) response.destroy();
      else response.end(JSON.stringify(body));
    }),
  );
  await client.putResources({ prompt: "p" });
  await client.enqueue([{ input: 1, config: { maxAttempts: 3, retryCondition: ["failed"] } }, { input: 2 }]);
  const [{ id, attempt }] = await client.claim();
  await client.appendSpans([createSpan(attempt, "step", {})]);
  await client.updateAttempt(attempt, { status: "failed" });

  expect(calls).toBe(10);
  expect((await store.listRollouts()).items).toMatchObject([{ id, status: "requeuing" }, { status: "queuing" }]);
  expect(await store.statistics()).toEqual({ attempts: 1, spans: 1 });
  expect(await store.listResources()).toHaveLength(1);
});

test("carries a wait through a restart of the server, quietly", async () => {
  const { store, url, close, log } = await serving();
  const client = connect({ url, log });
  await client.enqueue([{ id: "a", input: 0 }]);
  const waiting = client.wait(["a"]);
  await close();
  await vi.waitUntil(() => log.debug.mock.calls.length > 0, 30_000);
  await store.updateRollout("a", { status: "cancelled" });
  await serving({ store, port: Number(new URL(url).port) });
  expect(await waiting).toMatchObject([{ status: "cancelled" }]);
  expect([log.warn.mock.calls, log.error.mock.calls]).toEqual([[], []]);
});

test("names a store that does not answer, without its token", async () => {
  const url = await listening((_, response) => response.destroy());
  const error = await connect({ url: `${url}/t/sesame`, retrySeconds: 0 })
    .listWorkers()
    .catch((error) => error);
  expect(error).toMatchObject({ code: "AGL_UNAVAILABLE", message: expect.stringContaining(`${url} has not answered`) });
  expect(error.message).not.toMatch(/sesame/);
});

test("says so when the address is another program's", async () => {
  const url = await listening((_, response) => response.end("<html>"));
  await expect(connect(url).listWorkers()).rejects.toThrow(/not as an AGL store does/);
  expect(() => httpStore("localhost:4747")).toThrow(/expected a URL such as/);
});

test("passes a full disk on to its caller, with no retry", async () => {
  const enqueue = vi.fn().mockRejectedValue(new AglError("AGL_STORAGE", "The disk is full."));
  const { url } = await serving({ store: { ...memoryStore(), enqueue } });
  const refusal = { code: "AGL_STORAGE", message: "The disk is full." };
  await expect(connect(url).enqueue([{ input: 0 }])).rejects.toMatchObject(refusal);
  expect(enqueue).toHaveBeenCalledOnce();
});

test("sends a batch that is too large in parts, and refuses one item that is", async () => {
  const { store, url } = await serving();
  const [client, attempt] = [connect(url), await startAttempt(store)];
  const span = (name, bytes) => createSpan(attempt, name, { text: "x".repeat(bytes) });
  const added = await client.appendSpans([span("one", 17e6), span("two", 17e6)]);
  expect(added.map(({ name, sequenceId }) => name + sequenceId)).toEqual(["one1", "two2"]);
  await expect(client.appendSpans([span("three", 34e6)])).rejects.toThrow(/over 32 MiB/);
});

test("sends calls that are made together in one request, and answers each by itself", async () => {
  const { send } = await serving();
  const paths = [];
  const client = connect(
    await listening(async (request, response) => {
      paths.push(request.url);
      const { status, body } = await send(request.url, Buffer.concat(await request.toArray()));
      response.writeHead(status).end(JSON.stringify(body));
    }),
  );
  const beside = (call) => Promise.allSettled([client.enqueue([{ input: "good" }]), call]);
  const good = { value: [{ input: "good" }] };
  expect(await beside(client.reserveSequence("unknown"))).toMatchObject([good, { reason: { code: "AGL_NOT_FOUND" } }]);
  expect(paths).toEqual(["/v1/store/batch"]);

  const deep = JSON.parse("[".repeat(300) + "]".repeat(300));
  expect(await beside(client.enqueue([{ input: deep }]))).toMatchObject([
    good,
    { reason: { code: "AGL_INVALID_INPUT" } },
  ]);
  expect(await client.listRollouts()).toMatchObject({ total: 2 });
});

test("a backend that keeps no images gets tasks with theirs in them", async () => {
  const { putImages: _, getImages: __, ...store } = memoryStore();
  const client = connect((await serving({ store })).url);
  const task = { scan: dataUrl(png(0)) };
  const { task: input, images } = withoutImages(task);
  await client.enqueue([{ input, images }, { input }]);
  expect((await client.claim({ limit: 2 })).map(({ input }) => input)).toEqual([task, task]);
});

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchEmbedder, localEmbedder, serveEmbedder } from "@agl/empo2-embedding";
import { expect, onTestFinished, test, vi } from "vitest";
import { serve, standInHub } from "../../../packages/policy-core/test/stand-in-hub.js";

function emptyFolder() {
  const dir = mkdtempSync(join(tmpdir(), "agl-embedding-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

test("transformers.js and the engine load one and the same ONNX Runtime", () => {
  const runtimeOf = (from) => realpathSync(createRequire(from).resolve("onnxruntime-node"));
  const transformers = createRequire(import.meta.url).resolve("@huggingface/transformers");
  expect(runtimeOf(transformers)).toBe(runtimeOf(new URL("../../../packages/gpu-core/", import.meta.url)));
});

test("ONNX Runtime's telemetry is turned off, whatever policy trains", async () => {
  vi.stubEnv("CI", "true"); // Also turns it off, so that a failure here sends nothing.
  vi.stubEnv("ORT_DISABLE_TELEMETRY", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(localEmbedder({ model: emptyFolder() }).embed([])).rejects.toThrow();
  expect(process.env.ORT_DISABLE_TELEMETRY).toBe("1");
});

test("a model that cannot load is reported by every form, and is never healthy", async () => {
  const model = emptyFolder();
  const message = /could not be loaded .* set `model` to a folder/s;
  await expect(localEmbedder({ model }).embed(["text"])).rejects.toThrow(message);
  await expect(launchEmbedder({ model })).rejects.toThrow(message);

  const { url, ready, close } = await serveEmbedder({ model });
  onTestFinished(close);
  await expect(ready).rejects.toThrow(message);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const statusOf = async (path, body) => (await fetch(url + path, { method: body ? "POST" : "GET", body })).status;
  expect(await statusOf("/health")).toBe(503);
  expect(await statusOf("/key_cal/", "text")).toBe(503);
  expect(await statusOf("/key_cal/", '{"text":1}')).toBe(400);
  expect(await statusOf("/key_cal/", "x".repeat(2_000_000))).toBe(413);
  expect(await statusOf("/embed", JSON.stringify({ texts: Array(65).fill("") }))).toBe(400);
});

test("its download goes through HTTP_PROXY, and is not tried under HF_HUB_OFFLINE", async () => {
  const [hub, asked] = [await standInHub(emptyFolder()), []];
  const proxy = await serve(({ url }, response) => asked.push(url) && response.writeHead(404).end());
  vi.stubEnv("HTTP_PROXY", proxy.url);
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  await expect(localEmbedder({ model: "acme/tiny" }).embed(["text"])).rejects.toThrow();
  expect(asked).toEqual([]);
  vi.stubEnv("HF_HUB_OFFLINE", "0");
  await expect(localEmbedder({ model: "acme/tinier" }).embed(["text"])).rejects.toThrow();
  expect(asked).toContainEqual(expect.stringContaining(`${hub.url}/acme/tinier/`));
  expect(hub.requests).toEqual([]);
});

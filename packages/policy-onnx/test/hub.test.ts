import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { open, scratch, tinyModel } from "./support.js";

const model = "acme/tiny";
const WEIGHTS = "model.safetensors";
const COMMITS = { main: "a".repeat(40), v2: "b".repeat(40) };

afterEach(() => vi.unstubAllEnvs());

/** Serves a folder as the hub does, and points the environment at it. `serve` may change how the weights arrive. */
async function standInHub({ dir = tinyModel(), token = "", serve = (response, body) => response.end(body) } = {}) {
  const requests = [];
  const server = createServer(({ method, url, headers }, response) => {
    const [, name, revision, file] = url.match(/^\/(.+)\/resolve\/([^/]+)\/(.+)$/);
    requests.push({ method, file, revision, range: headers.range });
    if (name !== model || (token && headers.authorization !== `Bearer ${token}`)) return response.writeHead(401).end();
    const commit = COMMITS[revision] ?? Object.values(COMMITS).find((known) => known === revision);
    if (!commit || !existsSync(join(dir, file))) return response.writeHead(404).end();
    const whole = readFileSync(join(dir, file));
    const body = whole.subarray(Number(headers.range?.match(/\d+/) ?? 0));
    response.writeHead(headers.range ? 206 : 200, {
      etag: `"${createHash("sha256").update(whole).digest("hex")}"`,
      "x-repo-commit": commit,
      "content-length": body.length,
    });
    if (method === "GET" && file === WEIGHTS) serve(response, body);
    else response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  const home = scratch();
  const env = {
    HF_ENDPOINT: `http://127.0.0.1:${server.address().port}/`,
    HF_HOME: home,
    HF_HUB_CACHE: "",
    HF_TOKEN: "",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const downloads = () => requests.filter(({ method, file }) => method === "GET" && file === WEIGHTS);
  return { dir, requests, downloads, close, cache: join(home, "hub", "models--acme--tiny") };
}

const failure = (code, message) => ({ code, message: expect.stringMatching(message) });

test("downloads into the standard cache with progress, and then needs no network", async () => {
  const hub = await standInHub();
  const progress = [];
  await open({ model }, { onDownload: (event) => progress.push(event) });
  const weights = readFileSync(join(hub.dir, WEIGHTS));
  expect(progress.at(-1)).toEqual({ file: WEIGHTS, bytes: weights.length, totalBytes: weights.length });
  expect(readFileSync(join(hub.cache, "refs", "main"), "utf8")).toBe(COMMITS.main);
  expect(readFileSync(join(hub.cache, "snapshots", COMMITS.main, WEIGHTS)).equals(weights)).toBe(true);

  hub.close();
  const policy = await open({ model });
  expect((await policy.sample({ prompt: [1], maxTokens: 1 })).tokens).toHaveLength(1);
});

test("fetches every shard from the commit that `revision` names", async () => {
  const { requests } = await standInHub({ dir: tinyModel("qwen2") });
  await open({ model, revision: "v2" });
  const shards = requests.filter(({ method, file }) => method === "GET" && file.startsWith("model-"));
  expect(shards.map(({ revision }) => revision)).toEqual([COMMITS.v2, COMMITS.v2]);
  await expect(open({ model, revision: "v3" })).rejects.toMatchObject(failure("AGL_NOT_FOUND", /revision "v3"/));
});

test("resumes after a cancelled run, and after a broken connection", async () => {
  const stop = new AbortController();
  let sending;
  const hub = await standInHub({
    serve(response, body) {
      sending = response;
      if (hub.downloads().length < 3) response.write(body.subarray(0, 1000));
      else response.end(body);
    },
  });
  const at = (position, act) => (event) => event.file === WEIGHTS && event.bytes === position && act();
  const cancelled = open({ model }, { signal: stop.signal, onDownload: at(1000, () => stop.abort()) });
  await expect(cancelled).rejects.toMatchObject({ code: "AGL_CANCELLED" });
  await open({ model }, { onDownload: at(2000, () => sending.destroy()) });
  expect(hub.downloads().map(({ range }) => range)).toEqual([undefined, "bytes=1000-", "bytes=2000-"]);
});

test("keeps nothing of a damaged download", async () => {
  let damaged = true;
  await standInHub({ serve: (response, body) => response.end(damaged ? Buffer.alloc(body.length) : body) });
  await expect(open({ model })).rejects.toMatchObject(failure("AGL_UNAVAILABLE", /arrived damaged/));
  damaged = false;
  await open({ model });
});

test("opens a gated model with HF_TOKEN", async () => {
  await standInHub({ token: "secret" });
  await expect(open({ model })).rejects.toMatchObject(failure("AGL_NOT_FOUND", /set HF_TOKEN/));
  vi.stubEnv("HF_TOKEN", "secret");
  await open({ model });
});

test("names an unknown model, and a hub that is down", async () => {
  const hub = await standInHub();
  await expect(open({ model: "acme/tinny" })).rejects.toMatchObject(
    failure("AGL_NOT_FOUND", /acme\/tinny.*Check the name/),
  );
  hub.close();
  await expect(open({ model })).rejects.toMatchObject(failure("AGL_UNAVAILABLE", /Check the network and HF_ENDPOINT/));
});

test.each([
  [{ model_type: "gpt2" }, "AGL_UNSUPPORTED", /"gpt2".*one of llama, qwen2, qwen3/],
  [{ quantization_config: { bits: 4 } }, "AGL_UNSUPPORTED", /quantization_config = {"bits":4}/],
  [{ rope_parameters: { rope_type: "yarn" } }, "AGL_UNSUPPORTED", /yarn/],
  [{ hidden_size: 2 ** 16, intermediate_size: 2 ** 22 }, "AGL_OUT_OF_MEMORY", /needs .* GB.*up to about \d+ million/],
])("refuses a model with %j before fetching its weights", async (config, code, message) => {
  const hub = await standInHub({ dir: tinyModel("smollm2", config) });
  await expect(open({ model })).rejects.toMatchObject(failure(code, message));
  expect(hub.downloads()).toEqual([]);
});

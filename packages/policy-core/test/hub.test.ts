import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { request as send } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findModel } from "@agl/policy-core";
import { weightFiles } from "@agl/policy-core/internal";
import { afterAll, describe, expect, test, vi } from "vitest";
import { COMMITS, MODEL, serve, standInHub } from "./stand-in-hub.js";

const [WEIGHTS, GENERATION] = ["model.safetensors", "generation_config.json"];
const FILES = { "config.json": "{}", [GENERATION]: '{"eos_token_id":[2,7]}', [WEIGHTS]: "0123456789".repeat(500) };
const dir = mkdtempSync(join(tmpdir(), "agl-model-"));
afterAll(() => rmSync(dir, { recursive: true }));
for (const [file, text] of Object.entries(FILES)) writeFileSync(join(dir, file), text);

/** Fetches what a policy would, and resolves to the text of each file. */
async function download({ model = MODEL, revision = undefined, ...context } = {}) {
  const source = await findModel(model, revision, { seed: 0, log: { info() {} }, ...context });
  const extras = [];
  for (const file of [GENERATION, "absent.json"]) if (await source.fetch(file)) extras.push(file);
  await weightFiles(model, source);
  const files = ["config.json", ...extras, WEIGHTS];
  return Object.fromEntries(files.map((file) => [file, readFileSync(join(source.dir, file), "utf8")]));
}

const failure = (code, message) => ({ code, message: expect.stringMatching(message) });
const isDownload = ({ method, file }) => method === "GET" && file === WEIGHTS;

test("downloads into the standard cache with progress, and then needs no network", async () => {
  const [hub, progress] = [await standInHub(dir), []];
  await download({ onDownload: (event) => progress.push(event) });
  expect(progress.at(-1)).toEqual({ file: WEIGHTS, bytes: 5000, totalBytes: 5000 });
  expect(readFileSync(join(hub.cache, "refs", "main"), "utf8")).toBe(COMMITS.main);
  expect(readFileSync(join(hub.cache, "snapshots", COMMITS.main, WEIGHTS), "utf8")).toBe(FILES[WEIGHTS]);
  hub.close();
  expect(await download()).toEqual(FILES);
});

test("fetches the weights from the commit that `revision` names", async () => {
  const { requests } = await standInHub(dir);
  await download({ revision: "v2" });
  expect(requests.filter(isDownload)).toMatchObject([{ revision: COMMITS.v2 }]);
  await expect(download({ revision: "v3" })).rejects.toMatchObject(failure("AGL_NOT_FOUND", /revision "v3"/));
});

test("resumes after a cancelled run, and after a broken connection", async () => {
  const stop = new AbortController();
  let sending;
  const { requests } = await standInHub(dir, (request, response, { status, headers, body }) => {
    if (!isDownload(request) || request.range === "bytes=2000-") return false;
    sending = response.writeHead(status, headers);
    sending.write(body.subarray(0, 1000));
    return true;
  });
  const at = (position, act) => (event) => event.file === WEIGHTS && event.bytes === position && act();
  await expect(download({ signal: stop.signal, onDownload: at(1000, () => stop.abort()) })).rejects.toThrow(/abort/);
  expect(await download({ onDownload: at(2000, () => sending.destroy()) })).toEqual(FILES);
  expect(requests.filter(isDownload).map(({ range }) => range)).toEqual([undefined, "bytes=1000-", "bytes=2000-"]);
});

test("names an unknown model, and a hub that is down", async () => {
  const hub = await standInHub(dir);
  await expect(download({ model: "acme/tinny" })).rejects.toMatchObject(
    failure("AGL_NOT_FOUND", /acme\/tinny.*Check the name/),
  );
  hub.close();
  await expect(download()).rejects.toMatchObject(failure("AGL_UNAVAILABLE", /Check the network and HF_ENDPOINT/));
});

describe("one bad answer", () => {
  const spoiling = (method, file, answer, times = 1) => {
    let left = times;
    return (request, response, right) =>
      request.method === method && request.file === file && left-- > 0 && answer(response, right);
  };
  const status =
    (code, headers = {}) =>
    (response) =>
      response.writeHead(code, headers).end();
  const sized =
    (length) =>
    (response, { headers: { "content-length": _, ...headers } }) =>
      response.writeHead(200, { ...headers, ...length }).end();

  test.each([
    ["a bare 404", "HEAD", status(404)],
    ["a 429", "HEAD", status(429, { "retry-after": "0.01" })],
    ["a page that is not the hub's", "HEAD", status(200)],
    ["no length", "HEAD", sized({})],
    ["a length of 0", "HEAD", sized({ "content-length": 0 })],
    ["a broken connection", "HEAD", (response) => response.destroy()],
    ["a 503", "GET", status(503)],
    ["an empty body", "GET", status(200)],
  ])("is not even noticed: %s to %s", async (_, method, answer) => {
    await standInHub(dir, spoiling(method, GENERATION, answer));
    expect(await download()).toEqual(FILES);
  });

  test.each([GENERATION, WEIGHTS])("with other bytes for %s is not kept", async (file) => {
    await standInHub(
      dir,
      spoiling("GET", file, (response, { body }) => response.end(Buffer.alloc(body.length, "x"))),
    );
    await expect(download()).rejects.toMatchObject(failure("AGL_UNAVAILABLE", `${file} arrived damaged`));
    expect(await download()).toEqual(FILES);
  });

  test("that lasts, a bare 404, is not remembered", async () => {
    await standInHub(dir, spoiling("HEAD", GENERATION, status(404), 2));
    expect(await download()).not.toHaveProperty([GENERATION]);
    expect(await download()).toEqual(FILES);
  });

  test("that left an empty file in the cache is made good", async () => {
    const { cache } = await standInHub(dir);
    await download();
    truncateSync(join(cache, "snapshots", COMMITS.main, GENERATION));
    expect(await download()).toEqual(FILES);
  });
});

test("waits as long as the hub's rate limit says, unless it is cancelled", async () => {
  await standInHub(dir, (_, response) => response.writeHead(429, { ratelimit: '"resolvers";r=0;t=200' }).end());
  const stop = new AbortController();
  const info = vi.fn(() => stop.abort());
  await expect(download({ signal: stop.signal, log: { info } })).rejects.toThrow(/abort/);
  expect(info).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("200 s"));
});

test.each([
  ["says nothing of the file", () => ({})],
  [
    "describes the file, with a length of its own",
    ({ etag }) => ({ "x-linked-etag": etag, "x-repo-commit": COMMITS.main }),
  ],
])("follows a mirror's redirect that %s, and keeps the token from the other server", async (_, headersOf) => {
  const origin = await standInHub(dir);
  await standInHub(dir, ({ url }, response, { status, headers }) => {
    if (status === 404) return false;
    return response.writeHead(302, { location: origin.url + url, "content-length": 0, ...headersOf(headers) }).end();
  });
  vi.stubEnv("HF_TOKEN", "secret");
  expect(await download()).toEqual(FILES);
  expect(new Set(origin.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
});

describe("the environment", () => {
  test("opens a gated model with HF_TOKEN or HF_TOKEN_PATH", async () => {
    const { home } = await standInHub(
      dir,
      ({ authorization }, response) => authorization !== "Bearer secret" && response.writeHead(401).end(),
    );
    await expect(download()).rejects.toMatchObject(failure("AGL_NOT_FOUND", /set HF_TOKEN/));
    writeFileSync(join(home, "elsewhere"), "secret\n");
    vi.stubEnv("HF_TOKEN_PATH", join(home, "elsewhere"));
    expect(await download()).toEqual(FILES);
    rmSync(join(home, "elsewhere"));
    vi.stubEnv("HF_TOKEN", "secret");
    expect(await download({ revision: "v2" })).toEqual(FILES);
  });

  test.each([
    ["HF_HOME", "~/x", "x/hub"],
    ["HF_HUB_CACHE", "$HOME/x", "x"],
    ["HUGGINGFACE_HUB_CACHE", "~/x", "x"],
  ])("places the cache by %s=%s", async (name, value, place) => {
    const user = join((await standInHub(dir)).home, "user");
    mkdirSync(user);
    for (const variable of ["HOME", "USERPROFILE"]) vi.stubEnv(variable, user);
    vi.stubEnv(name, value);
    await download();
    expect(existsSync(join(user, place, "models--acme--tiny"))).toBe(true);
  });

  test("makes no request under HF_HUB_OFFLINE", async () => {
    const { cache, requests } = await standInHub(dir);
    await download();
    rmSync(join(cache, ".no_exist"), { recursive: true }); // `hf download` leaves none.
    requests.length = 0;
    vi.stubEnv("HF_HUB_OFFLINE", "1");
    expect(await download()).toEqual(FILES);
    await expect(download({ revision: "v2" })).rejects.toMatchObject(failure("AGL_NOT_FOUND", /"v2".*HF_HUB_OFFLINE/));
    rmSync(join(cache, "snapshots", COMMITS.main, WEIGHTS));
    await expect(download()).rejects.toMatchObject(failure("AGL_NOT_FOUND", /safetensors.*HF_HUB_OFFLINE/));
    expect(requests).toEqual([]);
  });

  test("sends every request through HTTP_PROXY, and none to a host in NO_PROXY", async () => {
    const [hub, seen] = [await standInHub(dir), []];
    const proxy = await serve(({ url, method, headers }, response) => {
      seen.push(headers["proxy-authorization"]);
      send(url, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ).end();
    });
    vi.stubEnv("HTTP_PROXY", proxy.url.replace("//", "//user:word@"));
    expect(await download()).toEqual(FILES);
    expect(seen.splice(0)).toEqual(hub.requests.map(() => `Basic ${btoa("user:word")}`));
    vi.stubEnv("NO_PROXY", "127.0.0.1");
    await download({ revision: "v2" });
    expect(seen).toEqual([]);
  });

  test("asks HTTPS_PROXY for a tunnel, and never shows its password", async () => {
    const [hub, proxy, tunnels] = [await standInHub(dir), await serve(() => {}), new Set()];
    proxy.server.on("connect", ({ url }, socket) => tunnels.add(url) && socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
    vi.stubEnv("HF_ENDPOINT", hub.url.replace("http", "https"));
    for (const [address, code] of [
      [proxy.url.replace("//", "//user:hunter2@"), "AGL_UNAVAILABLE"],
      ["user:hunter2@127.0.0.1", "AGL_INVALID_OPTION"],
    ]) {
      vi.stubEnv("HTTPS_PROXY", address);
      await expect(download()).rejects.toMatchObject(failure(code, /^(?!.*hunter2).*HTTPS_PROXY/));
    }
    expect([...tunnels]).toEqual([new URL(hub.url).host]);
  });
});

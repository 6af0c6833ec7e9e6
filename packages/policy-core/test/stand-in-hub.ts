import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

export const MODEL = "acme/tiny";
export const COMMITS = { main: "a".repeat(40), v2: "b".repeat(40) };
const SETTINGS = /^(HF_|HUGGINGFACE_|(https?|no)_proxy$)/i;

/** A server on loopback that closes when the test ends. */
export async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { server, close, url: `http://127.0.0.1:${server.address().port}` };
}

/**
 * Serves a folder as the hub does, and points the environment at it and at an empty cache. `intercept` is given the
 * request and the right answer, and returns something if it has answered in the hub's place.
 */
export async function standInHub(dir, intercept = (_request, _response, _right) => false) {
  const requests = [];
  const hub = await serve(({ method, url, headers }, response) => {
    const [, name, revision, file] = url.match(/^\/(.+)\/resolve\/([^/]+)\/(.+)$/);
    const request = { method, url, name, file, revision, range: headers.range, authorization: headers.authorization };
    requests.push(request);
    const right = answerTo(request, dir);
    if (!intercept(request, response, right)) response.writeHead(right.status, right.headers).end(right.body);
  });
  const home = mkdtempSync(join(tmpdir(), "agl-hub-"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  for (const name of Object.keys(process.env)) if (SETTINGS.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("HF_ENDPOINT", `${hub.url}/`);
  vi.stubEnv("HF_HOME", home);
  return { ...hub, requests, home, cache: join(home, "hub", "models--acme--tiny") };
}

function answerTo({ name, revision, file, range }, dir) {
  if (name !== MODEL) return { status: 401 };
  const commit = COMMITS[revision] ?? Object.values(COMMITS).find((known) => known === revision);
  if (!commit) return { status: 404, headers: { "x-error-code": "RevisionNotFound" } };
  if (!existsSync(join(dir, file))) {
    return { status: 404, headers: { "x-error-code": "EntryNotFound", "x-repo-commit": commit } };
  }
  const whole = readFileSync(join(dir, file));
  const hash = file.endsWith(".safetensors")
    ? createHash("sha256")
    : createHash("sha1").update(`blob ${whole.length}\0`);
  const body = whole.subarray(Number(range?.match(/\d+/) ?? 0));
  const headers = {
    etag: `"${hash.update(whole).digest("hex")}"`,
    "x-repo-commit": commit,
    "content-length": body.length,
  };
  return { status: range ? 206 : 200, headers, body };
}

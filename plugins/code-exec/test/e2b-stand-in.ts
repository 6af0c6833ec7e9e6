import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";

export const API_KEY = "e2b_0123456789abcdef0123456789abcdef01234567";

/** Writes what a snippet does as the lines of JSON that the SDK's `parseOutput` reads. */
const KERNEL = `
  const send = (message) => {
    const line = Buffer.from(JSON.stringify(message) + "\\n");
    for (let sent = 0; sent < line.length; ) try { sent += require("fs").writeSync(1, line, sent); } catch {}
  };
  const log = (...values) => send({ type: "stdout", text: values.join(" ") + "\\n" });
  try { require("vm").runInNewContext(process.argv[1], { console: { log } }); }
  catch (error) { send({ type: "error", name: error.name, value: error.message, traceback: error.stack }); }`;

/**
 * Serves the three routes that @e2b/code-interpreter 2.8.0 calls, and points the SDK at them. Its sandboxes run
 * JavaScript, so that the tests need only Node: the executor never reads a snippet. `intercept` may answer in its place.
 */
export async function standIn(intercept = (_request, _response) => false) {
  const [requests, alive] = [[], new Map()];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const request = { route: `${method} ${url}`, body: JSON.parse((await text(incoming)) || "{}") };
    requests.push(request);
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (await intercept(request, response)) return;

    if (request.route === "POST /execute") {
      const id = headers["e2b-sandbox-id"];
      if (!alive.has(id) || headers["x-access-token"] !== `token-${id}`) return reply(502, "no such sandbox");
      const kernel = spawn(process.execPath, ["-e", KERNEL, request.body.code]);
      alive.set(id, kernel);
      response.flushHeaders();
      return kernel.stdout.pipe(response);
    }
    if (headers["x-api-key"] !== API_KEY) return reply(401, { code: 401, message: `bad key ${headers["x-api-key"]}` });
    if (request.route === "POST /v2/sandboxes") {
      const sandboxID = `box${requests.length}-${crypto.randomUUID()}`;
      alive.set(sandboxID, null);
      return reply(201, { sandboxID, envdVersion: "0.4.0", envdAccessToken: `token-${sandboxID}` });
    }
    const id = request.route.replace("DELETE /sandboxes/", "");
    alive.get(id)?.kill("SIGKILL");
    return alive.delete(id) ? response.writeHead(204).end() : reply(404, { code: 404, message: "not found" });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  for (const name of ["E2B_API_URL", "E2B_SANDBOX_URL"]) vi.stubEnv(name, `http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    for (const kernel of alive.values()) kernel?.kill("SIGKILL");
    server.close().closeAllConnections();
  });
  return { requests, alive };
}

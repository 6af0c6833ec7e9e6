import { e2bExecutor } from "@agl/code-exec";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { executorContract } from "./contract.js";
import { API_KEY, standIn } from "./e2b-stand-in.js";

const e2b = (options = {}) => e2bExecutor({ apiKey: API_KEY, ...options });

let cloud;
beforeEach(async () => {
  cloud = await standIn();
});
afterEach(() => expect([...cloud.alive.keys()], "sandboxes left running").toEqual([]));

executorContract("e2b", "JavaScript", e2b);

const isInstall = ({ body }) => body.code?.includes("pip");

test("makes a sandbox from the template, and installs the dependencies in it first", async () => {
  cloud = await standIn((request, response) => isInstall(request) && response.end());
  const executor = e2b({ template: "ours", dependencies: ["sympy>=1", 'a"b'], timeoutSeconds: 40 });
  expect(await executor.execute(["console.log(1)"])).toEqual(["1"]);
  expect(cloud.requests).toMatchObject([
    { body: { templateID: "ours", timeout: 400 } },
    { body: { code: expect.stringContaining('*["sympy>=1","a\\"b"]') } },
    { body: { code: "console.log(1)" } },
    { route: expect.stringMatching(/^DELETE/) },
  ]);
});

test.each([
  ["pip did not install nope", isInstall, (response) => response.end('{"type":"error","name":"CalledProcessError"}')],
  ["E2B failed: 500", ({ body }) => body.code, (response) => response.writeHead(500).end()],
  ["sandbox timeout", ({ body }) => body.code, (response) => response.writeHead(502).end()],
  ["JSON", ({ body }) => body.code, (response) => response.end("not a line of JSON")],
])("destroys the sandbox and rejects with “%s”", async (message, applies, answer) => {
  cloud = await standIn((request, response) => applies(request) && answer(response));
  await expect(e2b({ dependencies: ["nope"] }).execute(["1", "2"])).rejects.toThrow(message);
  expect(cloud.requests.filter(({ route }) => route.startsWith("DELETE"))).toHaveLength(2);
});

test("destroys a sandbox that was still being made when the signal came", async () => {
  const stop = new AbortController();
  cloud = await standIn(() => stop.abort("enough"));
  await expect(e2b().execute(["1"], { signal: stop.signal })).rejects.toBe("enough");
  expect(cloud.requests.map(({ route }) => route.split(" ")[0])).toEqual(["POST", "DELETE"]);
});

test("keeps a snippet's output when its sandbox cannot be destroyed", async () => {
  cloud = await standIn(({ route }, response) => route.startsWith("DELETE") && response.writeHead(500).end());
  expect(await e2b().execute(["console.log(1)"])).toEqual(["1"]);
  cloud.alive.clear();
});

test("keeps a sandbox off the internet if asked, and then refuses to need pip", async () => {
  await e2b({ allowInternetAccess: false }).execute(["1"]);
  expect(cloud.requests[0].body).toMatchObject({ allow_internet_access: false });
  expect(() => e2b({ allowInternetAccess: false, dependencies: ["sympy"] })).toThrow("Put them in a `template`");
});

test("keeps a refused key out of its error", async () => {
  const apiKey = API_KEY.replace("0123", "9999");
  await expect(e2b({ apiKey }).execute(["1"])).rejects.toThrow(/bad key \[apiKey\]$/);
});

test("names its package when that is missing, and only on use", async () => {
  vi.resetModules();
  vi.doMock("@e2b/code-interpreter", () => Promise.reject(new Error("Cannot find package")));
  const executor = (await import("@agl/code-exec")).e2bExecutor({ apiKey: API_KEY });
  await expect(executor.execute(["1"])).rejects.toThrow("npm install @e2b/code-interpreter");
  vi.doUnmock("@e2b/code-interpreter");
});

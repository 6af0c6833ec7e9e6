import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { launchMemory } from "@agl/empo2-memory";
import { expect, onTestFinished, test } from "vitest";

const built = (file) => new URL(`../dist/${file}`, import.meta.url);
const BIN = fileURLToPath(built("bin.js"));

const isUp = (url) =>
  fetch(`${url}/health`).then(
    ({ ok }) => ok,
    () => false,
  );

/** Runs Node, and gives the URL that it prints. */
async function serving(...args) {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const [url] = String(await once(child.stdout, "data")).match(/http:\/\/[\d.]+:\d+/);
  return { child, url, exited };
}

const launcher = (then) => [
  "--input-type=module",
  "--eval",
  `import { launchMemory } from "${built("index.js")}"; console.log((await launchMemory()).url); ${then}`,
];

test("a launched server is ready at once, takes the options, and is gone after `close`", async () => {
  const memory = await launchMemory({ limit: 1, threshold: -0.5, token: "123" });
  for (const content of ["a", "b"]) await memory.add("slot", { content, key: [1, 0], score: 0 });
  expect(await memory.search("slot", [0, 1])).toEqual(["a"]);
  expect((await fetch(`${memory.url}/health`)).status).toBe(401);
  await memory.close();
  await memory.close();
  expect(() => process.kill(memory.pid, 0)).toThrow("ESRCH");
});

test.each(["SIGKILL", "SIGTERM"])("it exits when its launcher gets %s", async (signal) => {
  const { child, url } = await serving(...launcher("setInterval(() => {}, 1000);"));
  expect(await isUp(url)).toBe(true);
  child.kill(signal);
  await expect.poll(() => isUp(url), { timeout: 20_000 }).toBe(false);
});

test("it does not keep its launcher alive", async () => {
  const { url, exited } = await serving(...launcher(""));
  expect(await exited).toEqual([0, null]);
  await expect.poll(() => isUp(url), { timeout: 20_000 }).toBe(false);
});

test("one started by hand needs no input, and outlives a launcher that wanted its port", async () => {
  const { child, url, exited } = await serving(BIN, "--host", "127.0.0.1", "--port", "0");
  const { port } = new URL(url);
  await expect(launchMemory({ port: Number(port) })).rejects.toThrow(`Port ${port} on 127.0.0.1 is in use`);
  expect(await isUp(url)).toBe(true);
  child.kill("SIGINT");
  expect(await exited).toEqual([null, "SIGINT"]);
});

test.each([
  [["--help"], 0, /--port +Unset, any free port/],
  [["--prot", "1"], 2, /Unknown option '--prot'.*Usage/s],
  [["--port", "many"], 2, /`port` is not valid/],
  [["--host", "0.0.0.0"], 2, /Set a token/],
])("the command answers %j", (args, code, text) => {
  const { status, output } = spawnSync(process.execPath, [BIN, ...args], { env: { ...process.env, AGL_TOKEN: "" } });
  expect([status, output.join("")]).toEqual([code, expect.stringMatching(text)]);
});

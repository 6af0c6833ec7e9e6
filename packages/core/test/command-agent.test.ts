import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { commandAgent } from "../src/index.js";

const root = realpathSync(mkdtempSync(join(tmpdir(), "agl-command-")));
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

const llm = { baseURL: "http://127.0.0.1:9/rollout/r/v1", apiKey: "attempt-key-123", model: "policy" };
const context = (signal = new AbortController().signal) => ({ llm, root, signal });
const node = (script, options) => commandAgent([process.execPath, "-e", script], options);
const printing = (text) => node("process.stdout.write(JSON.parse(fs.readFileSync(0)))")(text, context());
const reporting = async (expression, options) =>
  (await node(`console.log(JSON.stringify({ output: ${expression} }))`, options)({}, context())).output;

test("any task arrives intact, even at a program that reads stdin as Latin-1", async () => {
  const echo = node("console.log(JSON.stringify({ output: JSON.parse(fs.readFileSync(0, 'latin1')) }))");
  const tasks = [...fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: 1, numRuns: 200 }), "$(exit 1) é 😀"];
  expect(await echo(tasks, context())).toEqual({ output: JSON.parse(JSON.stringify(tasks)) });
});

test.each([
  ["thinking\n0.5\n\n", 0.5],
  ["50%\r-1e-3\r\n", -0.001],
  [".5", 0.5],
  ["True\n", true],
  ["None\n", null],
  ['1\n{"reward": 0, "output": [1], "metrics": {"a": 2}, "note": 1}', { reward: 0, output: [1], metrics: { a: 2 } }],
])("reads the last line of %j", async (text, result) => {
  expect(await printing(text)).toEqual(result);
});

test.each([
  ["", /printed nothing/],
  ["1\nDone!", /ended with `Done!`\. Its last line must be the reward/],
  ["NaN", /ended with `NaN`/],
  ["1e999", /ended with `1e999`/],
  ["{'reward': 1}", /or JSON such as/],
  ['{"score": 1}', /has no `reward`/],
  ['{"reward": "1"}', /reward: expected a finite number/],
])("invents no reward for %j", async (text, message) => {
  await expect(printing(text)).rejects.toThrow(message);
});

test("points both vendors' SDKs at the attempt, whatever the environment held", async () => {
  vi.stubEnv("OPENAI_API_BASE", "the user's own");
  vi.stubEnv("ANTHROPIC_AUTH_TOKEN", "the user's own");
  vi.stubEnv("no_proxy", "intranet");
  vi.stubEnv("DROPPED", "1");
  const backwards = "Object.entries(process.env).map(([name, value]) => [name, [...value].reverse()])";
  const entries = await reporting(backwards, { env: { ADDED: "1", DROPPED: undefined, OPENAI_API_KEY: "other" } });
  const env = Object.fromEntries(entries.map(([name, letters]) => [name, letters.reverse().join("")]));
  expect(env).toMatchObject({
    OPENAI_BASE_URL: llm.baseURL,
    OPENAI_API_BASE: llm.baseURL,
    OPENAI_API_KEY: llm.apiKey,
    OPENAI_MODEL: "policy",
    ANTHROPIC_BASE_URL: "http://127.0.0.1:9/rollout/r",
    ANTHROPIC_API_KEY: llm.apiKey,
    NO_PROXY: "intranet,127.0.0.1",
    ADDED: "1",
  });
  expect([env.DROPPED, env.ANTHROPIC_AUTH_TOKEN]).toEqual([undefined, undefined]);
  expect(process.env.OPENAI_API_BASE).toBe("the user's own");
});

test("runs in the config's folder, or relative to it", async () => {
  mkdirSync(join(root, "sub"));
  expect(await reporting("process.cwd()")).toBe(root);
  expect(await reporting("process.cwd()", { cwd: "sub" })).toBe(join(root, "sub"));
  await expect(reporting("1", { cwd: "absent" })).rejects.toThrow(/folder .*absent does not exist/);
});

test("runs no shell", async () => {
  const script = "console.log(JSON.stringify({ output: process.argv[1] }))";
  const agent = commandAgent([process.execPath, "-e", script, "$HOME; *"]);
  expect(await agent({}, context())).toEqual({ output: "$HOME; *" });
  expect(await commandAgent("node -p 1+1")({}, context())).toBe(2);
  for (const command of ["a | b", "A=1 b", "a 'b c'"]) expect(() => commandAgent(command)).toThrow(/no shell/);
});

test("refuses a bad command or option", async () => {
  for (const command of [[], "", ["a", 1], undefined]) expect(() => commandAgent(command)).toThrow(/needs a program/);
  expect(() => commandAgent("a", { cdw: "." })).toThrow(/Did you mean `cwd`/);
  await expect(commandAgent("./absent")({}, context())).rejects.toThrow(/`.\/absent` was not found/);
});

test("a failure names the exit code and the end of stderr, and no key", async () => {
  const script = "console.log(1); console.error('x'.repeat(9000), process.env.OPENAI_API_KEY, process.env.DB_PASSWORD)";
  const agent = node(`${script}; process.exitCode = 3`, { env: { DB_PASSWORD: "correct horse" } });
  const { message } = await agent({}, context()).catch((error) => error);
  expect(message).toMatch(/exited with code 3\. Its stderr ends:\nx+ \[\w+_API_KEY\] \[DB_PASSWORD\]$/);
  expect(message.length).toBeLessThan(2200);
  expect(await reporting("process.env.OPENAI_API_KEY")).toMatch(/^\[\w+_API_KEY\]$/);
});

test("takes any amount of output and unread input, but not an endless last line", async () => {
  const flood = "for (let i = 0; i < 50; i++) console.log('x'.repeat(1e6));";
  expect(await node(`${flood} console.log(1)`)("y".repeat(5e6), context())).toBe(1);
  await expect(node("console.log('1'.repeat(9e6))")({}, context())).rejects.toThrow(/over the limit/);
});

/** A program whose child ignores SIGTERM, shares its pipes, and writes its process id once it is ready. */
function parentOf(file, then) {
  const child = `process.on('SIGTERM', () => {}); fs.writeFileSync('${file}', String(process.pid)); setTimeout(() => {}, 3e4)`;
  const start = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(child)}], { stdio: 'inherit' });`;
  return node(`process.on('SIGTERM', () => {}); ${start} setInterval(() => { ${then} }, 20)`);
}

const pidIn = (file) => vi.waitUntil(() => Number(readFileSync(join(root, file), { flag: "a+" })), 20_000);

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // A container may have no init process to reap the dead.
    return process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

test("an abort kills the program and its children, even if they ignore SIGTERM", async () => {
  const controller = new AbortController();
  const outcome = parentOf("aborted.pid", "")({}, context(controller.signal));
  const pid = await pidIn("aborted.pid");
  expect(isRunning(pid)).toBe(true);
  controller.abort(new Error("timed out"));
  await expect(outcome).rejects.toThrow("timed out");
  await vi.waitUntil(() => !isRunning(pid), 5000);
  await expect(node("")({}, context(controller.signal))).rejects.toThrow("timed out");
});

test("a child left behind neither delays the result nor survives it", async () => {
  const finish = "if (fs.readFileSync('left.pid', { flag: 'a+' }).length) { console.log(1); process.exit() }";
  expect(await parentOf("left.pid", finish)({}, context())).toBe(1);
  const pid = await pidIn("left.pid");
  await vi.waitUntil(() => !isRunning(pid), 5000);
});

// What AGL does differently on Windows, as far as another system can show it by taking that name.
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { localExecutor } from "@agl/code-exec";
import { commandAgent } from "@agl/core";
import { torchPolicy } from "@agl/policy-torch";
import { sqliteStore } from "@agl/store-sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { shellWord } from "../packages/cli/src/display/hints.js";
import { log, tinyModel } from "../packages/policy-onnx/test/support.js";
import { project } from "./support/agl.js";

vi.mock("../packages/store-sqlite/node_modules/libsql", () => Promise.reject(new Error("Cannot find module")));

const onWindows = process.platform === "win32";

function pretend(changes) {
  const { platform, arch } = process;
  const become = (values) => {
    for (const [name, value] of Object.entries(values)) Object.defineProperty(process, name, { value });
  };
  become(changes);
  onTestFinished(() => {
    become({ platform, arch });
    vi.unstubAllEnvs();
  });
}

test("a hint quotes a path as cmd.exe and PowerShell read it", () => {
  pretend({ platform: "win32" });
  const words = ["runs/first", "runs\\first", "it's mine", "runs\\"];
  expect(words.map(shellWord)).toEqual(["runs/first", '"runs\\first"', `"it's mine"`, '"runs\\\\"']);
});

test("torchPolicy looks for Python under its name on Windows", async () => {
  pretend({ platform: "win32" });
  vi.stubEnv("PATH", project());
  vi.stubEnv("AGL_PYTHON", undefined);
  await expect(torchPolicy({ model: tinyModel() }).open({ seed: 0, log })).rejects.toThrow("needs `python`,");
});

test.skipIf(onWindows)("localExecutor has taskkill end a snippet's whole tree", async () => {
  const dir = project({ taskkill: '#!/bin/sh\necho "$@" > "$0.arguments"' });
  chmodSync(join(dir, "taskkill"), 0o755);
  pretend({ platform: "win32" });
  vi.stubEnv("PATH", dir + delimiter + process.env.PATH);
  await localExecutor({ language: "node", timeoutSeconds: 0.1 }).execute(["setInterval(() => {}, 1000)"]);
  expect(readFileSync(join(dir, "taskkill.arguments"), "utf8")).toMatch(/^\/pid \d+ \/t \/f$/m);
});

test("the SQLite store says what to do on Windows on Arm", async () => {
  const path = join(project(), "store.sqlite");
  pretend({ platform: "win32", arch: "arm64" });
  const failure = { code: "AGL_UNAVAILABLE", message: expect.stringContaining("Node's x64 build") };
  await expect(sqliteStore(path).enqueue([{ input: 1 }])).rejects.toMatchObject(failure);
});

test.runIf(onWindows)("commandAgent starts a .cmd program", async () => {
  const root = project({ "agent.cmd": "@echo 0.5" });
  const llm = { baseURL: "http://127.0.0.1:1/v1", apiKey: "key", model: "model" };
  expect(await commandAgent(["./agent"])({}, { root, llm, signal: new AbortController().signal })).toBe(0.5);
});

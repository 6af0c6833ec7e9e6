import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import ts from "typescript";
import { expect, test } from "vitest";
import { BIN, inRepository, project } from "../support/agl.js";
import { pageAt, workspacesIn } from "./pages.js";

const compilerOptions = { module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ES2023 };

/** Runs an example on the built packages, in an empty folder: a config under `agl train`, and the rest under Node. */
async function run(code) {
  const root = project({ "e2e/example.mjs": ts.transpileModule(code, { compilerOptions }).outputText });
  for (const path of ["node_modules", "e2e/node_modules"])
    symlinkSync(inRepository(path), join(root, path), "junction");
  const cwd = join(root, "e2e");
  const args = code.includes("export default") ? [BIN, "train", "example.mjs"] : ["example.mjs"];
  const env = { ...process.env, NO_COLOR: "1", FORCE_COLOR: undefined };
  return (await promisify(execFile)(process.execPath, args, { cwd, env, timeout: 50_000 })).stdout;
}

/** The printed output, in which `…` stands for anything. */
const patternOf = (output) =>
  new RegExp(`^${output.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/\n?…\n?/g, ".*")}$`, "s");

const readmes = workspacesIn("packages", "plugins").map((folder) => {
  const blocks = pageAt(`${folder}/README.md`)?.blocks ?? [];
  const at = blocks.findIndex(({ language }) => language === "ts");
  return { folder, example: blocks[at], output: blocks[at + 1] };
});

test("every package has a README with an example", () => {
  expect(readmes.filter(({ example }) => !example).map(({ folder }) => folder)).toEqual([]);
});

// An example whose fence says `ts needs=…` takes a model or another program, and is only compiled.
const runnable = readmes.filter(({ example }) => example && !example.notes.some((note) => note.startsWith("needs=")));

test.each(runnable)("the example of $folder prints what its README says", async ({ example, output }) => {
  expect(output?.language, "a `text` block with the output must follow the example").toBe("text");
  expect((await run(example.code)).trim()).toMatch(patternOf(output.code));
});

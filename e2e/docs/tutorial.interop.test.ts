import { execFile } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { inRepository, project, start } from "../support/agl.js";
import { pageAt } from "./pages.js";

const { blocks } = pageAt("docs/tutorial.md");
const PRINTED_URL = "http://127.0.0.1:8000/v1";

/** The toy policy cannot name a product, so it is paid most for what it can learn: to start with a small letter. */
const onToyPolicy = (code) =>
  code.replace(/import \{ onnxPolicy \}.*/, 'import { bigramPolicy } from "@agl/testing";').replace(
    /policy: onnxPolicy.*/,
    `policy: bigramPolicy(),
    rewards: { toy: ({ results }) => results.map(({ calls }) => (/^[a-z]/.test(calls[0].reply.content) ? 1 : 0.1)) },`,
  );

/** The opening of each printed line, up to the first thing that depends on the model: a number, a column or a gap. */
const openingsOf = (output) => output.split("\n").map((line) => line.trim().split(/\d|…| {2}|[:"«]/)[0]);

test("the tutorial runs as it is printed, from `agl init` to a call of the served model", async () => {
  const root = project({ "e2e/.keep": "" });
  for (const path of ["node_modules", "e2e/node_modules"])
    symlinkSync(inRepository(path), join(root, path), "junction");
  const cwd = join(root, "e2e");
  const ran = [];
  let url = PRINTED_URL;

  for (const [index, { language, code }] of blocks.entries()) {
    if (language === "json") expect(readFileSync(join(cwd, "train.jsonl"), "utf8")).toContain(code);
    if (language === "ts") {
      writeFileSync(join(cwd, code.match(/^\/\/ (\S+)/)[1]), onToyPolicy(code).replace(PRINTED_URL, url));
    }
    if (language !== "sh") continue;

    const [, program, ...args] = code.split(" ");
    const printed = blocks[index + 1]?.language === "text" ? blocks[index + 1].code : "";
    ran.push(args[0]);
    if (program !== "agl") {
      const { stdout } = await promisify(execFile)("npx", ["--no", program, ...args], { cwd });
      expect(stdout, "the served model has learned").toMatch(/^[a-z]/);
      continue;
    }
    let output = "";
    if (args[0] === "serve") {
      // Port 8000 may be taken on this machine.
      ({ 1: url, input: output } = await start(cwd, [...args, "--port", "0"]).printed(/at (http\S+),.*\n/));
    } else {
      const result = await start(cwd, args).done;
      expect(result.code, result.output).toBe(0);
      output = result.output;
    }
    for (const opening of openingsOf(printed)) expect(output, code).toContain(opening);
  }
  expect(ran).toEqual(["init", "dev", "train", "inspect", "inspect", "serve", "ask.ts"]);
});

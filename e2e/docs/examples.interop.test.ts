import { execFile, spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scriptedModel } from "../examples-support.js";
import { inRepository, project } from "../support/agl.js";
import { available, python } from "../support/needs.js";
import { fixture } from "../support/tiny-run.js";
import { commandOf, TOY_RUNS } from "./toy-runs.js";

/** Each gives the variables that an example's README asks for, or nothing if this machine lacks the program. */
const SUPPLIES = {
  async hosted() {
    const { baseURL, model } = await scriptedModel(() => "depot");
    return { LLM_URL: baseURL, LLM_MODEL: model };
  },
  tickets: () => ({ TICKETS: "2", LLM_URL: undefined }),
  python() {
    const interpreter = python("AGL_TEST_PYTHON", "openai");
    return interpreter && { PATH: dirname(interpreter) + delimiter + process.env.PATH };
  },
  java: () =>
    available("ScienceWorld's JAR (set SCIENCEWORLD_JAR)", Boolean(process.env.SCIENCEWORLD_JAR)) &&
    available("Java", spawnSync("java", ["-version"]).status === 0) &&
    {},
};

/** Loaded into every Node process, so that the README's command runs as it is printed and still gets the flags. */
const addingFlags = (flags) => `
  const { set, sft = set } = ${JSON.stringify(flags)};
  if (process.argv[2] === "train" || (process.argv[2] === "serve" && process.argv[3].endsWith(".ts"))) {
    for (const [key, value] of Object.entries(/sft\\.config/.test(process.argv[3]) ? sft : set)) {
      process.argv.push("--set", key + "=" + JSON.stringify(/^TINY_/.test(value) ? import.meta.dirname + "/" + value : value));
    }
  }`;

/** A stand-in for the built checkout, with its own copy of the examples, so that no run lands among a developer's. */
function checkout(flags) {
  const { scripts } = JSON.parse(readFileSync(inRepository("package.json"), "utf8"));
  const root = project({
    "package.json": JSON.stringify({ scripts: { ...scripts, compile: "exit 0" } }),
    "toy.mjs": addingFlags(flags),
  });
  const filter = (path) => !["node_modules", "runs", ".cache", ".env"].includes(basename(path));
  cpSync(inRepository("examples"), join(root, "examples"), { recursive: true, filter });
  const installed = readdirSync(join(root, "examples")).map((name) => `examples/${name}/node_modules`);
  for (const path of ["packages", "node_modules", ...installed]) symlinkSync(inRepository(path), join(root, path));
  for (const part of ["smollm2/model", "tokenizer"])
    cpSync(fixture(part), join(root, "TINY_MODEL"), { recursive: true });
  cpSync(fixture("smolvlm/model"), join(root, "TINY_VISION_MODEL"), { recursive: true });
  return root;
}

test.for(Object.entries(TOY_RUNS))(
  "%s trains by the command in its README",
  async ([name, { needs, ...flags }], { skip }) => {
    const variables = needs ? await SUPPLIES[needs]() : {};
    if (!variables) skip();
    const cwd = checkout(flags);
    const NODE_OPTIONS = `--import=${pathToFileURL(join(cwd, "toy.mjs"))}`;
    const offline = { npm_config_update_notifier: "false", ALFWORLD_DATA: undefined, SPIDER_DATA: undefined };
    const env = { ...process.env, ...offline, ...variables, NODE_OPTIONS };

    const command = commandOf(name);
    const { stdout } = await promisify(execFile)("sh", ["-ec", command], { cwd, env, timeout: 500_000 });
    expect(stdout.match(/^Finished \d+ steps? in/gm)).toHaveLength(command.split("\n").length);
  },
);

import { readFileSync } from "node:fs";
import { parseOptions } from "@agl/types";
import { slug } from "github-slugger";
import { inRepository } from "../support/agl.js";
import { code, page, table } from "./markdown.js";
import { optionRows } from "./option-rows.js";

const INTRODUCTION = `A misspelt option is an error. [\`--set\`](agents.md#changing-it-from-the-command-line) changes a key \
of the config, or an option of its policy or algorithm. Stores and plugins list their options in [their READMEs](concepts.md#packages).`;

const HEADER = ["Option", "Takes", "Default", "Meaning"];
const README_HEADING = "## Options\n\n<!-- `npm run docs` writes the rest of this page from the options' schemas. -->";

// Each function is called with an option that none has, so that it stops at the check which shows its schema.
const STRAY = { stray: true };
const parts = { memory() {}, embedder() {}, ...STRAY };

/**
 * A function's name, its package, the page that explains it, and how to call it if options are not its one argument.
 * Where that page is a package's README, the table goes at its end, and not in the manual.
 */
const SECTIONS = [
  ["defineConfig", "core", "agents.md#the-config", (core) => new core.Trainer(STRAY)],
  [
    "sequence",
    "core",
    "algorithms.md#several-in-sequence",
    (core) => core.sequence({ algorithm: { run() {} }, ...STRAY }),
  ],
  ["Runner", "core", "scaling.md#runners-on-other-machines", (core) => new core.Runner(STRAY)],
  ["commandAgent", "core", "agents.md#in-any-language", (core) => core.commandAgent(["node"], STRAY)],
  ["environmentAgent", "core", "agents.md#in-an-environment", (core) => core.environmentAgent({ open() {} }, STRAY)],
  ["grpo", "algo-grpo", "algorithms.md#grpo"],
  ["distill", "algo-grpo", "sparse-rewards.md"],
  ["sft", "algo-sft", "algorithms.md#supervised-fine-tuning"],
  ["kto", "algo-sft", "../packages/algo-sft"],
  ["dpo", "algo-sft", "../packages/algo-sft"],
  ["apo", "algo-apo", "algorithms.md#prompt-optimisation"],
  ["empo2", "algo-empo2", "algorithms.md#empo", ({ empo2 }) => empo2(parts)],
  ["empo2Adapt", "algo-empo2", "../packages/algo-empo2", ({ empo2Adapt }) => empo2Adapt(parts)],
  ["baseline", "algo-baseline", "../packages/algo-baseline"],
  ["onnxPolicy", "policy-onnx", "engine.md"],
  ["torchPolicy", "policy-torch", "scaling.md#one-gpu-machine"],
  ["bigramPolicy", "testing", "../packages/testing"],
  ["checkLoss", "testing", "../packages/testing", ({ checkLoss }) => checkLoss(() => {}, {}, STRAY)],
  ["httpStore", "store-http", "../packages/store-http"],
  ["serveStore", "store-http", "../packages/store-http", ({ serveStore }) => serveStore({}, STRAY)],
  ["postgresStore", "store-postgres", "../packages/store-postgres"],
  ["serveModel", "gateway", "../packages/gateway", ({ serveModel }) => serveModel({}, STRAY)],
  ["createRecorder", "recording", "../packages/recording", ({ createRecorder }) => createRecorder("", STRAY)],
  ["judge", "reward-judge", "../plugins/reward-judge"],
  ["tensorboard", "trackers", "../plugins/trackers"],
  ["mlflow", "trackers", "../plugins/trackers"],
  ["wandb", "trackers", "../plugins/trackers"],
  ["codeAgent", "code-exec", "../plugins/code-exec"],
  ["quickjsExecutor", "code-exec", "../plugins/code-exec"],
  ["localExecutor", "code-exec", "../plugins/code-exec"],
  ["e2bExecutor", "code-exec", "../plugins/code-exec"],
  ["alfworld", "env-alfworld", "../plugins/env-alfworld"],
  ["generateGames", "env-alfworld", "../plugins/env-alfworld", ({ generateGames }) => generateGames("", STRAY)],
  ["scienceworld", "env-scienceworld", "../plugins/env-scienceworld"],
  ["runQuery", "env-spider", "../plugins/env-spider"],
  ["executionMatch", "env-spider", "../plugins/env-spider"],
  ["voteOnQueries", "env-spider", "../plugins/env-spider"],
  ["describeSchema", "env-spider", "../plugins/env-spider"],
  ["tipMemory", "empo2-memory", "../plugins/empo2-memory"],
  ["localEmbedder", "empo2-embedding", "../plugins/empo2-embedding"],
];

/** What a function has in common with an earlier one is printed only there. */
const LIKE = {
  distill: "grpo",
  empo2: "grpo",
  torchPolicy: "onnxPolicy",
  localExecutor: "quickjsExecutor",
  e2bExecutor: "quickjsExecutor",
  executionMatch: "runQuery",
  voteOnQueries: "runQuery",
};

/** These exist only to reproduce other code's numbers, so they are listed apart. */
const FOR_RECIPES = ["advantageLevel", "stdDdof", "advEps", "offPolicyOld", "keyText"].map(code);
const RECIPES = `Leave these options of \`grpo\` and \`empo2\` alone, unless you are reproducing another implementation's numbers. \
The same goes for \`intrinsic: "retrievalCount"\`, which pays 1 / (tips found + 1), as Agent Lightning's recipe does.`;

/** Schemas are not exported, so this takes the one that refused the call from a spy on `parseOptions`. */
async function schemaBehind(name, call) {
  try {
    await call();
  } catch (error) {
    if (!error.message.includes("`stray` is not an option")) throw error;
    const { calls, results } = parseOptions.mock;
    return calls[results.findIndex(({ value }) => value === error)][1];
  }
  throw new Error(`${name}() took an option that it does not have.`);
}

/** Each function with its options, the rows that are its own, and a sentence on those that it shares. */
export async function readSections() {
  const rowsOf = {};
  const sections = [];
  for (const [name, pkg, guide, call = (exports) => exports[name](STRAY)] of SECTIONS) {
    const exports = await import(`@agl/${pkg}`);
    rowsOf[name] = optionRows(await schemaBehind(name, () => call(exports)));
    const like = LIKE[name];
    const theirs = (rowsOf[like] ?? []).map(String);
    const shared = rowsOf[name].filter((row) => theirs.includes(String(row)));
    const names =
      shared.length > 10 ? "its other options" : new Intl.ListFormat("en-GB").format(shared.map(([option]) => option));
    const note = like ? [`It shares ${names} with [${code(like)}](#${slug(like)}).`] : [];
    const options = rowsOf[name].map(([option]) => option.replaceAll("`", ""));
    sections.push({ name, pkg, guide, note, options, rows: rowsOf[name].filter((row) => !shared.includes(row)) });
  }
  return sections;
}

function manualPage(sections) {
  const forRecipes = ([option]) => FOR_RECIPES.includes(option);
  const contents = sections.map(({ name }) => `[${name}](#${slug(name)})`).join(" · ");
  const tables = sections.flatMap(({ name, pkg, guide, note, rows }) => [
    `## ${name}`,
    [`From ${code(`@agl/${pkg}`)}: see [the guide](${guide}).`, ...note].join(" "),
    table(
      HEADER,
      rows.filter((row) => !forRecipes(row)),
    ),
  ]);
  const recipes = table(HEADER, sections.flatMap(({ rows }) => rows).filter(forRecipes));
  return page(
    "Options",
    "the options' schemas",
    INTRODUCTION,
    contents,
    ...tables,
    "## Matching a recipe",
    RECIPES,
    recipes,
  );
}

function readme(path, sections) {
  const [written] = readFileSync(inRepository(path), "utf8").split(README_HEADING);
  const tables = sections.flatMap(({ name, note, rows }) => [`### ${name}`, ...note, table(HEADER, rows)]);
  return `${[written.trimEnd(), README_HEADING, ...tables].join("\n\n")}\n`;
}

/** The path and text of every page that has tables of options. */
export async function optionPages() {
  const sections = await readSections();
  const pathOf = ({ guide }) => (guide.startsWith("../") ? `${guide.slice(3)}/README.md` : "docs/options.md");
  return [...new Set(sections.map(pathOf))].map((path) => {
    const own = sections.filter((section) => pathOf(section) === path);
    return [path, path === "docs/options.md" ? manualPage(own) : readme(path, own)];
  });
}

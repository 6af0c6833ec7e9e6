import { parseOptions } from "@agl/types";
import { slug } from "github-slugger";
import { code, page, table } from "./markdown.js";
import { optionRows } from "./option-rows.js";

const INTRODUCTION = `Every table here is read from the schema that checks those options, and a misspelt key is an error. \
[\`--set\`](config.md#changing-it-from-the-command-line) changes a key of the config, or an option of its policy or algorithm.`;

// Each function is called with an option that none has, so that it stops at the check which shows its schema.
const STRAY = { stray: true };
const parts = { memory() {}, embedder() {}, ...STRAY };

/** A function's name, its package, the page that explains it, and how to call it if options are not its one argument. */
const SECTIONS = [
  ["defineConfig", "core", "config.md", (core) => new core.Trainer(STRAY)],
  ["Runner", "core", "scaling.md#runners-on-other-machines", (core) => new core.Runner(STRAY)],
  ["commandAgent", "core", "agents.md#in-any-language", (core) => core.commandAgent(["node"], STRAY)],
  ["environmentAgent", "core", "environments.md#the-agent", (core) => core.environmentAgent({ open() {} }, STRAY)],
  ["grpo", "algo-grpo", "algorithms.md#grpo"],
  ["sft", "algo-sft", "algorithms.md#supervised-fine-tuning"],
  ["apo", "algo-apo", "algorithms.md#prompt-optimisation"],
  ["empo2", "algo-empo2", "empo2.md", ({ empo2 }) => empo2(parts)],
  ["empo2Adapt", "algo-empo2", "empo2.md", ({ empo2Adapt }) => empo2Adapt(parts)],
  ["baseline", "algo-baseline", "tracing.md#seeing-a-trace"],
  ["onnxPolicy", "policy-onnx", "engine.md"],
  ["torchPolicy", "policy-torch", "torch.md"],
  ["bigramPolicy", "testing", "../packages/testing"],
  ["checkLoss", "testing", "plugins.md#checking-a-loss", ({ checkLoss }) => checkLoss(() => {}, {}, STRAY)],
  ["httpStore", "store-http", "stores.md"],
  ["serveStore", "store-http", "stores.md#serving-a-store", ({ serveStore }) => serveStore({}, STRAY)],
  ["postgresStore", "store-postgres", "stores.md#postgresql"],
  ["judge", "reward-judge", "../plugins/reward-judge"],
  ["codeAgent", "code-exec", "../plugins/code-exec"],
  ["quickjsExecutor", "code-exec", "../plugins/code-exec#executors"],
  ["localExecutor", "code-exec", "../plugins/code-exec#executors"],
  ["e2bExecutor", "code-exec", "../plugins/code-exec#executors"],
  ["alfworld", "env-alfworld", "../plugins/env-alfworld"],
  ["generateGames", "env-alfworld", "../plugins/env-alfworld", ({ generateGames }) => generateGames("", STRAY)],
  ["scienceworld", "env-scienceworld", "../plugins/env-scienceworld"],
  ["runQuery", "env-spider", "spider.md"],
  ["executionMatch", "env-spider", "spider.md"],
  ["describeSchema", "env-spider", "spider.md"],
  ["tipMemory", "empo2-memory", "empo2.md"],
  ["localEmbedder", "empo2-embedding", "empo2.md"],
];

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

export async function optionsPage() {
  const sections = [];
  let ofGrpo = [];
  for (const [name, pkg, guide, call = (exports) => exports[name](STRAY)] of SECTIONS) {
    const exports = await import(`@agl/${pkg}`);
    const all = optionRows(await schemaBehind(name, () => call(exports)));
    if (name === "grpo") ofGrpo = all.map(String);
    const rows = name === "empo2" ? all.filter((row) => !ofGrpo.includes(String(row))) : all;
    const rest = rows.length < all.length ? " It also takes every option of [`grpo`](#grpo)." : "";
    sections.push(
      `## ${name}`,
      `From ${code(`@agl/${pkg}`)}: see [the guide](${guide}).${rest}`,
      table(["Option", "Takes", "Default", "Meaning"], rows),
    );
  }
  const contents = SECTIONS.map(([name]) => `[${name}](#${slug(name)})`).join(" · ");
  return page("Options", "the options' schemas", INTRODUCTION, contents, ...sections);
}

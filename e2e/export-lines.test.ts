// What an export says of itself: its serving lines, its Modelfile and its model card.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sft } from "@agl/algo-sft";
import { expect, onTestFinished, test, vi } from "vitest";
import { modelCard } from "../packages/cli/src/export/card.js";
import { servingLines } from "../packages/cli/src/export/serving.js";
import { TOOL_FORMATS } from "../packages/tokenizer/src/tool-formats.js";
import { agl, aglJson, project } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";
import { questions } from "./support/toy.js";
import { setUp } from "./support/trainer.js";

const MODEL = {
  kind: "merged",
  base: "org/base",
  temperature: 0,
  toolFormat: "hermes",
  hasTemplate: true,
  options: {},
  isEmbedded: true,
};
const linesOf = (changes) => servingLines({ ...MODEL, ...changes }, "out", "run");
const adapter = (lora) => linesOf({ kind: "adapter", lora }).vLLM;

test("vLLM is told a whole model's precision, and an adapter's rank, revision and template", () => {
  expect(linesOf().vLLM).toMatch(/^vllm serve out --dtype float32 /);
  expect(adapter({ rank: 8 })).toMatch(/^vllm serve org\/base --enable-lora .* --chat-template .*chat_template.jinja/);
  // Its LoRA kernels take only 16 bits.
  expect(adapter({ rank: 8 })).not.toContain("--dtype");
  const ranks = [4, 16, 17, 257, 512].map((rank) => /--max-lora-rank (\d+)/.exec(adapter({ rank }))[1]);
  expect(ranks.map(Number)).toEqual([8, 16, 32, 320, 512]);
  expect(adapter({ rank: 8, readsImages: true })).toMatch(/export again with --merged/);
  expect(adapter({ rank: 513 })).toMatch(/export again with --merged/);
  expect(adapter({ rank: 8, revision: "v2", hasExperts: true })).toMatch(
    /--revision v2 .*--enable-mixed-moe-lora-format/,
  );
});

test("vLLM gets the parser of each tool format that it has one for", () => {
  const parserOf = (toolFormat) =>
    /--enable-auto-tool-choice --tool-call-parser (\w+)/.exec(linesOf({ toolFormat }).vLLM)?.[1];
  expect(["hermes", "llama3_json", "harmony"].map(parserOf)).toEqual(["hermes", "llama3_json", "openai"]);
  expect(Object.keys(TOOL_FORMATS).filter((format) => !parserOf(format))).toEqual(["muse"]);
});

test("each line keeps the options that shaped the run's prompts and replies", () => {
  const options = { constrain: false, thinking: false, imageSize: 256 };
  const [whole, gguf] = ["merged", "gguf"].map((kind) => linesOf({ kind, options, thinks: true }));
  expect(whole.AGL).toMatch(/policy.constrain=false.*policy.thinking=false.*policy.imageSize=256/);
  expect(whole.vLLM).not.toContain("--reasoning-parser");
  expect(linesOf({ thinks: true }).vLLM).toContain("--reasoning-parser");
  expect(gguf["llama.cpp"]).toMatch(/ --reasoning off$/);
  expect(gguf["AGL, in front"]).toMatch(/policy.constrain=false.$/);
});

test("AGL serves another policy's model from its run", () => {
  expect(linesOf({ isEmbedded: false }).AGL).toMatch(/serve --run run$/);
});

test("a card names no path of this machine, and no package to fetch", async () => {
  vi.stubEnv("npm_lifecycle_script", "agl");
  onTestFinished(() => vi.unstubAllEnvs());
  vi.resetModules();
  const underNpx = await import("../packages/cli/src/export/card.js");
  const dir = project();
  const model = { ...MODEL, kind: "adapter", base: join(dir, "base"), lora: { rank: 8 } };
  const card = await underNpx.modelCard(model, dir, "32 bits");
  expect(card).toMatch(/\nagl serve --run \.\n.*\nvllm serve BASE_MODEL_FOLDER /s);
  expect(card).not.toContain(dir);
});

test("a card identifies the chats that were imitated", async () => {
  const messages = [
    { role: "user", content: "Ready?" },
    { role: "assistant", content: "yes" },
  ];
  const dir = project({ "chats.jsonl": JSON.stringify({ messages }) });
  await setUp({ algorithm: sft({ from: join(dir, "chats.jsonl") }), val: [] }).fit({ out: join(dir, "run") });
  const card = await modelCard(MODEL, join(dir, "run"), "32 bits");
  expect(card).toMatch(/\| Training examples \| 1, with the hash `[0-9a-f]{16}` \|/);
  expect(card).not.toContain("Scores");
});

test("a card has the scores of its own checkpoint, and the test's only on the best", async () => {
  const run = join(project(), "run");
  const config = {
    steps: 4,
    valEvery: 2,
    saveEvery: 1,
    keepCheckpoints: 9,
    valTemperature: 1,
    test: questions(5, "test"),
  };
  const { before, best, test: tested } = await setUp(config).fit({ out: run });
  const { tasks } = JSON.parse(readFileSync(join(run, "run.json"), "utf8"));
  const shown = ({ mean, interval }) => `${mean.toFixed(3)} (${interval.map((end) => end.toFixed(3)).join(" to ")})`;

  const card = await modelCard(MODEL, run, "32 bits");
  expect(card).toMatch(/^---\nbase_model: org\/base\n/);
  expect(card).toContain(`| Training | ${best.step} steps of \`grpo\` |`);
  expect(card).toContain(`| Test tasks | 5, with the hash \`${tasks.test.hash}\` |`);
  expect(card).toContain(`| Validation, before training | ${shown(before)} |`);
  expect(card).toContain(`| Validation, at step ${best.step} | ${shown(best)} |`);
  expect(card).toContain(`| Test, at step ${best.step} | ${shown(tested)} |`);
  expect(await modelCard(MODEL, join(run, "checkpoints/step-000003"), "32 bits")).not.toContain("at step");
});

test("a GGUF export is a folder that Ollama reads and that can be published", async () => {
  const dir = tinyProject("contextLength: 512");
  await aglJson(dir, ["train", "--out", "run", "--set", "valTemperature=0.5", "--set", "algorithm.steps=1"]);
  const flags = ["export", "--run", "run", "--out", "out", "--weights", "int8"];
  const [refused, written] = [await agl(dir, flags), await agl(dir, [...flags, "--format", "gguf"])];
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("--weights is only for GGUF")]);
  expect(written.stdout).toMatch(/in 8 bits.*llama-server --model out.model.gguf\n.*ollama create/s);

  const read = (file) => readFileSync(join(dir, "out", file), "utf8");
  expect(readdirSync(join(dir, "out")).sort()).toEqual([
    ...["Modelfile", "README.md", "generation_config.json", "model.gguf", "tokenizer.json", "tokenizer_config.json"],
  ]);
  expect(read("Modelfile")).toMatch(/^FROM .\/model.gguf\n.*temperature 0.5\n.*top_k 0\n.*num_ctx 512\n/s);
  expect(read("tokenizer_config.json")).toContain("You can call these functions");
  expect(read("README.md")).toContain("Temperature 0.5");
  expect(read("README.md")).not.toContain(dir);
});

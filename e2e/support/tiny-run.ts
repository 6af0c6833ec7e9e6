import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inRepository, toyProject } from "./agl.js";

export const fixture = (path) => inRepository(`packages/policy-onnx/test/fixtures/${path}`);

/** A project that trains a tiny transformer, in its folder `model`, towards replies of high character codes. */
export function tinyProject(options = "") {
  const dir = toyProject(`{
    steps: 3,
    policy: onnxPolicy({ model: "./model", ${options} }),
    algorithm: grpo({ steps: 3, tasksPerStep: 4, groupSize: 4, learningRate: 0.02 }),
    val: questions(6, "held out"),
    async agent({ question }, { llm }) {
      const reply = await ask(llm, question, { max_tokens: 4 });
      return [...reply].reduce((total, character) => total + (character.codePointAt(0) % 256), 0) / 1000;
    },
  }`);
  for (const part of ["smollm2/model", "tokenizer"]) cpSync(fixture(part), join(dir, "model"), { recursive: true });
  // A random model's likeliest token turns on any rounding, so this one is computed as its exports are.
  const config = join(dir, "model/config.json");
  writeFileSync(config, readFileSync(config, "utf8").replace('"bfloat16"', '"float32"'));
  return dir;
}

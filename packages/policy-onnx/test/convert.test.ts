// What the converters refuse, and how they round. e2e/export-families runs what they write in the real readers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { widen } from "@agl/gpu-core/internal";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeGgufFile } from "../src/convert/gguf-file.js";
import { writeGguf, writeOnnx } from "../src/internal.js";
import { editJson, fixture, scratch, tinyModel } from "./support.js";

const toGguf = (dir) => writeGguf(dir, join(scratch(), "model.gguf"), { temperature: 0 });

test("both formats refuse another family by name, and say of one that reads images that it does", async () => {
  for (const write of [toGguf, (dir) => writeOnnx(dir, scratch())]) {
    await expect(write(tinyModel("smollm2", { model_type: "mistral" }))).rejects.toThrow(/"mistral".*--merged/);
    await expect(write(fixture("smolvlm/model"))).rejects.toThrow(/"idefics3", which reads images/);
  }
});

test.each([
  ["smollm3", {}, /every fourth layer/],
  ["gemma3", { layer_types: ["sliding_attention", "full_attention", "full_attention"] }, /at even steps/],
  [
    "qwen2",
    { rope_scaling: JSON.parse(readFileSync(fixture("llama3/model/config.json"))).rope_parameters },
    /rope_scaling/,
  ],
])("GGUF refuses a %s that llama.cpp would run as another model", async (family, config, reason) => {
  await expect(toGguf(tinyModel(family, config))).rejects.toThrow(reason);
});

test("GGUF refuses a tokenizer whose prompts would get other ids", async () => {
  const dir = tinyModel();
  editJson(join(dir, "tokenizer.json"), { normalizer: { type: "Lowercase" } });
  await expect(toGguf(dir)).rejects.toThrow(/split text as its tokenizer does \(Lowercase, /);
});

test("8 bits keep each number to within half a step of its block, at any scale", async () => {
  const path = join(scratch(), "block.gguf");
  const block = fc.float32Array({ minLength: 32, maxLength: 32, min: -1, max: 1, noNaN: true });
  const property = fc.asyncProperty(block, fc.integer({ min: -30, max: 15 }), async (numbers, exponent) => {
    const [data, shape] = [numbers.map((number) => number * 2 ** exponent), [1, 32]];
    await writeGgufFile(path, {}, { block: { shape, read: async () => ({ data, shape }) } }, true);
    // The block's 34 bytes are padded to 64.
    const bytes = new Uint8Array(readFileSync(path).subarray(-64, -30));
    const [scale] = widen({ format: "float16", shape: [1], data: bytes }).data;
    expect(scale).toBeLessThanOrEqual((Math.max(...data.map(Math.abs)) / 127) * 1.001 + 2 ** -24);
    for (const [i, level] of new Int8Array(bytes.buffer, 2).entries()) {
      expect(Math.abs(level * scale - data[i])).toBeLessThanOrEqual(scale / 2);
    }
  });
  await fc.assert(property, { seed: 1 });
});

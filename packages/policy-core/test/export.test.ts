import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeModelConfig } from "@agl/policy-core/internal";
import { loadTokenizer } from "@agl/tokenizer";
import { expect, test } from "vitest";
import { editJson, readJson, scratch, tinyModel } from "../../policy-onnx/test/support.js";

test("a whole model lists every token at which its replies ended, and keeps its other settings", async () => {
  const [dir, out, file] = [tinyModel(), scratch(), "generation_config.json"];
  editJson(join(dir, file), { eos_token_id: 5, top_k: 7 });
  const { endTokens } = await loadTokenizer(dir);
  expect(endTokens.length).toBeGreaterThan(1);
  await writeModelConfig(out, { dir, config: {} });
  expect(readJson(out, file)).toMatchObject({ eos_token_id: endTokens, top_k: 7 });

  rmSync(join(dir, file));
  await writeModelConfig(out, { dir, config: {} });
  expect(readJson(out, file).eos_token_id).toEqual((await loadTokenizer(dir)).endTokens);
});

import { expect, test } from "vitest";
import { COMMITS, MODEL as model, standInHub } from "../../policy-core/test/stand-in-hub.js";
import { open, readJson, scratch, tinyModel } from "./support.js";

test("opens a model from the hub, and its checkpoints name the commit", async () => {
  await standInHub(tinyModel("qwen2"));
  const dir = scratch();
  await (await open({ model })).save(dir);
  expect(readJson(dir, "fingerprints.json").base).toMatchObject({ model, commit: COMMITS.main });
});

test.each([
  [{ model_type: "gpt2" }, "AGL_UNSUPPORTED", /"gpt2".*one of llama, qwen2, qwen3/],
  [{ quantization_config: { bits: 4 } }, "AGL_UNSUPPORTED", /quantization_config = {"bits":4}/],
  [{ rope_parameters: { rope_type: "yarn" } }, "AGL_UNSUPPORTED", /yarn/],
  [{ hidden_size: 2 ** 16, intermediate_size: 2 ** 22 }, "AGL_OUT_OF_MEMORY", /needs .* GB.*up to about \d+ million/],
])("refuses a model with %j before fetching its weights", async (config, code, message) => {
  const hub = await standInHub(tinyModel("smollm2", config));
  await expect(open({ model })).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(hub.requests.filter(({ file }) => file.endsWith(".safetensors"))).toEqual([]);
});

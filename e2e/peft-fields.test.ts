import { cpSync } from "node:fs";
import { join } from "node:path";
import { onnxPolicy } from "@agl/policy-onnx";
import { torchPolicy } from "@agl/policy-torch";
import { expect, test } from "vitest";
import { editJson, fixture, log, open, scratch, tinyModel } from "../packages/policy-onnx/test/support.js";

const model = tinyModel("llama3");

function adapterWith(fields) {
  const dir = scratch();
  cpSync(fixture("llama3", "adapter"), dir, { recursive: true });
  editJson(join(dir, "adapter_config.json"), fields);
  return dir;
}

const refusalOf = (name) => ({
  code: "AGL_UNSUPPORTED",
  message: expect.stringMatching(`has ${name} = .*merge_and_unload`),
});

test.each([
  ["init_lora_weights", "olora"],
  ["init_lora_weights", "pissa_niter_4"],
  ["init_lora_weights", "a later way"],
  ["alora_invocation_tokens", [5, 6]],
  ["layer_replication", [[1, 2]]],
  ["layers_to_transform", 0],
  ["rank_pattern", { q_proj: 4 }],
  ["alpha_pattern", { q_proj: 4 }],
  ["modules_to_save", ["lm_head"]],
  ["trainable_token_indices", [3]],
  ["lora_bias", true],
  ["bias", "all"],
  ["use_rslora", true],
  ["task_type", "SEQ_CLS"],
  ["a_later_field", true],
])("both policies refuse an adapter with %s = %j, by name", async (name, value) => {
  const from = adapterWith({ [name]: value });
  for (const policy of [onnxPolicy, torchPolicy]) {
    await expect(policy({ model, from }).open({ seed: 0, log })).rejects.toMatchObject(refusalOf(name));
  }
});

test("onnxPolicy refuses LoRA on parameters, which torchPolicy leaves to PEFT", async () => {
  const from = adapterWith({ target_parameters: ["q_proj.weight"] });
  await expect(open({ model, from })).rejects.toMatchObject(refusalOf("target_parameters"));
});

test("takes fields that change nothing, and later ones that are off", async () => {
  const row = { prompt: [5, 6], response: [7] };
  const fields = { lora_dropout: 0.1, init_lora_weights: "gaussian", task_type: null, later: null, latest: [] };
  const [plain, other] = [
    await open({ model, from: adapterWith({}) }),
    await open({ model, from: adapterWith(fields) }),
  ];
  expect(await other.logprobs([row])).toEqual(await plain.logprobs([row]));
});

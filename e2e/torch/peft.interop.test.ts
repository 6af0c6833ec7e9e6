import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  editJson,
  expectClose,
  fixture,
  given,
  open as openOnnx,
  scratch,
  tinyModel,
} from "../../packages/policy-onnx/test/support.js";
import { inRepository } from "../support/agl.js";
import { openTorch, python, rows, startStandIn } from "./support.js";

const tokens = [5, 6, 7, 8, 9, 10];
const score = async (policy) => (await policy.logprobs([{ prompt: [5], response: tokens.slice(1) }]))[0].logprobs;
const peft = (...jobs) => {
  const options = { input: JSON.stringify(jobs), stdio: "pipe", encoding: "utf8" };
  return JSON.parse(execFileSync(python, [inRepository("e2e/torch/peft_peer.py")], options));
};

describe.skipIf(!python)("against PEFT", () => {
  test("every way of starting an adapter that `from` accepts gives PEFT's log-probs", async () => {
    const model = tinyModel();
    const ways = [true, false, "gaussian", "eva", "orthogonal", "mica", "nora"];
    const adapters = ways.map(() => scratch());
    const expected = peft(
      ...ways.map((way, i) => ["adapt", { model, out: adapters[i], init_lora_weights: way }]),
      ...adapters.map((adapter) => ["score", { model, adapter, tokens }]),
    ).slice(ways.length);
    for (const [i, from] of adapters.entries()) {
      expectClose(await score(await openOnnx({ model, from })), expected[i], 1e-4, String(ways[i]));
    }
  });

  const sizes = { vocab_size: 259, hidden_size: 32, intermediate_size: 48, moe_intermediate_size: 16 };
  const small = { ...sizes, num_hidden_layers: 2, num_attention_heads: 4, num_key_value_heads: 2 };

  // Qwen2's has a shared expert, whose modules have the names that the others' matrices once had.
  test.each(["qwen3_moe", "qwen2_moe"])("the default adapter of %s loads in PEFT, `from` and vLLM", async (type) => {
    const [model, checkpoint, adapter, merged] = [scratch(), scratch(), scratch(), scratch()];
    const experts = { num_experts: 4, num_experts_per_tok: 2, shared_expert_intermediate_size: 16 };
    peft(["create", { out: model, model_type: type, ...small, ...experts, initializer_range: 0.2 }]);
    cpSync(fixture("tokenizer"), model, { recursive: true });
    const standIn = startStandIn(model);
    onTestFinished(standIn.stop);

    const vllm = { urls: [`${await standIn.url}/moe`], apiKey: "secret-key", dir: scratch() };
    const policy = await openTorch({ model, vllm });
    const before = await score(policy);
    await policy.forwardBackward(rows, given);
    await policy.optimStep({ learningRate: 0.02 });
    await policy.publish();
    const trained = await score(policy);
    expect(Math.abs(trained[2] - before[2])).toBeGreaterThan(0.1);
    await Promise.all([policy.save(checkpoint), policy.export(adapter), policy.export(merged, { merged: true })]);

    for (const scores of peft(["score", { model, adapter, tokens }], ["score", { model: merged, tokens }])) {
      expectClose(scores, trained, 1e-4);
    }
    expectClose(await score(await openTorch({ model, from: adapter })), trained, 1e-4);

    // As version 0.1.0 wrote it.
    rmSync(join(checkpoint, "fingerprints.json"));
    const unknown = { target_parameters: undefined, rank_pattern: undefined, alpha_pattern: undefined };
    editJson(join(checkpoint, "adapter_config.json"), {
      ...unknown,
      target_modules: ["base_layer", "experts", "gate"],
    });
    const resumed = await openTorch({ model, from: checkpoint });
    await resumed.load(checkpoint);
    expectClose(await score(resumed), trained, 1e-4);
  });
});

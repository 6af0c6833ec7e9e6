import { execFileSync } from "node:child_process";
import { cpSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { policyContract } from "@agl/testing";
import { describe, expect, test } from "vitest";
import { constrainedRows, constraintTests } from "../../packages/policy-onnx/test/constraints.js";
import {
  expectClose,
  expectRecorded,
  expectSameGradient,
  fixture,
  given,
  gradientOf,
  open as openOnnx,
  scratch,
  tinyModel,
} from "../../packages/policy-onnx/test/support.js";
import { openTorch, python, reused, rows, scoresOf } from "./support.js";

const [model, from] = [tinyModel(), fixture("smollm2", "adapter")];
const gradientOn = (policy) => gradientOf(policy, () => policy.forwardBackward(rows, given));

async function train(policy) {
  await policy.forwardBackward(rows, given);
  const { gradNorm } = await policy.optimStep({ learningRate: 0.01, weightDecay: 0.1, maxGradNorm: 1 });
  await policy.publish();
  return gradNorm;
}

describe.skipIf(!python)("torchPolicy", () => {
  describe.each([
    ["one process", {}],
    ["two processes", { processes: 2, gradientCheckpointing: true, offload: true, microBatchTokens: 8 }],
  ])("with LoRA on %s", (name, options) => {
    const plugin = reused({ model, from, ...options });
    policyContract(name, plugin);
    constraintTests(plugin.borrow);

    test("under a mask, it and onnxPolicy score and learn from each other's samples alike", async () => {
      const [torch, onnx] = [await plugin.borrow(), await openOnnx({ model, from })];
      const sampled = [...(await constrainedRows(torch)), ...(await constrainedRows(onnx))];
      const loss = (scores, row) => {
        expectClose(scores.logprobs, row.logprobs);
        return given(scores, row);
      };
      const learned = (policy) => gradientOf(policy, () => policy.forwardBackward(sampled, loss, { entropy: true }));
      expectSameGradient(await learned(torch), await learned(onnx));
    });

    test("has the scores and gradients of transformers with PEFT, and of onnxPolicy", async () => {
      const policy = await plugin.borrow();
      await expectRecorded(policy, fixture("smollm2"));
      expectSameGradient(await gradientOn(policy), await gradientOn(await openOnnx({ model, from })));
    });

    test("a checkpoint moves to onnxPolicy and back, and training goes on as if it had not", async () => {
      const [torch, onnx, unmoved] = [
        await plugin.borrow(),
        await openOnnx({ model, from }),
        await openOnnx({ model, from }),
      ];
      for (const [source, target] of [
        [torch, onnx],
        [onnx, torch],
        [torch, onnx],
      ]) {
        const dir = scratch();
        expectClose([(await train(source)) / (await train(unmoved))], [1], 1e-3);
        await source.save(dir);
        await target.load(dir);
        expect(target.version).toBe(unmoved.version);
        expectClose(await scoresOf(target), await scoresOf(unmoved), 1e-3);
      }
    });

    test("an exported adapter and a merged model each reproduce the trained policy", async () => {
      const [policy, adapter, merged] = [await plugin.borrow(), scratch(), scratch()];
      await train(policy);
      await Promise.all([policy.export(adapter), policy.export(merged, { merged: true })]);
      for (const options of [{ model, from: adapter }, { model: merged }]) {
        expectClose(await scoresOf(await openOnnx(options)), await scoresOf(policy));
      }
    });

    test("refuses a checkpoint that is cut short or another's, and a folder it cannot write, and goes on", async () => {
      const [policy, cut, other] = [await plugin.borrow(), scratch(), scratch()];
      await policy.save(cut);
      truncateSync(join(cut, "optimizer.safetensors"), 5000);
      await (await openOnnx({ model, lora: { rank: 4, alpha: 4, targets: ["q_proj"] } })).save(other);
      writeFileSync(join(other, "file"), "");
      await train(policy);
      const before = await scoresOf(policy);
      await expect(policy.load(cut)).rejects.toThrow(/optimizer.safetensors is damaged/);
      await expect(policy.load(other)).rejects.toThrow(/lora_A.weight is absent but should be/);
      await expect(policy.save(join(other, "file", "dir"))).rejects.toMatchObject({ code: "AGL_STORAGE" });
      expectClose(await scoresOf(policy), before);
    });

    test("requests that overfill the cache, or are cancelled, do not change each other's replies", async () => {
      const [policy, stop] = [await plugin.borrow(), new AbortController()];
      const requests = Array.from({ length: 12 }, (_, seed) => ({
        prompt: Array(1 + 3 * seed).fill(seed),
        maxTokens: 20 - seed,
        seed,
      }));
      const cancelled = policy.sample({
        prompt: [1],
        temperature: 0,
        signal: stop.signal,
        onToken: () => stop.abort(),
      });
      const [crowd] = await Promise.all([
        Promise.all(requests.map((request) => policy.sample(request))),
        expect(cancelled).rejects.toMatchObject({ code: "AGL_CANCELLED" }),
      ]);
      for (const [i, request] of requests.entries())
        expect((await policy.sample(request)).tokens).toEqual(crowd[i].tokens);
    });
  });

  describe("with full weights on two nodes", () => {
    const plugin = reused({ model, lora: false, nodes: [["env"], ["env"]], host: "127.0.0.1" });
    policyContract("full", plugin);

    test("has the gradient of one process, which starts from its checkpoint, a whole model", async () => {
      const [policy, dir] = [await plugin.borrow(), scratch()];
      const gradient = await gradientOn(policy);
      expect(Object.keys(gradient)).toContain("model.embed_tokens.weight");
      await policy.save(dir);
      const single = await openTorch({ model, lora: false, from: dir });
      expectSameGradient(gradient, await gradientOn(single));

      await train(policy);
      await policy.save(dir);
      await single.load(dir);
      for (const other of [single, await openOnnx({ model: dir })])
        expectClose(await scoresOf(other), await scoresOf(policy));
    });
  });

  test("samples and trains a family that onnxPolicy lacks, in bfloat16", async () => {
    const dir = scratch();
    const gpt2 =
      "hf.GPT2LMHeadModel(hf.GPT2Config(vocab_size=259, n_embd=32, n_layer=2, n_head=4, initializer_range=0.2))";
    const program = `import sys, torch, transformers as hf; torch.manual_seed(0); ${gpt2}.save_pretrained(sys.argv[1])`;
    execFileSync(python, ["-c", program, dir], { stdio: "pipe" });
    cpSync(fixture("tokenizer"), dir, { recursive: true });
    const policy = await openTorch({ model: dir, precision: "bfloat16", gradientCheckpointing: true });
    const before = await scoresOf(policy);
    await train(policy);
    expect((await scoresOf(policy))[0]).toBeGreaterThan(before[0] + 0.2);
    const prompts = [[1], [2, 3, 4, 5]];
    const samples = await Promise.all(prompts.map((prompt) => policy.sample({ prompt, maxTokens: 8, seed: 0 })));
    const scores = await policy.logprobs(samples.map(({ tokens }, i) => ({ prompt: prompts[i], response: tokens })));
    for (const [i, { logprobs }] of samples.entries()) expectClose(logprobs, scores[i].logprobs, 0.1);
  });
});

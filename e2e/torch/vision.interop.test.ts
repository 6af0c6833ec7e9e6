// Models that see, as tiny random ones of their real architectures, against transformers on its processors' own inputs.
import { spawn } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onnxPolicy } from "@agl/policy-onnx";
import { parseImage } from "@agl/utils";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { readSafetensors, writeSafetensors } from "../../packages/gpu-core/src/index.js";
import {
  expectClose,
  expectSameGradient,
  fixture,
  given,
  gradientOf,
  log,
  open as openOnnx,
  scratch,
  tinyModel,
} from "../../packages/policy-onnx/test/support.js";
import { expectRecordedVision } from "../../packages/policy-onnx/test/vision-support.js";
import { inRepository } from "../support/agl.js";
import { stopProcess } from "../support/servers.js";
import { openTorch, python, reused, startStandIn } from "./support.js";

const RESPONSE = "A cat.";

describe.skipIf(!python)("torchPolicy with images", async () => {
  if (!python) return test("needs Python", () => {});
  const peer = spawn(python, [inRepository("e2e/torch/vision_peer.py")]);
  afterAll(() => stopProcess(peer));
  const answers = createInterface(peer.stdout)[Symbol.asyncIterator]();
  let complaints = "";
  peer.stderr.on("data", (text) => (complaints += text));
  async function ask(job, args) {
    peer.stdin.write(`${JSON.stringify([job, args])}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error(complaints);
    return JSON.parse(value);
  }

  const qwen = scratch();
  await ask("create_qwen3_5", { out: qwen, tokenizer: fixture("tokenizer") });
  const smolvlm = { model: fixture("smolvlm/model"), from: fixture("smolvlm/adapter") };
  // An adapter brings the size of its images along.
  const smallTiles = scratch();
  const embedded = await onnxPolicy({ ...smolvlm, imageSize: 16, arithmetic: "float32" }).open({ seed: 0, log });
  await embedded.export(smallTiles).finally(embedded.close);
  const plugins = {
    "Qwen3.5": reused({ model: qwen, processes: 2, gradientCheckpointing: true, imageSize: 24 }),
    SmolVLM: reused(smolvlm),
    full: reused({ model: qwen, lora: false }),
    smallTile: reused({ ...smolvlm, from: smallTiles }),
  };
  // Most of this file's time is PyTorch starting, which they do side by side.
  beforeAll(() => Promise.all(Object.values(plugins).map(async ({ open }) => (await open()).close())), 600_000);
  const draw = async (width, height, seed) =>
    parseImage(Buffer.from(await ask("draw", { width, height, seed }), "base64"));
  const [wide, twin, tall] = [await draw(40, 24, 0), await draw(40, 24, 1), await draw(16, 48, 2)];
  /** The parts of a user's message. The first two differ only in their pixels. */
  const chats = [
    [wide, "What is it?"],
    [twin, "What is it?"],
    ["Is", tall, "like", wide, "?"],
    [wide, wide, "The same?"],
    ["No picture."],
  ];

  function encode(policy, parts) {
    const message = { role: "user", content: "", images: [] };
    for (const part of parts) {
      if (typeof part === "string") message.content += part;
      else message.images.push({ ...part, at: message.content.length });
    }
    return policy.encodeChat({ messages: [message] });
  }

  /** With the derivatives of the sum of their log-probs. */
  async function rowsOf(policy) {
    const response = await policy.encode(RESPONSE);
    const prompts = await Promise.all(chats.map((parts) => encode(policy, parts)));
    return prompts.map((prompt) => ({ prompt, response, dLogprobs: response.map(() => 1) }));
  }

  const scoresOf = async (policy) =>
    (await policy.logprobs(await rowsOf(policy))).flatMap(({ logprobs }) => [...logprobs]);
  const theirScores = async (args) =>
    (await ask("score", { chats, response: RESPONSE, ...args })).flatMap(({ logprobs }) => logprobs);

  async function train(policy) {
    await policy.forwardBackward(await rowsOf(policy), given);
    await policy.optimStep({ learningRate: 0.01, weightDecay: 0.1 });
    await policy.publish();
    return scoresOf(policy);
  }

  /** A copy of a checkpoint, with no checksums, in whose files `change` has had its way with each [name, tensor]. */
  async function edited(checkpoint, files, change) {
    const dir = scratch();
    cpSync(checkpoint, dir, { recursive: true });
    rmSync(join(dir, "fingerprints.json"));
    for (const path of files.map((file) => join(dir, `${file}.safetensors`))) {
      await writeSafetensors(path, Object.fromEntries(change(Object.entries(await readSafetensors(path)))));
    }
    return dir;
  }

  /** As version 0.1.0 wrote Qwen3.5, whose language model it loaded alone. */
  const textOnly = (tensors) =>
    tensors.flatMap(([name, tensor]) =>
      name.includes("visual") ? [] : [[name.replace("language_model.", ""), tensor]],
    );

  describe.each([
    ["Qwen3.5", qwen, "<|image_pad|>", { shortest_edge: 64, longest_edge: 24 * 24 }],
    ["SmolVLM", smolvlm.model, "<image>", undefined],
  ])("LoRA on %s", (family, model, imageToken, size) => {
    const plugin = plugins[family];

    test("has the prompts, log-probs and gradients of transformers with PEFT, and none on the tower", async () => {
      const [policy, adapter, gradient] = [await plugin.borrow(), scratch(), join(scratch(), "gradient.safetensors")];
      const trained = await train(policy);
      await policy.export(adapter);
      const job = { model, adapter, chats, response: RESPONSE, gradient, size };
      const [expected, rows, [token]] = [
        await ask("score", job),
        await rowsOf(policy),
        await policy.encode(imageToken),
      ];
      const prompts = rows.map(({ prompt }) => prompt.map((id) => (id >= 2 ** 52 ? token : id)));
      expect(prompts).toEqual(expected.map(({ prompt }) => prompt));
      expectClose(
        trained,
        expected.flatMap(({ logprobs }) => logprobs),
        1e-4,
      );

      await policy.restart();
      const own = await gradientOf(policy, () => policy.forwardBackward(rows, given));
      const theirs = Object.entries(await readSafetensors(gradient)).map(([name, { data }]) => [name, data]);
      expectSameGradient(own, Object.fromEntries(theirs));
      for (const name of Object.keys(own))
        expect(name).toMatch(/^base_model\.model\.model\.(language|text)_model\.layers/);
    });

    test("samples together prompts that differ only in an image, each from its own", async () => {
      const policy = await plugin.borrow();
      await train(policy);
      const prompts = (await rowsOf(policy)).flatMap(({ prompt }) => [prompt, prompt]);
      const samples = await Promise.all(
        prompts.map((prompt, i) => policy.sample({ prompt, maxTokens: 3 + i, seed: 0 })),
      );
      const scores = await policy.logprobs(samples.map(({ tokens }, i) => ({ prompt: prompts[i], response: tokens })));
      for (const [i, { logprobs }] of samples.entries()) expectClose(logprobs, scores[i].logprobs, 1e-4);
      expect(Math.abs(samples[0].logprobs[0] - samples[2].logprobs[0])).toBeGreaterThan(0.01);
    });

    test("reads an image in a later turn, and the image token as text where the model has written it", async () => {
      const policy = await plugin.borrow();
      const [withImage] = await rowsOf(policy);
      const written = { prompt: [5], response: await policy.encode(`a${imageToken}bc`) };
      const turn = [...withImage.prompt.slice(1), ...withImage.response];
      const mask = turn.map((_, i) => Number(i >= withImage.prompt.length - 1));
      const later = { prompt: withImage.prompt.slice(0, 1), response: turn, mask };
      const together = await policy.logprobs([written, written, later, later]);
      const [[writtenAlone], [first]] = [await policy.logprobs([written]), await policy.logprobs([withImage])];
      expectClose(together[0].logprobs, writtenAlone.logprobs);
      expectClose(together[2].logprobs.slice(-RESPONSE.length), first.logprobs);
    });

    test("a merged export is a whole model, with the processor that it was trained with", async () => {
      const [policy, merged] = [await plugin.borrow(), scratch()];
      const trained = await train(policy);
      await policy.export(merged, { merged: true });
      expectClose(await theirScores({ model: merged }), trained, 1e-4);
    });

    test("resumes, also from what version 0.1.0 saved, but not with an adapter on the tower", async () => {
      const [policy, checkpoint] = [await plugin.borrow(), scratch()];
      await train(policy);
      await policy.save(checkpoint);
      const next = await train(policy);
      const onTower = (value) => (tensors) => {
        const name = `base_model.model.model.${model === qwen ? "visual" : "vision_model"}.fc.lora_B.weight`;
        return [...tensors, [name, { shape: [1], data: Float32Array.of(value) }]];
      };
      // Where it loaded a tower, it gave it an adapter, which no gradient reached.
      const old = await edited(checkpoint, ["adapter_model", "optimizer"], model === qwen ? textOnly : onTower(0));
      for (const dir of [checkpoint, old]) {
        await policy.load(dir);
        expectClose(await train(policy), next);
      }
      const refused = policy.load(await edited(checkpoint, ["adapter_model"], onTower(1)));
      await expect(refused).rejects.toThrow(/changes the vision tower.*keeps frozen/);
    });

    test("refuses an image that cannot be decoded, and goes on", async () => {
      const policy = await plugin.borrow();
      const cut = { ...wide, hash: "f".repeat(64), data: wide.data.slice(0, 200) };
      const refusal = { code: "AGL_INVALID_INPUT", message: expect.stringContaining("cannot take an image") };
      await expect(encode(policy, [cut])).rejects.toMatchObject(refusal);
      expect((await scoresOf(policy)).every(Number.isFinite)).toBe(true);
    });
  });

  test("SmolVLM sees transparent, grey and turned pictures as onnxPolicy does", async () => {
    await expectRecordedVision(await plugins.SmolVLM.borrow(), fixture("smolvlm"), 1e-4);
  });

  test("SmolVLM's checkpoint moves to onnxPolicy and back, at an `imageSize` below its tile's", async () => {
    const [torch, onnx] = [await plugins.smallTile.borrow(), await openOnnx({ ...smolvlm, imageSize: 16 })];
    for (const [source, target] of [
      [torch, onnx],
      [onnx, torch],
    ]) {
      const [trained, dir] = [await train(source), scratch()];
      await source.save(dir);
      await target.load(dir);
      expectClose(await scoresOf(target), trained, 2e-3);
    }
  });

  test("Qwen3.5's full weights train and resume, and its export loads again, for vLLM without images", async () => {
    const [model, checkpoint, merged] = [qwen, scratch(), scratch()];
    const standIn = startStandIn(model);
    onTestFinished(standIn.stop);
    const policy = await plugins.full.borrow();
    const before = await scoresOf(policy);
    const saved = await train(policy);
    expect(Math.abs(saved[0] - before[0])).toBeGreaterThan(0.1);
    await policy.save(checkpoint);
    const next = await train(policy);
    for (const dir of [checkpoint, await edited(checkpoint, ["model", "optimizer"], textOnly)]) {
      await policy.load(dir);
      expectClose(await train(policy), next);
    }

    await policy.export(merged, { merged: true });
    expectClose(await theirScores({ model: checkpoint }), saved, 1e-4);
    expectClose(await theirScores({ model: merged }), next, 1e-4);
    const towerOf = (dir) =>
      readSafetensors(join(dir, "model.safetensors"), (name) => name.startsWith("model.visual."));
    expect(await towerOf(merged)).toEqual(await towerOf(model));

    const vllm = { urls: [`${await standIn.url}/qwen`], apiKey: "secret-key", dir: scratch() };
    const again = await openTorch({ model: merged, lora: false, vllm });
    const [{ logprobs }] = await again.logprobs((await rowsOf(policy)).slice(-1));
    expectClose(logprobs, next.slice(-RESPONSE.length));
    await expect(encode(again, chats[0])).rejects.toThrow(/cannot send images to vLLM/);
  });

  test("refuses `imageSize` for a model that reads only text", async () => {
    await expect(openTorch({ model: tinyModel(), imageSize: 32 })).rejects.toThrow(
      /`imageSize` is set.*reads only text/,
    );
  });
});

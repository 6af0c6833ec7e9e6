import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { readSafetensors, writeSafetensors } from "@agl/gpu-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { given, open, tinyModel } from "./support.js";

test("the work is done in another thread, whose death fails what is pending and what follows", async () => {
  const posted = vi.spyOn(Worker.prototype, "postMessage");
  onTestFinished(() => posted.mockRestore());
  const policy = await open({ model: tinyModel() });
  posted.mockClear();
  const row = { prompt: Array(1000).fill(1), response: [2], dLogprobs: [1] };
  const learning = policy.forwardBackward([row], given);
  while (posted.mock.calls.length === 0) await Promise.resolve();
  posted.mock.contexts[0].emit("error", new Error("out of memory"));

  const death = { code: "AGL_UNAVAILABLE", message: expect.stringMatching(/out of memory.*checkpoint/) };
  await expect(learning).rejects.toMatchObject(death);
  await expect(policy.sample({ prompt: [1] })).rejects.toMatchObject(death);
});

test("a long row never has the logits of all its tokens in memory at once", async () => {
  const [vocabulary, tokens] = [65_536, 2000];
  const model = tinyModel("smollm2", { vocab_size: vocabulary });
  const [file, name] = [join(model, "model.safetensors"), "model.embed_tokens.weight"];
  const weights = await readSafetensors(file);
  const [, width] = weights[name].shape;
  const data = new Float32Array(vocabulary * width);
  data.set(weights[name].data);
  await writeSafetensors(file, { ...weights, [name]: { data, shape: [vocabulary, width] } });

  const policy = await open({ model });
  async function peakAfter(length) {
    const row = { prompt: [1], response: Array(length).fill(2), dLogprobs: Array(length).fill(1) };
    await policy.forwardBackward([row], given);
    return 1024 * process.resourceUsage().maxRSS;
  }
  const short = await peakAfter(tokens / 4);
  const addedLogitBytes = 4 * vocabulary * (tokens - tokens / 4);
  expect((await peakAfter(tokens)) - short).toBeLessThan(addedLogitBytes / 2);
});

import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { expectClose, fixture, open, readJson, scratch, tinyModel } from "./support.js";
import { chatOf, expectRecordedVision } from "./vision-support.js";

const smolvlm = { model: fixture("smolvlm/model"), from: fixture("smolvlm/adapter") };
const response = [1, 2, 3];
const score = async (policy, chat) =>
  (await policy.logprobs([{ prompt: await policy.encodeChat(chat), response }]))[0].logprobs;

test.each(["", "onnx"])("SmolVLM has the prompts, log-probs and gradients of transformers (%s)", async (kernels) => {
  vi.stubEnv("AGL_CPU_KERNELS", kernels);
  onTestFinished(() => vi.unstubAllEnvs());
  await expectRecordedVision(await open(smolvlm), fixture("smolvlm"), 5e-5);
});

test("prompts that differ only in the image share nothing after it, together or one after the other", async () => {
  const options = { ...smolvlm, imageSize: 32 };
  const chats = [await chatOf("wide.png", "Well?"), await chatOf("clear.png", "Well?")];
  const sample = async (policy, chat) =>
    (await policy.sample({ prompt: await policy.encodeChat(chat), maxTokens: 4, seed: 0 })).logprobs;
  const alone = [await sample(await open(options), chats[0]), await sample(await open(options), chats[1])];
  expect(() => expectClose(alone[0], alone[1], 0.01)).toThrow();

  const policy = await open(options);
  const [first, second] = await Promise.all(chats.map((chat) => policy.encodeChat(chat)));
  expect(first).toHaveLength(second.length);
  for (let round = 0; round < 2; round++) {
    const together = await Promise.all(chats.map((chat) => sample(policy, chat)));
    expectClose(together.flat(), alone.flat());
  }
});

test("an image is read in a later turn of a row, beside a schema, and in a tool's result", async () => {
  const policy = await open({ ...smolvlm, imageSize: 16 });
  const [shown] = (await chatOf("See ", "wide.png")).messages;
  const call = { id: "1", type: "function", function: { name: "look", arguments: "{}" } };
  const asked = { role: "user", content: "Look at <image>." };
  const chat = {
    messages: [asked, { role: "assistant", content: "", tool_calls: [call] }, { ...shown, role: "tool" }],
    tools: [{ type: "function", function: { name: "look" } }],
    responseSchema: { type: "string" },
  };
  const tokens = await policy.encodeChat(chat);
  expect(tokens.filter((token) => token >= 2 ** 52)).toHaveLength(4);

  const [prompt, rest] = [tokens.slice(0, 5), [...tokens.slice(5), ...response]];
  const mask = rest.map((_, i) => Number(i >= rest.length - response.length));
  const [{ logprobs }] = await policy.logprobs([{ prompt, response: rest, mask }]);
  expectClose(logprobs.slice(-response.length), await score(policy, chat));
  await expect(policy.logprobs([{ prompt, response: rest }])).rejects.toThrow(/image in its response.*mask of 0/);
});

test("a checkpoint and both kinds of export cut images as training did", async () => {
  const [policy, whole, adapter] = [await open({ ...smolvlm, imageSize: 16 }), scratch(), scratch()];
  await policy.export(whole, { merged: true });
  const chat = await chatOf("wide.png", "Well?");
  expectClose(await score(await open({ model: whole }), chat), await score(policy, chat));
  await policy.export(adapter);
  const excluded = new RegExp(readJson(adapter, "adapter_config.json").exclude_modules);
  expect("model.vision_model.encoder.layers.0.self_attn.q_proj").toMatch(excluded);
  expect("model.text_model.layers.0.self_attn.q_proj").not.toMatch(excluded);

  const checkpoint = scratch();
  await policy.save(checkpoint);
  for (const from of [adapter, checkpoint]) {
    expectClose(await score(await open({ ...smolvlm, from }), chat), await score(policy, chat));
  }
});

test("what cannot be seen is refused by its cause", async () => {
  const chat = await chatOf("wide.png");
  const model = tinyModel();
  await expect((await open({ model })).encodeChat(chat)).rejects.toThrow(`${model} reads only text`);
  await expect(open({ model, imageSize: 32 })).rejects.toThrow(/`imageSize` is set.*reads only text/);
  await expect(open({ ...smolvlm, imageSize: 24 })).rejects.toThrow(/Set `imageSize` to 8, 16, 32 or more/);

  const [policy, other] = [await open(smolvlm), await open(smolvlm)];
  const [image] = chat.messages[0].images;
  const showing = (changes) => ({ messages: [{ role: "user", content: "", images: [{ ...image, ...changes }] }] });
  const data = readFileSync(fixture("smolvlm/pictures/wide.png")).fill(0, 100, 300).toString("base64");
  await expect(policy.encodeChat(showing({ data }))).rejects.toThrow(/cannot be decoded.*whole file/);
  await expect(policy.encodeChat(showing({ data: undefined }))).rejects.toThrow(/has no `data`/);
  const prompt = await policy.encodeChat(chat);
  const cut = prompt.slice(prompt.findIndex((token) => token >= 2 ** 52) + 1);
  await expect(policy.sample({ prompt: cut })).rejects.toThrow(/only a part of an image/);
  await expect(other.sample({ prompt })).rejects.toThrow(/has not encoded lately.*Encode its chat again/);
});

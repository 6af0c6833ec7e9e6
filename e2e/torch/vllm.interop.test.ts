import { readdirSync } from "node:fs";
import { policyContract } from "@agl/testing";
import { sum } from "@agl/utils";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { constraintTests } from "../../packages/policy-onnx/test/constraints.js";
import { expectClose, given, scratch, tinyModel } from "../../packages/policy-onnx/test/support.js";
import { freePort } from "../support/servers.js";
import { openTorch, python, reused, rows, startStandIn } from "./support.js";

const model = tinyModel();

test.skipIf(!python)("SmolLM2 answers through the stand-in, which serves each update", async () => {
  const name = "HuggingFaceTB/SmolLM2-135M-Instruct";
  const standIn = startStandIn(name);
  onTestFinished(standIn.stop);
  const policy = await openTorch({ model: name, vllm: { urls: [`${await standIn.url}/real`], apiKey: "secret-key" } });

  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: "What is the capital of France?" },
  ];
  const prompt = await policy.encodeChat({ messages });
  const ask = () => policy.sample({ prompt, temperature: 0, maxTokens: 8 });
  const before = await ask();
  expect(before.text).toContain("Paris");
  await policy.forwardBackward([{ prompt, response: before.tokens, dLogprobs: before.tokens.map(() => -1) }], given);
  await policy.optimStep();
  await policy.publish();
  const after = await ask();
  expect(sum(after.logprobs)).toBeGreaterThan(sum(before.logprobs) + 0.01);
  expectClose(after.logprobs, (await policy.logprobs([{ prompt, response: after.tokens }]))[0].logprobs, 1e-3);
});

describe.skipIf(!python)("torchPolicy with vLLM's stand-in", async () => {
  if (!python) return test("needs Python", () => {});
  const standIn = startStandIn(model);
  afterAll(standIn.stop);
  const url = await standIn.url;
  const vllm = (...servers) => ({
    urls: servers.map((name) => `${url}/${name}/v1`),
    apiKey: "secret-key",
    dir: scratch(),
  });

  async function update(policy) {
    await policy.forwardBackward(rows, given);
    await policy.optimStep();
    await policy.publish();
  }

  const plugin = reused({ model, vllm: vllm("one", "two") });
  policyContract("vLLM", plugin);
  constraintTests(plugin.borrow);

  test("takes the server's context, and cuts a reply at a stop string past vLLM's limit of four", async () => {
    const policy = await plugin.borrow();
    expect(policy.info.contextLength).toBe(512);
    const request = { prompt: [5], maxTokens: 24, seed: 1 };
    const [stopString] = (await policy.sample(request)).text.match(/[a-z]/i);
    const { text, finish, pieces } = await policy.sample({ ...request, stop: ["#1", "#2", "#3", "#4", stopString] });
    expect([finish, pieces.join("")]).toEqual(["stop", text + stopString]);
  });

  test("a request that vLLM refuses fails as bad input, and the next one is served", async () => {
    const policy = await plugin.borrow();
    const refusal = { code: "AGL_INVALID_INPUT", message: expect.stringContaining("temperature must be") };
    await expect(policy.sample({ prompt: [5], temperature: 3 })).rejects.toMatchObject(refusal);
    expect((await policy.sample({ prompt: [5], maxTokens: 1 })).tokens).toHaveLength(1);
  });

  test("publishes full weights, refuses a server that keeps the old ones, and leaves no files", async () => {
    const options = vllm("full", "stale");
    const policy = await openTorch({ model, lora: false, vllm: options });
    await expect(update(policy)).rejects.toThrow(/\/stale accepted new weights, and still answers with the old ones/);
    await expect(policy.sample({ prompt: [5] })).rejects.toMatchObject({ code: "AGL_UNAVAILABLE" });
    expect(readdirSync(options.dir)).toHaveLength(1);

    const { prompt, response } = rows[0];
    const headers = { authorization: `Bearer ${options.apiKey}` };
    const body = JSON.stringify({ model: "base", prompt: [...prompt, ...response], max_tokens: 1, prompt_logprobs: 0 });
    const { choices } = await (await fetch(`${url}/full/v1/completions`, { method: "POST", headers, body })).json();
    const served = response.map((token, i) => choices[0].prompt_logprobs[prompt.length + i][token].logprob);
    expectClose(served, (await policy.logprobs([rows[0]]))[0].logprobs);
    await policy.close();
    expect(readdirSync(options.dir)).toEqual([]);
  });

  test("does not open with a server that gives no token ids, the wrong log-probs or another model", async () => {
    const refused = (options, message) => expect(openTorch({ model, ...options })).rejects.toThrow(message);
    await Promise.all([
      refused({ vllm: vllm("no-ids") }, /gives no token ids/),
      refused({ vllm: vllm("raw") }, /--logprobs-mode processed_logprobs/),
      refused(
        { vllm: vllm("other"), model: tinyModel("smollm2", { rms_norm_eps: 0.5 }) },
        /does not serve the learner's weights/,
      ),
      refused({ vllm: { ...vllm("one"), apiKey: "wrong" } }, /401.*Set `vllm.apiKey`/),
      refused({ vllm: vllm("one"), contextLength: 1000 }, /vLLM server at .* reads at most 512/),
      refused({ vllm: { urls: [`http://127.0.0.1:${await freePort()}`] } }, /cannot be reached.*vllm serve/),
    ]);
  });
});

import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { onnxPolicy } from "../src/index.js";
import { editJson, expectClose, fixture, given, log, open, readJson, scratch, tinyModel } from "./support.js";

const model = tinyModel("llama3");
const from = fixture("llama3", "adapter");
const row = { prompt: [5, 6, 7], response: [8, 9], dLogprobs: [-1, -1] };
const score = async (policy) => (await policy.logprobs([row]))[0].logprobs;
const failure = (code, message) => ({ code, message: expect.stringMatching(message) });

async function trained() {
  const policy = await open({ model, from });
  await policy.forwardBackward([row], given);
  await policy.optimStep({ learningRate: 0.01 });
  return policy;
}

test("a checkpoint, an exported adapter and a merged model each reproduce the trained policy", async () => {
  const policy = await trained();
  const [checkpoint, adapter, merged] = [scratch(), scratch(), scratch()];
  await Promise.all([policy.save(checkpoint), policy.export(adapter), policy.export(merged, { merged: true })]);
  for (const options of [{ model, from: checkpoint }, { model, from: adapter }, { model: merged }]) {
    expectClose(await score(await open(options)), await score(policy));
  }
  expect(readJson(checkpoint, "policy.json")).toEqual({ formatVersion: 1, version: 0, optimizerSteps: 1 });
  expect(readJson(adapter, "adapter_config.json")).toMatchObject({
    base_model_name_or_path: model,
    r: 2,
    lora_alpha: 5,
    target_modules: ["q_proj", "v_proj", "up_proj"],
  });
});

test("refuses a checkpoint of a later format, with other settings, or cut short", async () => {
  const [policy, other, dir] = [await trained(), await open({ model }), scratch()];
  await policy.save(dir);
  await expect(other.load(dir)).rejects.toMatchObject(failure("AGL_INVALID_OPTION", /"rank":2.*Set `lora` to match/));
  truncateSync(join(dir, "optimizer.safetensors"), 5000);
  await expect(policy.load(dir)).rejects.toMatchObject(failure("AGL_INVALID_INPUT", /cut short/));
  editJson(join(dir, "policy.json"), { formatVersion: 2 });
  await expect(policy.load(dir)).rejects.toMatchObject(failure("AGL_UNSUPPORTED", /format 2/));
});

test("`from` refuses an adapter that is not plain LoRA, or is another model's", async () => {
  const dir = scratch();
  cpSync(from, dir, { recursive: true });
  await expect(open({ model: tinyModel("qwen3"), from: dir })).rejects.toThrow(/should be.*trained on/);
  editJson(join(dir, "adapter_config.json"), { use_dora: true });
  await expect(open({ model, from: dir })).rejects.toThrow(/use_dora = true/);
});

test("reads a config.json that Notepad saved, from a folder relative to the root", async () => {
  const root = tinyModel();
  const config = join(root, "config.json");
  writeFileSync(config, `\ufeff${readFileSync(config, "utf8").replaceAll("\n", "\r\n")}`);
  expect((await open({ model: "." }, { root })).info.contextLength).toBe(2048);
});

test.each([
  [{ model: "./no/such/folder" }, "AGL_NOT_FOUND", /does not exist. Set `model`/],
  [{ model: tinyModel("llama3", { hidden_size: 64 }) }, "AGL_INVALID_INPUT", /belong to one model/],
  [{ contextLength: 4096 }, "AGL_INVALID_OPTION", /at most 2048/],
  [{ microBatchTokens: 1e12 }, "AGL_OUT_OF_MEMORY", /trains \d+ tokens. Lower it/],
  // The workspace does not install ONNX Runtime's CUDA libraries.
  [{ device: "cuda" }, "AGL_UNAVAILABLE", /cuda device cannot be used here.*device: "cpu"/],
])("does not open with bad options (%#)", async (options, code, message) => {
  await expect(open({ model, ...options })).rejects.toMatchObject(failure(code, message));
});

test("names a misspelt option at once", () => {
  expect(() => onnxPolicy({ model, lora: { rnak: 4 } })).toThrow(/rnak/);
});

test("says which device `auto` chose", async () => {
  const lines = [];
  await open({ model, device: "auto" }, { log: { ...log, info: (line) => lines.push(line) } });
  expect(lines).toContainEqual(expect.stringMatching(/runs on the cpu device.* [\d.]+ GB/));
});

test("a process that closes a busy policy, or exits with one, keeps its own exit code", () => {
  const program = `
    const { onnxPolicy } = await import(${JSON.stringify(new URL("../dist/index.js", import.meta.url))});
    async function busy() {
      const policy = await onnxPolicy({ model: process.argv[1] }).open({ seed: 0, log: { debug() {}, info() {} } });
      for (let i = 0; i < 50; i++) policy.logprobs([{ prompt: Array(2000).fill(1), response: [1] }]).catch(() => {});
      await policy.sample({ prompt: [1], maxTokens: 1 });
      return policy;
    }
    await (await busy()).close();
    await busy();
    process.exit(7);`;
  expect(spawnSync(process.execPath, ["--input-type=module", "--eval", program, model]).status).toBe(7);
});

test("cancelling one request spares the others, and closing ends them all", async () => {
  const policy = await open({ model });
  const stop = new AbortController();
  const long = (signal) => policy.sample({ prompt: [1], temperature: 0, signal }).catch(({ code }) => code);
  const [cancelled, closed] = [long(stop.signal), long()];
  await policy.sample({ prompt: [1], maxTokens: 1 });
  stop.abort();
  expect(await cancelled).toBe("AGL_CANCELLED");
  expect((await policy.sample({ prompt: [1], temperature: 0, maxTokens: 3 })).tokens).toHaveLength(3);
  await policy.close();
  expect(await closed).toBe("AGL_CANCELLED");
});

test("turns ONNX Runtime's telemetry off in the process's own environment, which a worker cannot change", async () => {
  vi.stubEnv("CI", "true"); // Also turns it off, so that a failure here sends nothing.
  vi.stubEnv("ORT_DISABLE_TELEMETRY", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  await open({ model: tinyModel() });
  expect(process.env.ORT_DISABLE_TELEMETRY).toBe("1");
});

test("an error of the loss reaches the caller as it was, and leaves no gradient", async () => {
  const [policy, error] = [await open({ model, from }), new SyntaxError("mine")];
  const failing = () => {
    throw error;
  };
  await expect(policy.forwardBackward([row], failing)).rejects.toBe(error);
  expect(await policy.optimStep()).toMatchObject({ gradNorm: 0 });
});

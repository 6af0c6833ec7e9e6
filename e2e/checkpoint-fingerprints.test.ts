import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { editJson, given, open, scratch, tinyModel } from "../packages/policy-onnx/test/support.js";
import { agl, aglJson } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";

const model = tinyModel();
const row = { prompt: [5, 6, 7], response: [8, 9], dLogprobs: [-1, -1] };
const score = async (policy) => [...(await policy.logprobs([row]))[0].logprobs];
const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

async function trained() {
  const [policy, checkpoint, adapter] = [await open({ model }), scratch(), scratch()];
  await policy.forwardBackward([row], given);
  await policy.optimStep({ learningRate: 0.01 });
  await Promise.all([policy.save(checkpoint), policy.export(adapter)]);
  return { policy, checkpoint, adapter };
}

function weightsIn(dir) {
  const path = join(dir, "model.safetensors");
  const bytes = readFileSync(path);
  const start = 8 + bytes.readUInt32LE();
  const { __metadata__: _, ...header } = JSON.parse(bytes.subarray(8, start).toString());
  const bytesOf = (name) => bytes.subarray(start).subarray(...header[name].data_offsets);
  return { path, bytes, header, bytesOf };
}

/** Makes another model of the same shape, in which one matrix differs in the last bit of its bfloat16 numbers. */
function fineTune(dir) {
  const { path, bytes, bytesOf } = weightsIn(dir);
  const matrix = bytesOf("model.layers.1.self_attn.v_proj.weight");
  for (let i = 0; i < matrix.length; i += 2) matrix[i] ^= 1;
  writeFileSync(path, bytes);
  return dir;
}

test("a checkpoint and an exported adapter refuse another model of the same shape, and name both", async () => {
  const [{ checkpoint, adapter }, other] = [await trained(), fineTune(tinyModel())];
  const refusal = failure("AGL_INVALID_OPTION", `was trained on ${model}, and ${other} has other weights`);
  await expect((await open({ model: other })).load(checkpoint)).rejects.toMatchObject(refusal);
  for (const from of [checkpoint, adapter]) await expect(open({ model: other, from })).rejects.toMatchObject(refusal);
});

test("the same weights are accepted in another folder, and in shards", async () => {
  const [{ policy, checkpoint }, moved] = [await trained(), tinyModel()];
  const { path, header, bytesOf } = weightsIn(moved);
  rmSync(path);
  const names = Object.keys(header).reverse();
  for (const name of names) {
    const json = JSON.stringify({ [name]: { ...header[name], data_offsets: [0, bytesOf(name).length] } }).padEnd(256);
    const length = Buffer.from(BigUint64Array.of(256n).buffer);
    writeFileSync(join(moved, name), Buffer.concat([length, Buffer.from(json), bytesOf(name)]));
  }
  const weight_map = Object.fromEntries(names.map((name) => [name, name]));
  writeFileSync(join(moved, "model.safetensors.index.json"), JSON.stringify({ weight_map }));
  expect(await score(await open({ model: moved, from: checkpoint }))).toEqual(await score(policy));
});

test("any changed bit of the adapter or the optimizer is refused, and the policy stays as it was", async () => {
  const [{ checkpoint }, policy] = [await trained(), await open({ model })];
  const before = await score(policy);
  const files = fc.constantFrom("adapter_model.safetensors", "optimizer.safetensors");
  const property = fc.asyncProperty(files, fc.nat(), fc.nat(7), async (file, place, bit) => {
    const path = join(checkpoint, file);
    const sound = readFileSync(path);
    const at = place % sound.length;
    writeFileSync(path, sound.with(at, sound[at] ^ (1 << bit)));
    await expect(policy.load(checkpoint)).rejects.toMatchObject(failure("AGL_INVALID_INPUT", `${path} is damaged`));
    writeFileSync(path, sound);
  });
  await fc.assert(property, { seed: 1, numRuns: 30, endOnFailure: true });
  expect(await score(policy)).toEqual(before);
});

test("`from` needs no optimizer, a checkpoint without fingerprints loads, and newer ones are refused", async () => {
  const { policy, checkpoint } = await trained();
  const [copy, record] = [scratch(), join(checkpoint, "fingerprints.json")];
  cpSync(checkpoint, copy, { recursive: true });
  writeFileSync(join(copy, "optimizer.safetensors"), "");
  const other = await open({ model, from: copy });
  editJson(record, { formatVersion: 2, base: null });
  await expect(other.load(checkpoint)).rejects.toMatchObject(failure("AGL_UNSUPPORTED", "Upgrade AGL"));
  rmSync(record);
  await other.load(checkpoint);
  expect(await score(other)).toEqual(await score(policy));
});

test("no command opens a run whose adapter is two-thirds zeros, or whose model has been replaced", async () => {
  const dir = tinyProject();
  await aglJson(dir, ["train", "--out", "run", "--set", "algorithm.steps=1"]);
  const checkpoint = "run/checkpoints/step-000001";
  const exporting = ["export", "--run", checkpoint, "--out", "out"];
  const refused = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

  const path = join(dir, checkpoint, "adapter_model.safetensors");
  const sound = readFileSync(path);
  writeFileSync(path, Buffer.from(sound).fill(0, Math.floor(sound.length / 3)));
  expect(await agl(dir, exporting)).toMatchObject(refused("adapter_model.safetensors is damaged"));
  writeFileSync(path, sound);

  fineTune(join(dir, "model"));
  for (const args of [
    ["train", "--out", "run", "--resume", "--set", "algorithm.steps=2"],
    ["eval", "--run", "run"],
    ["serve", "--run", checkpoint, "--port", "0"],
    exporting,
  ]) {
    expect(await agl(dir, args), args[0]).toMatchObject(refused("was trained on ./model"));
  }
  expect(existsSync(join(dir, "out"))).toBe(false);
});

import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSafetensors } from "@agl/gpu-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { onnxPolicy } from "../src/index.js";

export const FAMILIES = ["smollm2", "llama3", "qwen2", "qwen3", "smollm3", "gemma3", "lfm2"];
export const fixture = (...path) => join(import.meta.dirname, "fixtures", ...path);
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
export const editJson = (path, changes) => writeFileSync(path, JSON.stringify({ ...readJson(path), ...changes }));

const folders = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true });
});

export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "agl-onnx-")));
  return folders.at(-1);
}

/** A folder with one family's tiny model and a tokenizer. */
export function tinyModel(family = "smollm2", config = {}) {
  const dir = scratch();
  for (const source of [fixture(family, "model"), fixture("tokenizer")]) cpSync(source, dir, { recursive: true });
  editJson(join(dir, "config.json"), config);
  return dir;
}

export const log = { debug() {}, info() {}, warn() {}, error() {} };

/** A policy that computes in 32 bits on any processor, and closes when the test ends. */
export async function open(options, context = {}) {
  const policy = await onnxPolicy({ device: process.env.AGL_TEST_DEVICE, arithmetic: "float32", ...options }).open({
    seed: 0,
    log,
    ...context,
  });
  onTestFinished(() => policy.close());
  return policy;
}

/** The loss whose derivatives each row carries. */
export const given = (_, { dLogprobs, dEntropy }) => ({ value: 0, dLogprobs, dEntropy });

/**
 * The gradient that `work` adds, by weight. After one update from a fresh optimizer, Adam's mean is a tenth of it.
 * The policy is left as it was.
 */
export async function gradientOf(policy, work) {
  const [before, after] = [scratch(), scratch()];
  await policy.save(before);
  await work();
  await policy.optimStep();
  await policy.save(after);
  await policy.load(before);
  const moments = await readSafetensors(join(after, "optimizer.safetensors"), (name) => name.endsWith(".exp_avg"));
  return Object.fromEntries(
    Object.entries(moments).map(([name, { data }]) => [name.replace(".exp_avg", ""), data.map((mean) => 10 * mean)]),
  );
}

export function expectClose(actual, expected, tolerance = 5e-5, what = "") {
  expect(actual.length, what).toBe(expected.length);
  const gap = Array.from(actual).reduce((max, value, i) => Math.max(max, Math.abs(value - expected[i])), 0);
  expect(gap, what).toBeLessThanOrEqual(tolerance);
}

/** Each tensor may be off by a share of its own largest entry. */
export function expectSameGradient(actual, expected, share = 2e-4) {
  expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
  for (const [name, values] of Object.entries(expected)) {
    const largest = values.reduce((max, value) => Math.max(max, Math.abs(value)), 0);
    expectClose(actual[name], values, share * largest + 1e-6, name);
  }
}

/** Compares a policy with what record.py wrote in `dir`. */
export async function expectRecorded(policy, dir, tolerance = 5e-5) {
  const { rows, nextLogprobs } = readJson(dir, "expected.json");
  const next = await policy.logprobs(nextLogprobs.map((_, token) => ({ prompt: rows[0].prompt, response: [token] })));
  expectClose(
    next.map(({ logprobs }) => logprobs[0]),
    nextLogprobs,
    tolerance,
  );

  const loss = (scores, row) => {
    expectClose(scores.logprobs, row.logprobs, tolerance);
    expectClose(scores.entropy, row.entropy, tolerance);
    return given(scores, row);
  };
  const gradient = await gradientOf(policy, () => policy.forwardBackward(rows, loss, { entropy: true }));
  const recorded = Object.entries(await readSafetensors(join(dir, "gradients.safetensors")));
  expectSameGradient(gradient, Object.fromEntries(recorded.map(([name, { data }]) => [name, data])), 4 * tolerance);

  const { prompt } = rows[0];
  const { tokens, logprobs } = await policy.sample({ prompt, maxTokens: 8, seed: 0 });
  expectClose(logprobs, (await policy.logprobs([{ prompt, response: tokens }]))[0].logprobs, tolerance);
}

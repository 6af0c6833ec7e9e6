import { rmSync } from "node:fs";
import { join } from "node:path";
import { readSafetensors, writeSafetensors } from "@agl/gpu-core";
import { sum } from "@agl/utils";
import { expect, test, vi } from "vitest";
import { constrainedRows, constraintTests } from "./constraints.js";
import { expectClose, expectSameGradient, given, gradientOf, open, scratch, tinyModel } from "./support.js";

const model = tinyModel();
const learn = (policy, rows) => gradientOf(policy, () => policy.forwardBackward(rows, given, { entropy: true }));

constraintTests(() => open({ model }));

test("with `constrain: false`, a schema is not enforced", async () => {
  const policy = await open({ model, constrain: false });
  const request = { prompt: [5], maxTokens: 6, seed: 1 };
  const chat = { messages: [], responseSchema: { type: "null" } };
  expect(await policy.sample({ ...request, chat })).toEqual(await policy.sample(request));
});

test("the gradient under a mask matches finite differences", async () => {
  const policy = await open({ model });
  const rows = await constrainedRows(policy);
  const gradient = await learn(policy, rows);
  const dir = scratch();
  await policy.save(dir);
  rmSync(join(dir, "fingerprints.json"));
  const file = join(dir, "adapter_model.safetensors");
  const weights = Object.entries(await readSafetensors(file));
  const norm = Math.hypot(...Object.values(gradient).map((values) => Math.hypot(...values)));

  /** The loss, a distance `step` along the gradient. */
  async function lossAt(step) {
    const moved = ([name, { data, shape }]) => [
      name,
      { shape, data: data.map((w, i) => w + (step * gradient[name][i]) / norm) },
    ];
    await writeSafetensors(file, Object.fromEntries(weights.map(moved)));
    await policy.load(dir);
    const dot = (a, b) => sum(b.map((value, i) => value * a[i]));
    const loss = (scores, row) => ({
      ...given(scores, row),
      value: dot(scores.logprobs, row.dLogprobs) + dot(scores.entropy, row.dEntropy),
    });
    return (await policy.forwardBackward(rows, loss, { entropy: true })).loss;
  }
  expect(((await lossAt(1e-3)) - (await lossAt(-1e-3))) / 2e-3 / norm).toBeCloseTo(1, 2);
});

test("ONNX Runtime samples and learns the same under a mask", async () => {
  const policy = await open({ model });
  vi.stubEnv("AGL_CPU_KERNELS", "onnx");
  const other = await open({ model }).finally(vi.unstubAllEnvs);
  const [rows, others] = [await constrainedRows(policy), await constrainedRows(other)];
  expect(others.map(({ allowed }) => allowed)).toEqual(rows.map(({ allowed }) => allowed));
  for (const [i, row] of rows.entries()) expectClose(others[i].logprobs, row.logprobs);
  expectSameGradient(await learn(other, rows), await learn(policy, rows));
});

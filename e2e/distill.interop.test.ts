// Distillation as a user runs it: a tiny transformer is trained, and then teaches a fresh copy of itself.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mean } from "@agl/utils";
import { expect, test } from "vitest";
import { agl, readMetrics } from "./support/agl.js";
import { tinyProject } from "./support/tiny-run.js";

test("a student moves toward a teacher that an earlier run trained, and a foreign tokenizer is refused", async () => {
  const dir = tinyProject();
  const taught = await agl(dir, ["train", "--out", "teacher", "--set", "val=[]"]);
  expect(taught.code, taught.output).toBe(0);
  const student = (teacher) => `
    import { distill } from "@agl/algo-grpo";
    import { onnxPolicy } from "@agl/policy-onnx";
    import { bigramPolicy } from "@agl/testing";
    import config from "./agl.config.ts";
    export default {
      ...config,
      val: undefined,
      agent: (...given) => config.agent(...given).then(() => null),
      algorithm: distill({ teacher: ${teacher}, steps: 6, learningRate: 0.01 }),
    };`;
  writeFileSync(join(dir, "student.ts"), student('onnxPolicy({ model: "./model" })'));
  const run = await agl(dir, ["train", "student.ts", "--out", "student", "--set", "algorithm.teacher.from=teacher"]);
  expect(run.code, run.output).toBe(0);
  const kl = readMetrics(join(dir, "student")).map((line) => line["distill/kl"]);
  expect(mean(kl.slice(-3))).toBeLessThan(kl[0] / 2);

  writeFileSync(join(dir, "foreign.ts"), student("bigramPolicy()"));
  const refused = await agl(dir, ["train", "foreign.ts", "--out", "foreign"]);
  expect([refused.code, refused.output]).toEqual([2, expect.stringContaining("have different tokenizers")]);
});

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Policy, PolicyPlugin } from "@agl/types";
import { loadVitest } from "../vitest.js";
import { checkpointCases } from "./checkpoints.js";
import { learningCases } from "./learning.js";
import { samplingCases } from "./sampling.js";
import type { Suite } from "./suite.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };

/**
 * Declares, in a vitest file, the tests that every `Policy` must pass. Each opens its own policy, so give it a small
 * model: random weights will do. Log-probs that should be equal may differ by `tolerance`.
 */
export function policyContract(name: string, plugin: PolicyPlugin, { tolerance = 1e-4 } = {}): void {
  const { describe, expect, test } = loadVitest();
  const it: Suite["it"] = (title, body) =>
    test(title, async () => {
      const dir = await mkdtemp(join(tmpdir(), "agl-policy-"));
      const opened: Policy[] = [];
      const open = async () => {
        const policy = await plugin.open({ seed: 0, log });
        opened.push(policy);
        return policy;
      };
      try {
        await body(await open(), { open, dir });
      } finally {
        await Promise.all(opened.map((policy) => policy.close()));
        await rm(dir, { recursive: true });
      }
    });
  const expectClose: Suite["expectClose"] = (actual, expected) => {
    expect(actual).toHaveLength(expected.length);
    expect(Math.max(0, ...actual.map((value, i) => Math.abs(value - (expected[i] as number))))).toBeLessThan(tolerance);
  };
  const topics = { sampling: samplingCases, learning: learningCases, checkpoints: checkpointCases };
  describe(`${name} policy`, () => {
    for (const [topic, cases] of Object.entries(topics)) describe(topic, () => cases({ it, expect, expectClose }));
  });
}

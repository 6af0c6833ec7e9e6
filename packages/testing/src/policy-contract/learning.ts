import type { Loss } from "@agl/types";
import { sum } from "@agl/utils";
import { gradNormOf, learn, likelihood, logprobsOf, rowOf, type Suite } from "./suite.js";

export function learningCases({ it, expect, expectClose }: Suite): void {
  it("makes a row likelier, and keeps the published and initial weights apart", async (policy) => {
    const row = await rowOf(policy);
    const initial = await logprobsOf(policy, [row]);
    await learn(policy, row);
    await policy.publish();
    const published = await logprobsOf(policy, [row]);
    await learn(policy, row);
    expect(sum(published)).toBeGreaterThan(sum(initial));
    expect(sum(await logprobsOf(policy, [row]))).toBeGreaterThan(sum(published));
    expectClose(await logprobsOf(policy, [row], "published"), published);
    expectClose(await logprobsOf(policy, [row], "initial"), initial);
  });

  it("sums losses, metrics and gradients over rows and over calls", async (policy) => {
    const [a, b] = [await rowOf(policy), await rowOf(policy, "The sky was", " grey.")];
    const { loss, metrics } = await policy.forwardBackward([a, b, a], likelihood);
    expectClose([loss / -sum(await logprobsOf(policy, [a, b, a]))], [1]);
    expect(metrics).toEqual({ rows: 3 });
    const together = await gradNormOf(policy);
    for (const row of [a, a, b]) await policy.forwardBackward([row], likelihood);
    expectClose([(await gradNormOf(policy)) / together], [1]);
    expect(await gradNormOf(policy)).toBe(0);
  });

  it("hands the loss the caller's own row", async (policy) => {
    const rows = [{ ...(await rowOf(policy)), weight: () => 2 }];
    const { loss } = await policy.forwardBackward(rows, (scores, row) => ({
      ...likelihood(scores, row),
      value: row.weight(),
    }));
    expect(loss).toBe(2);
  });

  it("gives masked tokens no score and no gradient", async (policy) => {
    const row = await rowOf(policy);
    const masked = { ...row, mask: row.response.map((_, i) => Number(i > 0)) };
    const shifted = { prompt: [...row.prompt, ...row.response.slice(0, 1)], response: row.response.slice(1) };
    expectClose(await logprobsOf(policy, [masked]), [0, ...(await logprobsOf(policy, [shifted]))]);
    await policy.forwardBackward([shifted], likelihood);
    const expected = await gradNormOf(policy);
    await policy.forwardBackward([masked, { ...row, mask: row.response.map(() => 0) }], likelihood);
    expectClose([(await gradNormOf(policy)) / expected], [1]);
  });

  it("lowers the entropy when that is the loss", async (policy) => {
    const row = await rowOf(policy);
    await learn(policy, row);
    const certainty: Loss = ({ logprobs, entropy = new Float32Array() }) => ({
      value: sum([...entropy]),
      dLogprobs: logprobs.map(() => 0),
      // Large, so that it outweighs the momentum of the first update.
      dEntropy: entropy.map(() => 1000),
    });
    const measure = async () => (await policy.forwardBackward([row], certainty, { entropy: true })).loss;
    const before = await measure();
    expect((await policy.optimStep()).gradNorm).toBeGreaterThan(0);
    expect(await measure()).toBeLessThan(before);
  });

  it("skips an update whose gradient is not finite, and goes on", async (policy) => {
    const row = await rowOf(policy);
    const before = await logprobsOf(policy, [row]);
    await policy.forwardBackward([row], ({ logprobs }) => ({ value: 0, dLogprobs: logprobs.map(() => Number.NaN) }));
    expect(await policy.optimStep()).toMatchObject({ applied: false });
    expectClose(await logprobsOf(policy, [row]), before);
    await policy.forwardBackward([row], likelihood);
    expect(await policy.optimStep()).toMatchObject({ applied: true });
  });

  it("keeps nothing of a call that fails", async (policy) => {
    const [good, bad] = [await rowOf(policy), await rowOf(policy, "The sky was", " grey.")];
    const failing = (fail: Loss) =>
      policy.forwardBackward([good, bad], (scores, row) => (row === bad ? fail : likelihood)(scores, row));
    await expect(failing(() => JSON.parse("{"))).rejects.toThrow(SyntaxError);
    await expect(failing(() => ({ value: 0, dLogprobs: [] }))).rejects.toMatchObject({ code: "AGL_INVALID_INPUT" });
    const cancelled = policy.forwardBackward([good], likelihood, { signal: AbortSignal.abort() });
    await expect(cancelled).rejects.toMatchObject({ code: "AGL_CANCELLED" });
    expect(await gradNormOf(policy)).toBe(0);
  });

  it("accepts no rows, and a row with no response", async (policy) => {
    expect(await policy.forwardBackward([], likelihood)).toEqual({ loss: 0, metrics: {} });
    const empty = await rowOf(policy, "The sky is", "");
    expect(await logprobsOf(policy, [empty])).toEqual([]);
    await policy.forwardBackward([empty], likelihood);
    expect(await gradNormOf(policy)).toBe(0);
  });
}

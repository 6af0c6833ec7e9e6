import { learn, logprobsOf, rowOf, type Suite } from "./suite.js";

export function checkpointCases({ it, expect, expectClose }: Suite): void {
  it("serves a loaded checkpoint, and goes on learning as the saved policy does", async (saved, { open, dir }) => {
    const [first, second] = [await rowOf(saved), await rowOf(saved, "The sky was", " grey.")];
    await learn(saved, first);
    await saved.publish();
    await saved.save(dir);

    const loaded = await open();
    const request = { prompt: first.prompt, maxTokens: 4, seed: 1 };
    // Whatever the policy had cached or accumulated must not outlive the load.
    await loaded.sample(request);
    await learn(loaded, second);
    await loaded.load(dir);
    expect(loaded.version).toBe(1);
    expectClose((await loaded.sample(request)).logprobs, (await saved.sample(request)).logprobs);

    for (const policy of [saved, loaded]) await learn(policy, second);
    expectClose(await logprobsOf(loaded, [first, second]), await logprobsOf(saved, [first, second]));
  });

  it("after a `restart`, measures from its weights and learns as if it had no past", async (policy, { open, dir }) => {
    const [first, second] = [await rowOf(policy), await rowOf(policy, "The sky was", " grey.")];
    if (!policy.restart) return;
    await learn(policy, first);
    await policy.restart();
    await policy.save(dir);
    const start = await logprobsOf(policy, [first, second]);
    // With no moments left, a step on no gradient moves nothing.
    await policy.optimStep();
    expectClose(await logprobsOf(policy, [first, second]), start);

    await policy.load(dir);
    await learn(policy, second);
    expectClose(await logprobsOf(policy, [first, second], "initial"), start);
    const resumed = await open();
    await resumed.load(dir);
    await resumed.restart?.();
    await learn(resumed, second);
    expectClose(await logprobsOf(resumed, [first, second]), await logprobsOf(policy, [first, second]));
  });

  it("refuses a folder with no checkpoint, and stays as it was", async (policy, { dir }) => {
    const row = await rowOf(policy);
    await learn(policy, row);
    const before = await logprobsOf(policy, [row]);
    await expect(policy.load(dir)).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
    expectClose(await logprobsOf(policy, [row]), before);
  });
}

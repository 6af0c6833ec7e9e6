import type { Sample, Sampling } from "@agl/types";
import { learn, logprobsOf, rowOf, type Suite } from "./suite.js";

const SETTINGS: Sampling[] = [{}, { temperature: 0 }, { temperature: 0.6 }, { topP: 0.5 }, { temperature: 2, topK: 3 }];

export function samplingCases({ it, expect, expectClose }: Suite): void {
  it("reports the learner's log-probs under every setting, before and after an update", async (policy) => {
    const row = await rowOf(policy);
    const { prompt } = row;
    for (const version of [0, 1]) {
      for (const settings of SETTINGS) {
        const sample = await policy.sample({ prompt, maxTokens: 6, seed: 1, ...settings });
        const scored = await logprobsOf(policy, [
          { prompt, response: sample.tokens, allowed: sample.allowed, temperature: settings.temperature },
        ]);
        expectClose(sample.logprobs, scored);
        expect(sample.version).toBe(version);
      }
      await learn(policy, row);
      await policy.publish();
    }
  });

  it("serves an update only once it is published", async (policy) => {
    const row = await rowOf(policy);
    const request = { prompt: row.prompt, maxTokens: 4, seed: 1 };
    const before = await policy.sample(request);
    await learn(policy, row);
    expectClose((await policy.sample(request)).logprobs, before.logprobs);
    expect(await policy.publish()).toEqual({ version: 1 });
    expect(policy.version).toBe(1);
    expect((await policy.sample(request)).logprobs).not.toEqual(before.logprobs);
  });

  it("gives a seed the same reply alone and in a crowd, and other seeds other replies", async (policy) => {
    const { prompt } = await rowOf(policy);
    const reply = async (seed?: number) => (await policy.sample({ prompt, maxTokens: 8, seed })).tokens.join();
    const alone = await reply(3);
    const crowd = await Promise.all([1, 2, 3, 4].map(reply));
    expect(crowd[2]).toBe(alone);
    expect(new Set(crowd).size).toBeGreaterThan(1);
    expect(new Set(await Promise.all([reply(), reply(), reply(), reply()])).size).toBeGreaterThan(1);
  });

  it("picks the likeliest token at temperature 0, with a topK of 1, and with a tiny topP", async (policy) => {
    const row = await rowOf(policy);
    await learn(policy, row);
    await policy.publish();
    const first = (settings: Sampling) => policy.sample({ prompt: row.prompt, maxTokens: 1, ...settings });
    const greedy = await first({ temperature: 0 });
    expect((await first({ topK: 1 })).tokens).toEqual(greedy.tokens);
    expect((await first({ topP: 1e-6 })).tokens).toEqual(greedy.tokens);
    const others = await Promise.all(Array.from({ length: 16 }, (_, seed) => first({ seed })));
    const likeliest = Math.max(...others.flatMap(({ logprobs }) => logprobs));
    expectClose([Math.max(likeliest, ...greedy.logprobs)], greedy.logprobs);
  });

  it("ends at maxTokens, or at a stop string, which stays in the tokens and leaves the text", async (policy) => {
    const { prompt } = await rowOf(policy);
    const reply = (seed: number, stop?: string[]) => policy.sample({ prompt, maxTokens: 12, seed, stop });
    const replies = await Promise.all(Array.from({ length: 16 }, (_, seed) => reply(seed)));
    const seed = replies.findIndex(({ text, finish }) => finish === "length" && /[a-z]/i.test(text));
    const whole = replies[seed] as Sample;
    expect(whole.tokens).toHaveLength(12);

    const at = whole.text.search(/[a-z]/i);
    const stopString = whole.text.charAt(at);
    const cut = await reply(seed, [stopString]);
    expect(cut).toMatchObject({ finish: "stop", stopString, text: whole.text.slice(0, at) });
    expect(cut.tokens).toEqual(whole.tokens.slice(0, cut.logprobs.length));
    expect((await policy.parseReply(cut.tokens, { messages: [] })).content).toContain(stopString);
  });

  it("refuses a prompt that fills the context, an unknown token and a cancelled request", async (policy) => {
    const { prompt } = await rowOf(policy);
    const full = new Array(policy.info.contextLength).fill(prompt[0]);
    await expect(policy.sample({ prompt: full })).rejects.toMatchObject({ code: "AGL_CONTEXT_LENGTH" });
    await expect(policy.sample({ prompt: [2 ** 30] })).rejects.toMatchObject({ code: "AGL_INVALID_INPUT" });
    const signal = AbortSignal.abort();
    await expect(policy.sample({ prompt, signal })).rejects.toMatchObject({ code: "AGL_CANCELLED" });
    expect((await policy.sample({ prompt, maxTokens: 1 })).tokens).toHaveLength(1);
  });
}

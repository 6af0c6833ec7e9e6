import { allows } from "@agl/grammar";
import { sum } from "@agl/utils";
import { expect, test } from "vitest";
import { expectClose } from "./support.js";

const VOCABULARY = [...Array(259).keys()];
const json = {
  properties: { ok: { type: "boolean" }, n: { type: "integer", minimum: 1, maximum: 5 } },
  required: ["ok", "n"],
};

/** Rows that a tiny model sampled under a grammar, top-p and top-k, with the derivatives that the loss `given` returns. */
export async function constrainedRows(policy) {
  const settings = [
    { constraint: { json } },
    { topP: 0.6, temperature: 0.8 },
    { constraint: { regex: "[a-f]{3}\\d" }, topK: 3 },
  ];
  return Promise.all(
    settings.map(async (own, seed) => {
      const prompt = [5, 6, 7];
      const { tokens, allowed, logprobs } = await policy.sample({
        prompt,
        maxTokens: own.constraint ? 40 : 6,
        seed,
        ...own,
      });
      const dLogprobs = tokens.map((_, i) => Math.cos(i + seed));
      const dEntropy = tokens.map((_, i) => Math.sin(i - seed) / 2);
      return { prompt, response: tokens, allowed, temperature: own.temperature, logprobs, dLogprobs, dEntropy };
    }),
  );
}

/** What every engine must do under a constraint. `open` gives a policy on the tiny model. */
export function constraintTests(open) {
  test("a reply keeps to its schema, its choices or its forced call, at any temperature", async () => {
    const policy = await open();
    const reply = (request) => policy.sample({ prompt: [5], maxTokens: 120, seed: 1, ...request });
    for (const temperature of [0, 0.01, 1]) {
      const { text, finish, logprobs } = await reply({ constraint: { json }, temperature });
      expect([finish, text]).toEqual(["end", expect.stringMatching(/^{"ok": ?(true|false), ?"n": ?[1-5]}$/)]);
      expect(logprobs.every(Number.isFinite)).toBe(true);
    }
    const choices = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((seed) => reply({ constraint: { choice: ["é", "no"] }, seed })),
    );
    for (const { text } of choices) expect(["é", "no"]).toContain(text);

    const tools = [{ type: "function", function: { name: "rate", parameters: json } }];
    const chat = {
      messages: [{ role: "user", content: "Go" }],
      tools,
      toolChoice: "required",
      parallelToolCalls: false,
    };
    const { tool_calls } = await policy.parseReply((await reply({ chat })).tokens, chat);
    expect(tool_calls).toMatchObject([{ function: { name: "rate", arguments: expect.stringContaining('"n"') } }]);
  });

  test("sampler and learner both give the distribution over the allowed tokens alone", async () => {
    const policy = await open();
    const rows = await constrainedRows(policy);
    for (const weights of ["learner", "published", "initial"]) {
      const scores = await policy.logprobs(rows, { weights });
      for (const [i, row] of rows.entries()) expectClose(scores[i].logprobs, row.logprobs);
    }
    for (const { prompt, response, allowed, temperature, logprobs } of rows.slice(1)) {
      const free = await policy.logprobs(VOCABULARY.map((token) => ({ prompt, response: [token], temperature })));
      const within = free.filter((_, token) => allows(allowed[0], token)).map((one) => Math.exp(one.logprobs[0]));
      expect(sum(within)).toBeLessThan(0.7);
      expect(logprobs[0]).toBeCloseTo(free[response[0]].logprobs[0] - Math.log(sum(within)), 4);
    }
    // The opening brace is the only choice.
    expect(rows[0].logprobs[0]).toBeCloseTo(0, 6);
    const strayed = { ...rows[0], response: rows[0].response.toReversed() };
    await expect(policy.logprobs([strayed])).rejects.toThrow(/`allowed` leaves out/);
  });

  test("lists the likeliest of the allowed tokens", async () => {
    const policy = await open();
    const request = { prompt: [5], maxTokens: 2, seed: 1, topLogprobs: 4 };
    const { topLogprobs } = await policy.sample({ ...request, constraint: { choice: ["a", "b", "c"] } });
    expect(topLogprobs[0].map(({ piece }) => piece).sort()).toEqual(["a", "b", "c"]);
    expect(sum(topLogprobs[0].map(({ logprob }) => Math.exp(logprob)))).toBeCloseTo(1, 4);
    const greedy = await policy.sample({ ...request, temperature: 0 });
    expect(greedy.topLogprobs.map((top) => [top.length, top[0].token])).toEqual(
      greedy.tokens.map((token) => [4, token]),
    );
    expect(greedy.allowed).toBeUndefined();
  });

  test("a grammar that cannot be read fails its own request alone", async () => {
    const policy = await open();
    const ask = (grammar) => policy.sample({ prompt: [5], maxTokens: 9, constraint: { grammar } });
    const [good, bad] = await Promise.allSettled([ask('root ::= "fine"'), ask("root ::= (")]);
    expect([good.value?.text, bad.reason?.code]).toEqual(["fine", "AGL_INVALID_INPUT"]);
  });
}

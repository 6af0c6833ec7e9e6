import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mean, sum } from "@agl/utils";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { score, zeros } from "../src/bigram/table.js";
import { bigramPolicy } from "../src/index.js";

const open = (options = {}, seed = 0) => bigramPolicy(options).open({ seed, log: console });
const bytes = (text) => [...Buffer.from(text, "latin1")];
const row = (prompt, response, rest = {}) => ({ prompt: bytes(prompt), response: bytes(response), ...rest });
const imitate = ({ logprobs }) => ({ value: -sum(logprobs), dLogprobs: logprobs.map(() => -1) });

async function teach(policy, rows, steps = 1, learningRate = undefined) {
  for (let step = 0; step < steps; step++) {
    await policy.forwardBackward(rows, imitate);
    await policy.optimStep({ learningRate });
  }
  await policy.publish();
  return policy;
}

async function folder() {
  const dir = await mkdtemp(join(tmpdir(), "agl-bigram-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  return dir;
}

describe("learning", () => {
  test.each([0, 1, 2, 3, 4])("20 GRPO steps of 8 × 8 teach it to reply with a digit (seed %i)", async (seed) => {
    const policy = await open({}, seed);
    const prompt = await policy.encodeChat({ messages: [{ role: "user", content: "A digit?" }] });
    const curve = [];
    for (let step = 0; step < 20; step++) {
      const samples = await Promise.all(Array.from({ length: 64 }, () => policy.sample({ prompt, maxTokens: 1 })));
      const rewards = samples.map(({ text }) => Number(/^\d$/.test(text)));
      const rows = samples.map(({ tokens }, i) => {
        const group = rewards.slice(i - (i % 8), i - (i % 8) + 8);
        return { prompt, response: tokens, advantage: rewards[i] - mean(group) };
      });
      await policy.forwardBackward(rows, (_, { advantage }) => ({ value: 0, dLogprobs: [-advantage / 64] }));
      await policy.optimStep();
      await policy.publish();
      curve.push(mean(rewards));
    }
    expect(curve[0]).toBeLessThan(0.2);
    expect(curve.at(-1)).toBeGreaterThan(0.9);
  });

  test("the gradient has the norm worked by hand, and sums over calls", async () => {
    const policy = await open();
    const rows = [row("a", "b", { temperature: 2 })];
    const { loss } = await policy.forwardBackward(rows, imitate);
    await policy.forwardBackward(rows, imitate);
    expect(loss).toBeCloseTo(Math.log(256), 5);
    // Twice (onehot − 1/256) / 2.
    expect((await policy.optimStep()).gradNorm).toBeCloseTo(Math.sqrt(255 / 256), 10);
    expect((await policy.optimStep()).gradNorm).toBe(0);
  });

  test("the entropy's gradient matches finite differences", async () => {
    // One AdamW step leaves the taught logit at +0.5 and the other 255 at −0.5.
    const policy = await teach(await open(), [row("a", "b")], 1, 0.5);
    const entropy = (logits) => {
      const total = sum(logits.map(Math.exp));
      return -sum(logits.map((z) => (Math.exp(z) / total) * (z - Math.log(total))));
    };
    const logits = [0.5, ...Array(255).fill(-0.5)];
    const slope = (i) => (entropy(logits.with(i, logits[i] + 1e-5)) - entropy(logits.with(i, logits[i] - 1e-5))) / 2e-5;
    const loss = (scores) => ({ value: scores.entropy[0], dLogprobs: [0], dEntropy: [1] });
    expect((await policy.forwardBackward([row("a", "x")], loss, { entropy: true })).loss).toBeCloseTo(entropy(logits));
    expect((await policy.optimStep()).gradNorm).toBeCloseTo(Math.hypot(...logits.map((_, i) => slope(i))), 6);
  });

  test("masked tokens have no score and no gradient", async () => {
    const policy = await teach(await open(), [row("a", "bc", { mask: [0, 1] })]);
    const [whole, masked] = await policy.logprobs([row("a", "bc"), row("a", "bc", { mask: [0, 1] })]);
    expect(whole.logprobs[0]).toBeCloseTo(-Math.log(256));
    expect(whole.logprobs[1]).toBeGreaterThan(-2);
    expect([...masked.logprobs]).toEqual([0, whole.logprobs[1]]);
  });

  test("a gradient that is not finite changes nothing", async () => {
    const policy = await open();
    await policy.forwardBackward([row("a", "b")], () => ({ value: 0, dLogprobs: [Number.NaN] }));
    expect((await policy.optimStep()).applied).toBe(false);
    const rows = [row("a", "b")];
    expect(await (await teach(policy, rows)).logprobs(rows)).toEqual(
      await (await teach(await open(), rows)).logprobs(rows),
    );
  });
});

describe("sampling", () => {
  test("serves new weights only once they are published, with the learner's log-probs", async () => {
    const policy = await open();
    const request = { prompt: bytes("a"), maxTokens: 8, seed: 1, temperature: 0.7 };
    const before = await policy.sample(request);
    await policy.forwardBackward([row("a", "bcd\0")], imitate);
    await policy.optimStep();
    expect(await policy.sample(request)).toEqual(before);
    await policy.publish();
    const after = await policy.sample(request);
    expect(after.version).toBe(1);
    expect(after.tokens).not.toEqual(before.tokens);
    const [scores] = await policy.logprobs([{ ...request, response: after.tokens }]);
    expect([...scores.logprobs]).toEqual(after.logprobs);
  });

  test("depends on the request's seed, and not on the run's or on earlier requests", async () => {
    const [a, b] = [await open({}, 1), await open({}, 2)];
    const request = { prompt: bytes("a"), maxTokens: 8 };
    await a.sample(request);
    expect(await a.sample({ ...request, seed: 7 })).toEqual(await b.sample({ ...request, seed: 7 }));
    expect(await a.sample({ ...request, seed: 8 })).not.toEqual(await a.sample({ ...request, seed: 7 }));
  });

  test.each([
    [{ temperature: 0 }, { text: "bcd", finish: "end", tokens: bytes("bcd\0") }],
    [
      { topK: 1, maxTokens: 2 },
      { text: "bc", finish: "length" },
    ],
    [
      { topP: 0.01, stop: ["cd"] },
      { text: "b", finish: "stop", stopString: "cd", tokens: bytes("bcd") },
    ],
  ])("obeys %j", async (settings, expected) => {
    const policy = await teach(await open(), [row("a", "bcd\0")]);
    expect(await policy.sample({ prompt: bytes("a"), ...settings })).toMatchObject(expected);
  });

  test("a conversation with any sampled reply extends the tokens that were sampled", async () => {
    const policy = await open();
    const property = fc.asyncProperty(fc.string({ unit: "grapheme" }), fc.nat(), async (content, seed) => {
      const messages = [{ role: "user", content }];
      const prompt = await policy.encodeChat({ messages });
      const { tokens } = await policy.sample({ prompt, seed, maxTokens: 20 });
      const reply = await policy.parseReply(tokens, { messages });
      const next = await policy.encodeChat({ messages: [...messages, reply, { role: "user", content: "Go on" }] });
      expect(next.slice(0, prompt.length + tokens.length)).toEqual([...prompt, ...tokens]);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test("refuses a prompt that fills the context, and a token that is not a byte", async () => {
    const policy = await open({ contextLength: 4 });
    await expect(policy.sample({ prompt: bytes("abcd") })).rejects.toMatchObject({ code: "AGL_CONTEXT_LENGTH" });
    await expect(policy.sample({ prompt: [256] })).rejects.toMatchObject({ code: "AGL_INVALID_INPUT" });
  });
});

describe("checkpoints", () => {
  test("a loaded policy samples and goes on learning exactly as the saved one does", async () => {
    const [dir, rows] = [await folder(), [row("a", "bcb"), row("b", "a")]];
    const [saved, loaded] = [await teach(await open(), rows, 3, 0.1), await open()];
    await saved.save(dir);
    await loaded.load(dir);
    const request = { prompt: bytes("a"), seed: 1, maxTokens: 8 };
    expect(await loaded.sample(request)).toEqual(await saved.sample(request));
    await (await teach(saved, rows)).save(join(dir, "saved"));
    await (await teach(loaded, rows)).save(join(dir, "loaded"));
    const read = (name) => readFile(join(dir, name, "bigram.json"));
    expect((await read("loaded")).equals(await read("saved"))).toBe(true);
  });

  test("a failed write is AGL_STORAGE", async () => {
    const file = join(await folder(), "file");
    await writeFile(file, "");
    await expect((await open()).save(file)).rejects.toMatchObject({ code: "AGL_STORAGE" });
  });

  test.each([
    [undefined, "AGL_NOT_FOUND"],
    ['{"format":1,"weights":"AA', "AGL_INVALID_INPUT"],
    ['{"format":2}', "AGL_UNSUPPORTED"],
  ])("loading %s is %s", async (text, code) => {
    const dir = await folder();
    if (text) await writeFile(join(dir, "bigram.json"), text);
    await expect((await open()).load(dir)).rejects.toMatchObject({ code });
  });
});

test.each([
  [1, -0.407606, 0.832396],
  [0.5, -0.142932, 0.441057],
])("logits [2, 1, 0] at temperature %d, worked by hand", (temperature, logprob, entropy) => {
  const table = zeros().fill(-1000);
  table.set([2, 1, 0]);
  const scores = score(table, { prompt: [0], response: [0], temperature }, true);
  expect([scores.logprobs[0], scores.entropy[0]]).toEqual([
    expect.closeTo(logprob, 5.69),
    expect.closeTo(entropy, 5.69),
  ]);
});

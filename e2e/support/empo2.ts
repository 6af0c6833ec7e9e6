import { empo2 } from "@agl/algo-empo2";
import { Trainer } from "@agl/core";
import { tipMemory } from "@agl/empo2-memory";
import { bigramPolicy } from "@agl/testing";

/** Texts are alike as far as they share characters. */
export const letterEmbedder = {
  async embed(texts) {
    return texts.map((text) => {
      const counts = Array(32).fill(0);
      for (const character of text) counts[character.codePointAt(0) % 32]++;
      return counts;
    });
  },
};

export const parts = () => ({ memory: tipMemory({ threshold: -1 }), embedder: letterEmbedder });

/** An agent that says each of `lines` in turn, observes `ending`, and returns `score(replies, ctx)`. */
export function talker(lines, score = (replies) => (replies.join("").codePointAt(0) ?? 0) / 256, ending = "The end.") {
  return async (_, ctx) => {
    const { baseURL, apiKey, model } = ctx.llm;
    const [messages, replies] = [[], []];
    for (const content of lines) {
      messages.push({ role: "user", content });
      const response = await fetch(`${baseURL}/chat/completions`, {
        method: "POST",
        headers: { authorization: `Bearer ${apiKey}` },
        body: JSON.stringify({ model, messages, max_tokens: 12 }),
      });
      const { choices, error } = await response.json();
      if (error) throw new Error(error.message);
      messages.push(choices[0].message);
      replies.push(choices[0].message.content);
    }
    if (ending) await ctx.observe(ending);
    return score(replies, ctx);
  };
}

/** Rewards 0, 1, 2… by a rollout's place in its group. */
export const byCopy = (_, { rollout }) => Number(rollout.id.split("-").at(-1));

export const textOf = (tokens) => Buffer.from(tokens).toString("latin1");

/** The bigram policy with some members replaced by `change(policy)`. It keeps its prompts, and the rows that it trains. */
export function watchedPolicy(change = () => ({})) {
  const plugin = bigramPolicy();
  const [prompts, updates] = [[], []];
  async function open(options) {
    const bigram = await plugin.open(options);
    const policy = { ...bigram, ...(await change(bigram)) };
    return {
      ...policy,
      get version() {
        return bigram.version;
      },
      sample(request) {
        prompts.push(textOf(request.prompt));
        return policy.sample(request);
      },
      forwardBackward(rows, ...rest) {
        updates.push(rows);
        return policy.forwardBackward(rows, ...rest);
      },
    };
  }
  return { ...plugin, open, prompts, updates };
}

/** A policy whose reply to a prompt's text is `script(text)`. */
export const scriptedPolicy = (script, change = () => ({})) =>
  watchedPolicy((bigram) => ({
    async sample({ prompt }) {
      const text = script(textOf(prompt));
      const tokens = await bigram.encode(`${text}\0`);
      return { tokens, text, logprobs: tokens.map(() => -Math.log(256)), finish: "end", version: bigram.version };
    },
    ...change(bigram),
  }));

/** Two small steps on one task. */
export const smallEmpo2 = (options = {}) =>
  empo2({ ...parts(), steps: 2, tasksPerStep: 1, groupSize: 2, tipMaxTokens: 8, ...options });

export async function fit(algorithm, agent, { out, ...config } = {}) {
  const [steps, warnings] = [[], []];
  const { policy = watchedPolicy() } = config;
  await new Trainer({
    train: ["task"],
    algorithm,
    logger: { debug() {}, info() {}, warn: (line) => warnings.push(line), error() {} },
    onEvent: (event) => event.type === "step" && event.step > 0 && steps.push(event.metrics),
    ...config,
    policy,
  }).fit(agent, { out });
  return { steps, warnings, policy };
}

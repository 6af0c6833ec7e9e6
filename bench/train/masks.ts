import { onnxPolicy } from "@agl/policy-onnx";
import type { Chat, Sample } from "@agl/types";
import { sum } from "@agl/utils";
import { MODEL, quiet } from "./workloads.js";

const COPIES = 32;
const object = (properties: Record<string, { type: string }>) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});
const order = object({ item: { type: "string" }, count: { type: "integer" }, isGift: { type: "boolean" } });

/** Nearly every token is allowed within a string, and only a few in the rest of a call. */
export const CONSTRAINTS: Record<string, Omit<Chat, "messages">> = {
  "A JSON string": { responseSchema: object({ story: { type: "string" } }) },
  "A tool call": {
    tools: [{ type: "function", function: { name: "order", parameters: order } }],
    toolChoice: "required",
  },
};

/** Seconds for each sampled token, with the constraint and without it, for replies of the same lengths. */
export async function maskCosts(constraint: Omit<Chat, "messages">, runs: number) {
  const policy = await onnxPolicy({ model: MODEL }).open({ seed: 0, log: quiet, sampleOnly: true });
  const chat = { messages: [], ...constraint };

  async function timed(request: (copy: number) => object): Promise<{ seconds: number; samples: Sample[] }> {
    // A publish empties the cache. The prompts are short and all differ, so that decoding is all of the work.
    await policy.publish();
    const prompts = await Promise.all(Array.from({ length: COPIES }, (_, copy) => policy.encode(`${copy}. Once`)));
    const start = performance.now();
    const samples = await Promise.all(prompts.map((prompt, seed) => policy.sample({ prompt, seed, ...request(seed) })));
    return { seconds: (performance.now() - start) / 1000 / sum(samples.map(({ tokens }) => tokens.length)), samples };
  }

  const masked = () => timed(() => ({ chat, maxTokens: 48 }));
  // This first round also compiles the grammar.
  const { samples } = await masked();
  const free = () => timed((copy) => ({ maxTokens: samples[copy]?.tokens.length }));
  const costs = [];
  while (costs.length < runs) costs.push({ masked: (await masked()).seconds, free: (await free()).seconds });
  await policy.close();
  return costs;
}

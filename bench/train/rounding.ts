import { mean } from "@agl/internal";
import { onnxPolicy } from "@agl/policy-onnx";
import { MODEL, quiet } from "./workloads.js";

const TOPICS = ["tides", "a sorting algorithm", "bread", "17 times 23", "the moon", "chess", "a SQL join", "rain"];

/** How far, in nats, the log-prob that the 8-bit sampler reports for each token is from the learner's. */
export async function roundingErrors() {
  const policy = await onnxPolicy({ model: MODEL, samplerPrecision: "int8" }).open({ seed: 0, log: quiet });
  const rows = await Promise.all(
    TOPICS.flatMap((topic) => [topic, topic]).map(async (topic, seed) => {
      const prompt = await policy.encodeChat({ messages: [{ role: "user", content: `Explain ${topic}.` }] });
      const { tokens, logprobs } = await policy.sample({ prompt, maxTokens: 64, seed });
      return { prompt, response: tokens, logprobs };
    }),
  );
  const exact = await policy.logprobs(rows);
  await policy.close();
  const errors = rows
    .flatMap(({ logprobs }, row) => logprobs.map((logprob, i) => Math.abs(logprob - Number(exact[row]?.logprobs[i]))))
    .sort((a, b) => a - b);
  return { tokens: errors.length, mean: mean(errors), largest: errors.at(-1) as number };
}

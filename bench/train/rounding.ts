import { type OnnxPolicyOptions, onnxPolicy } from "@agl/policy-onnx";
import { mean } from "@agl/utils";
import { MODEL, quiet } from "./workloads.js";

const TOPICS = ["tides", "a sorting algorithm", "bread", "17 times 23", "the moon", "chess", "a SQL join", "rain"];

/** How far, in nats, a policy with these options puts the tokens that it samples from where the exact one does. */
export async function roundingErrors(options: Partial<OnnxPolicyOptions>) {
  const open = (own = {}) => onnxPolicy({ model: MODEL, ...own }).open({ seed: 0, log: quiet, sampleOnly: true });
  const [policy, plain] = [await open(options), await open({ arithmetic: "float32" })];
  const rows = await Promise.all(
    TOPICS.flatMap((topic) => [topic, topic]).map(async (topic, seed) => {
      const prompt = await policy.encodeChat({ messages: [{ role: "user", content: `Explain ${topic}.` }] });
      const { tokens, logprobs } = await policy.sample({ prompt, maxTokens: 64, seed });
      return { prompt, response: tokens, logprobs };
    }),
  );
  const exact = await plain.logprobs(rows);
  await Promise.all([policy.close(), plain.close()]);
  const errors = rows
    .flatMap(({ logprobs }, row) => logprobs.map((logprob, i) => Math.abs(logprob - Number(exact[row]?.logprobs[i]))))
    .sort((a, b) => a - b);
  return { tokens: errors.length, mean: mean(errors), largest: errors.at(-1) as number };
}

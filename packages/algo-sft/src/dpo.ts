// Direct preference optimisation (arXiv 2305.18290), which learns from a better and a worse answer to one prompt.
//   ℓ = −log σ(β·(r_chosen − r_rejected))
// L is the mean of ℓ, plus `sftWeight` times the mean −lp of the chosen tokens.
import { type Algorithm, type AlgorithmContext, type AlgorithmInputs, definePlugin } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { z } from "zod";
import { type Example, type Item, keyOf, messageOf, promptOf, type Reply, type Skip, uncorrected } from "./example.js";
import { backpropagate, betaSchema, logRatios, sigmoid } from "./log-ratios.js";
import { noteData, readSources, sourcesShape } from "./sources.js";
import { batchesOf, type Encoded, planFor, scheduleShape, tokensIn, train } from "./training.js";

const optionsSchema = z.strictObject({
  ...sourcesShape,
  beta: betaSchema,
  sftWeight: z
    .number()
    .min(0)
    .default(0)
    .describe("Of SFT's loss on the chosen replies, which keeps them from falling along with the rejected."),
  ...scheduleShape(16, "Pairs"),
});
export type DpoOptions = z.input<typeof optionsSchema>;
type Config = z.output<typeof optionsSchema>;

/** The first `chosenCount` of its replies are the chosen ones, and the rest are the rejected. */
interface Pair extends Item {
  chosenCount: number;
}

/** Makes the better reply of each pair more likely than the worse, as a correction is than what it corrects. */
export function dpo(options: DpoOptions): Algorithm {
  return definePlugin("dpo", optionsSchema, options, (config) => ({
    async plan(inputs: AlgorithmInputs) {
      return planFor((await readSources("dpo", config, inputs, findPairs)).items.length, config);
    },
    async run(ctx: AlgorithmContext) {
      const { items, warnings } = await readSources("dpo", config, ctx, findPairs);
      await noteData({ items, warnings }, ctx);
      ctx.log.info(`dpo() learns from ${items.length} pair(s).`);
      await train<Pair>(ctx, config, {
        count: items.length,
        nextBatch: batchesOf(items, ctx, config),
        withinGrammar: true,
        backward: (batch) => backward(batch, config, ctx),
      });
    },
  }));
}

type Rewarded = Item & { reward: number };

/** Takes the pairs that are given. Rewarded answers to one prompt make more: the best with the worst, and so inward. */
async function findPairs(examples: AsyncIterable<Example>, skip: Skip): Promise<Pair[]> {
  const pairs: Pair[] = [];
  function pair(chosen: Reply[], rejected: Reply[], ...sources: string[]) {
    const isSame = keyOf(chosen.map(messageOf)) === keyOf(rejected.map(messageOf));
    const reason = isSame ? "the better and the worse reply are the same." : "the better reply has been corrected.";
    if (isSame || chosen.length === 0) for (const source of sources) skip(source, reason);
    else pairs.push({ source: sources.join(" with "), replies: [...chosen, ...rejected], chosenCount: chosen.length });
  }

  const byPrompt = new Map<string, Rewarded[]>();
  for await (const example of examples) {
    const { source, replies, rejected, reward } = example;
    if (rejected) pair(replies, rejected, source);
    else if (typeof reward !== "number") skip(source, "it has no correction, and no reward to compare.");
    else {
      const [prompt, answer] = [questionOf(example), { source, replies, reward }];
      if (!byPrompt.get(prompt)?.push(answer)) byPrompt.set(prompt, [answer]);
    }
  }
  for (const answers of byPrompt.values()) {
    answers.sort((a, b) => b.reward - a.reward);
    while (answers[0]?.reward !== answers.at(-1)?.reward) {
      const [best, worst] = [answers.shift(), answers.pop()] as [Rewarded, Rewarded];
      pair(uncorrected(best.replies), worst.replies, best.source, worst.source);
    }
    for (const { source } of answers)
      skip(source, "its reward has no higher or lower one for the same prompt to pair with.");
  }
  return pairs;
}

/**
 * Two answers compare if they begin from the same prompt, and the user goes on to say the same. In a rollout, the
 * "user" may be an environment that reacts to each reply, so there the task stands for what was asked.
 */
function questionOf({ replies, task }: Example): string {
  const said = replies.at(-1)?.chat.messages.filter(({ role }) => role === "user") ?? [];
  return keyOf(promptOf(replies[0] as Reply)) + (task === undefined ? keyOf(said) : JSON.stringify(task));
}

async function backward(batch: Encoded<Pair>[], { beta, sftWeight }: Config, ctx: AlgorithmContext) {
  const chosen = batch.map(({ rows, chosenCount }) => rows.slice(0, chosenCount));
  const rejected = batch.map(({ rows, chosenCount }) => rows.slice(chosenCount));
  const { logprobs, ratios } = await logRatios([...chosen, ...rejected], ctx);
  const margins = batch.map((_, i) => beta * ((ratios[i] as number) - (ratios[batch.length + i] as number)));

  const pull = (i: number) => (beta * sigmoid(-(margins[i] as number))) / batch.length;
  const imitation = sftWeight / tokensIn(chosen.flat());
  await backpropagate(
    [
      ...chosen.map((rows, i) => ({ rows, slope: -pull(i) - imitation })),
      ...rejected.map((rows, i) => ({ rows, slope: pull(i) })),
    ],
    ctx,
  );
  return {
    loss: mean(margins.map(negativeLogSigmoid)) - imitation * sum(logprobs.slice(0, batch.length)),
    metrics: {
      "dpo/chosen": beta * mean(ratios.slice(0, batch.length)),
      "dpo/margin": mean(margins),
      "dpo/accuracy": mean(margins.map((margin) => Number(margin > 0))),
    },
  };
}

/** In a form that cannot overflow. */
const negativeLogSigmoid = (x: number) => Math.max(0, -x) + Math.log1p(Math.exp(-Math.abs(x)));

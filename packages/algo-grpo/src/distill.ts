// On-policy distillation: the student samples, a teacher scores the same token ids, and each token's advantage is
// A = lpTeacher − lp + rewardWeight·A_reward, held constant. In the mean, lp − lpTeacher is KL(student ‖ teacher).
import { findCheckpoint } from "@agl/runs";
import {
  AglError,
  type Algorithm,
  type AlgorithmContext,
  type AlgorithmInputs,
  definePlugin,
  isObject,
  type JsonObject,
  type Policy,
  type PolicyPlugin,
  type Store,
} from "@agl/types";
import { imagesOf, sum, withImages } from "@agl/utils";
import { z } from "zod";
import { type AdvantageFunction, extendGrpoSchema } from "./config.js";
import { planGrpo, runGrpo } from "./grpo.js";
import type { MergedRow } from "./rows.js";

/** Tokenizers that differ seldom agree on all of this. */
const PROBE =
  "The quick brown fox's 1234567 jumps:\n\n\tif (x_1 >= 0.5) { naïve(); }    Привет, 你好 🙂 SELECT COUNT(*)";

const ignoreRewards: AdvantageFunction = (groups) => groups.map(({ results }) => results.map(() => 0));

const schema = extendGrpoSchema(
  {
    teacher: z
      .custom<PolicyPlugin>(
        (value) => typeof Object(value).open === "function",
        "expected a policy, such as onnxPolicy()",
      )
      .describe("A policy with the student's tokenizer."),
    rewardWeight: z
      .number()
      .min(0)
      .default(0)
      .describe("Of GRPO's advantage, beside the teacher's. At 0, rewards are not needed."),
  },
  ({ rewardWeight }) => (rewardWeight ? {} : { tasksPerStep: 32, groupSize: 1, advantage: ignoreRewards }),
);
export type DistillOptions = z.input<typeof schema.out>;

/** Trains the policy toward a teacher, on the policy's own samples. */
export function distill(options: DistillOptions): Algorithm {
  const plugin = definePlugin("distill", schema, options, (config) => ({
    plan: async (inputs: AlgorithmInputs) => ({ ...planGrpo(inputs, config), needsReward: config.rewardWeight > 0 }),
    run: (ctx: AlgorithmContext) => train(ctx, config),
  }));
  return {
    ...plugin,
    // `--set algorithm.teacher.model=…` is for the teacher's own options.
    with({ teacher: changes, ...others }: JsonObject) {
      const teacher = isObject(changes) ? options.teacher.with?.(changes as JsonObject) : (changes ?? options.teacher);
      return distill({ ...options, ...others, teacher } as DistillOptions);
    },
  };
}

async function train(ctx: AlgorithmContext, config: z.output<typeof schema>): Promise<void> {
  const { policy, log, root, signal } = ctx;
  const teacher = await config.teacher.open({ seed: 0, log, root, signal, findCheckpoint, sampleOnly: true });
  try {
    await checkTokenizers(policy, teacher, [PROBE]);
    // A call that the teacher cannot read is dropped like any other that is too long.
    const maxRowTokens = Math.min(config.maxRowTokens ?? policy.info.contextLength, teacher.info.contextLength);
    let kl = 0;
    await runGrpo(
      ctx,
      { ...config, maxRowTokens },
      {
        async rows(batch) {
          const rows = batch.rollouts.flatMap((rollout) => rollout.rows);
          await checkTokenizers(
            policy,
            teacher,
            rows.flatMap(({ turns }) => turns.map(({ call }) => call?.sample?.text ?? "")),
          );
          await showImages(rows, teacher, ctx.store);
          const gaps = await teacherGaps(rows, teacher, signal);
          for (const [index, row] of rows.entries()) {
            row.advantages = row.advantages.map((own, t) => config.rewardWeight * own + (gaps[index]?.[t] ?? 0));
          }
          kl = -sum(gaps.flat()) / (sum(rows.map(({ mask }) => sum(mask))) || 1);
          return batch;
        },
        metrics: () => ({ "distill/kl": kl }),
      },
    );
  } finally {
    await teacher.close();
  }
}

/** A row only names its images, so the teacher is given them with the row's last chat, which has them all. */
async function showImages(rows: MergedRow[], teacher: Policy, store: Store): Promise<void> {
  const chats = rows.flatMap(({ turns }) => turns.slice(-1).flatMap(({ call }) => call?.sent ?? call?.request ?? []));
  const seeing = chats.filter((chat) => imagesOf(chat).length > 0);
  for (const chat of await withImages(seeing, store)) await teacher.encodeChat(chat);
}

/** lpTeacher − lp for each token of each row, both at the temperature and among the tokens that it was sampled with. */
async function teacherGaps(rows: MergedRow[], teacher: Policy, signal: AbortSignal): Promise<number[][]> {
  const scores = rows.length > 0 ? await teacher.logprobs(rows, { weights: "published", signal }) : [];
  return rows.map(({ samplerLogprobs }, index) => {
    if (samplerLogprobs) return samplerLogprobs.map((own, t) => (scores[index]?.logprobs[t] ?? 0) - own);
    const problem = "distill() needs the log-prob of each sampled token, and another framework's spans have none.";
    throw new AglError("AGL_MISSING_TOKENS", `${problem} Have the agent call the model at \`ctx.llm\`.`);
  });
}

/** The replies of every step are checked too, since two tokenizers may differ in only a few added tokens. */
async function checkTokenizers(student: Policy, teacher: Policy, texts: string[]): Promise<void> {
  for (const text of new Set(texts)) {
    const [own, other] = await Promise.all([student.encode(text), teacher.encode(text)]);
    if (own.join() === other.join()) continue;
    const problem = `The teacher ${teacher.info.model} and the student ${student.info.model} have different tokenizers, so a token id does not mean the same to both.`;
    throw new AglError(
      "AGL_INVALID_OPTION",
      `${problem} Choose a teacher of the student's family, or train on this one's replies with sft().`,
    );
  }
}

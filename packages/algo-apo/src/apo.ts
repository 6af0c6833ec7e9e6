import { outageIn } from "@agl/runs";
import {
  AglError,
  type Algorithm,
  type AlgorithmContext,
  type AlgorithmInputs,
  definePlugin,
  failureOf,
  type RolloutResult,
} from "@agl/types";
import { mean, shuffled } from "@agl/utils";
import { type ApoOptions, affordable, type Config, checkBudget, optionsSchema } from "./options.js";
import { findPrompt, type Prompt, type Rewriter, rewrite } from "./rewrite.js";

const FILE = "best-prompt.txt";

/** Automatic prompt optimisation: a beam search over one prompt, in which a model's critique stands in for a gradient. */
export function apo(options: ApoOptions = {}): Algorithm {
  return definePlugin("apo", optionsSchema, options, (config) => ({
    async plan(inputs: AlgorithmInputs) {
      prepare(inputs, config);
      return { steps: config.beamRounds };
    },
    run: (ctx: AlgorithmContext) => search(ctx, config),
  }));
}

function prepare(inputs: AlgorithmInputs, config: Config) {
  if (inputs.train.length === 0 || inputs.val.length === 0) {
    const problem = "prompts are criticised on training tasks and chosen on validation tasks.";
    throw new AglError("AGL_INVALID_OPTION", `apo(): ${problem} Set both \`train\` and \`val\`.`);
  }
  checkBudget(inputs, config);
  const prompt = findPrompt(inputs.resources, config.prompt);
  const llm = config.llm ?? inputs.llm;
  if (llm) return { prompt, llm };
  const remedy = "Set `llm: { baseURL, apiKey, model }`, in the config or in apo().";
  throw new AglError("AGL_INVALID_OPTION", `apo(): there is no model to rewrite the prompt. ${remedy}`);
}

async function search(ctx: AlgorithmContext, config: Config): Promise<void> {
  const { prompt, llm } = prepare(ctx, config);
  const everyTask = [...ctx.val.keys()];
  let [beam, best, spentEarlier] = [[prompt.text], { text: prompt.text, rewards: [] } as Trial, 0];
  const spent = () => spentEarlier + ctx.launched;
  await ctx.persist("apo", {
    save: () => ({ beam, best, spentEarlier: spent() }),
    load(saved) {
      ({ beam, best, spentEarlier } = saved);
    },
  });
  if (ctx.step === 0) best = await scoreOriginal(ctx, prompt, everyTask);
  await ctx.saveFile(FILE, best.text);

  while (ctx.step < config.beamRounds) {
    const branches = affordable(ctx, config, beam.length, spent());
    if (branches === 0) return ctx.log.info(`Another round would pass \`maxRollouts\`, so the search ends here.`);
    const candidates = await propose({ ctx, config, prompt, llm }, beam, branches);

    const batch = shuffled(everyTask, ctx.random("batch", ctx.step))
      .slice(0, config.valBatchSize)
      .sort((a, b) => a - b);
    const contenders = candidates.length > 0 ? [...beam, ...candidates] : [];
    const trials = await Promise.all(contenders.map((text) => attempt(ctx, prompt, text, batch)));
    const survivors = rank(trials).slice(0, config.beamWidth);
    const [leader] = survivors;
    if (leader) beam = survivors.map(({ text }) => text);

    if (leader && leader.text !== best.text) {
      const challenger =
        batch.length === everyTask.length ? leader : await attempt(ctx, prompt, leader.text, everyTask);
      if (rank([best, challenger])[0] === challenger) {
        best = challenger;
        await ctx.setResources({ ...ctx.resources, ...prompt.resources(best.text) });
        await ctx.saveFile(FILE, best.text);
        ctx.log.info(`A better prompt scores ${scoreOf(best).toFixed(3)}: ${JSON.stringify(best.text)}`);
      }
    }
    await ctx.endStep({
      "apo/best": scoreOf(best),
      "apo/candidates": candidates.length,
      "apo/missing": trials.flatMap(({ rewards }) => rewards).filter((reward) => reward === null).length,
      "apo/rollouts": spent(),
    });
  }
}

/** New prompts, from parents taken in turn. A failed request costs one rewrite, unless all of them fail. */
async function propose(rewriter: Rewriter, beam: string[], branches: number): Promise<string[]> {
  const outcomes = await Promise.allSettled(
    Array.from({ length: branches }, (_, branch) => rewrite(rewriter, beam[branch % beam.length] as string, branch)),
  );
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
  const fatal = errors.length === branches ? errors[0] : errors.find((error) => !AglError.is(error, "AGL_UPSTREAM"));
  if (fatal) throw fatal;
  if (errors.length > 0)
    rewriter.ctx.log.warn(`${errors.length} of ${branches} rewrites were lost. ${failureOf(errors[0]).message}`);
  const texts = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? (outcome.value ?? []) : []));
  return [...new Set(texts)].filter((text) => !beam.includes(text));
}

/** Runs the validation tasks at these positions. A task has one seed, whatever the prompt. */
async function attempt(ctx: AlgorithmContext, prompt: Prompt, text: string, tasks: number[]): Promise<Trial> {
  const resources = prompt.resources(text);
  const groups = tasks.map((seed) => ctx.launch(ctx.val[seed], { mode: "val", resources, sampling: { seed } }));
  return trialOf(text, (await Promise.all(groups.map(({ results }) => results))).flat());
}

async function scoreOriginal(ctx: AlgorithmContext, prompt: Prompt, tasks: number[]): Promise<Trial> {
  const trial = await attempt(ctx, prompt, prompt.text, tasks);
  if (!Number.isNaN(scoreOf(trial))) return trial;
  const problem = "No validation rollout of the first prompt got a reward, so there is nothing to improve on.";
  throw new AglError("AGL_NO_SIGNAL", `${problem} Run \`agl dev\` to see why, and check the model's quota.`);
}

/** Scores closer than this differ only by the order of addition. */
const ROUNDING = 1e-12;

/** A prompt's reward on each of some tasks, and the positions of those at which it made the agent fail. */
type Trial = { text: string; rewards: (number | null)[]; failures?: number[] };

const known = (rewards: (number | null | undefined)[]) => rewards.filter((reward) => typeof reward === "number");

/** NaN when no rollout has a reward. */
const scoreOf = ({ rewards }: Trial) => mean(known(rewards));

function trialOf(text: string, results: RolloutResult[]): Trial {
  const failures = results.flatMap((result, task) =>
    result.rollout.status === "failed" && result.reward === null && !outageIn(result.calls) ? task : [],
  );
  return { text, rewards: results.map(({ reward }) => reward), failures };
}

/**
 * Trials on the same tasks, best first; ties go to fewer failures and then keep their order, and a trial with no reward
 * is left out. Each reward is measured from its task's mean, so a prompt neither gains nor loses by an outage.
 * A failure ranks as the worst reward seen, or a prompt could win by failing at every task that it would get wrong.
 */
function rank(trials: Trial[]): Trial[] {
  const worst = known(trials.flatMap(({ rewards }) => rewards)).reduce((a, b) => Math.min(a, b), Infinity);
  const rows = trials
    .filter((trial) => !Number.isNaN(scoreOf(trial)))
    .map((trial) => {
      const failures = new Set(trial.failures);
      return {
        trial,
        failed: failures.size,
        marks: trial.rewards.map((own, task) => (failures.has(task) ? worst : own)),
      };
    });
  const pars = rows[0]?.marks.map((_, task) => mean(known(rows.map(({ marks }) => marks[task])))) ?? [];
  return rows
    .map(({ marks, ...row }) => {
      const leads = pars.map((par, task) => (marks[task] === null ? null : Number(marks[task]) - par));
      return { ...row, lead: mean(known(leads)) };
    })
    .sort((a, b) => (Math.abs(a.lead - b.lead) < ROUNDING ? a.failed - b.failed : b.lead - a.lead))
    .map(({ trial }) => trial);
}

import { countSteps, type FinishedGroup, type Hooks, planOf, train } from "@agl/algo-grpo/internal";
import { type Algorithm, type AlgorithmContext, type AlgorithmInputs, definePlugin, type Metrics } from "@agl/types";
import { mean, sum } from "@agl/utils";
import { countTips } from "./block.js";
import type { Episode } from "./episode.js";
import { label, labelOf, MODES, modeAt, slotOf } from "./modes.js";
import { Notebook } from "./notebook.js";
import { Novelty } from "./novelty.js";
import { removeTips } from "./off-policy.js";
import { type Empo2Config, type Empo2Options, empo2Schema, type Parts, splitParts } from "./options.js";

/** GRPO that explores with tips from its own attempts, and moves what it finds into weights that need no tips. */
export function empo2(options: Empo2Options): Algorithm {
  const [parts, rest] = splitParts("empo2", options);
  return definePlugin("empo2", empo2Schema, rest, (config) => ({
    async plan(inputs: AlgorithmInputs) {
      for (const task of inputs.train) slotOf(task, config);
      return planOf(inputs, config);
    },
    async run(ctx: AlgorithmContext) {
      warnOfLoneVisits(ctx, config);
      await train(ctx, config, await createHooks(ctx, parts, config));
    },
  }));
}

async function createHooks(ctx: AlgorithmContext, parts: Parts, config: Empo2Config): Promise<Hooks> {
  const { p, intrinsic, intrinsicCoef = config.maxScore / 100 } = config;
  const notebook = await Notebook.open(ctx, parts, config);
  const novelty = new Novelty(config.noveltyThreshold);
  await ctx.persist("empo2.novelty", novelty);
  let admitted = 0;

  async function intrinsicRewards(episodes: Episode[]): Promise<number[]> {
    if (intrinsic === "off" || intrinsicCoef === 0) return episodes.map(() => 0);
    if (intrinsic === "novelty") return notebook.clock.time(() => novelty.reward(episodes, notebook.embedder));
    return episodes.map(({ withTips, steps }) =>
      withTips ? sum(steps.map(({ call }) => 1 / (countTips(call) + 1))) : 0,
    );
  }

  return {
    admit(task) {
      // Under `sync` a step's groups share one draw. In a pool they train at different steps, so each has its own.
      const u = ctx.random("mode", ctx.step, config.schedule === "sync" ? 0 : admitted++)();
      return label(modeAt(u, config), slotOf(task, config));
    },

    async review(collected) {
      const episodes = collected.flatMap(({ results }) => results.map((result) => notebook.read(result)));
      // Tips that no rollout can ever see are not worth their compute.
      const { sentences, metrics } = await notebook.write(p > 0 ? episodes : []);
      const bonuses = (await intrinsicRewards(episodes)).map((reward) => intrinsicCoef * reward);
      const results = await Promise.all(
        episodes.map(async (episode, index) => {
          const [{ result }, intrinsicReward] = [episode, bonuses[index] as number];
          await notebook.annotate(episode, { intrinsicReward, tip: sentences.get(episode) });
          return { ...result, reward: result.reward === null ? null : result.reward + intrinsicReward };
        }),
      );
      return {
        groups: collected.map((group) => ({ ...group, results: results.splice(0, group.results.length) })),
        metrics: {
          ...describeModes(collected),
          ...metrics,
          "empo2/intrinsicReward": mean(bonuses),
          "time/memory": notebook.clock.lap(),
        },
      };
    },

    revise: (rows, loss, groups) => removeTips({ rows, loss, groups }, ctx.policy, config),
  };
}

function describeModes(groups: FinishedGroup[]): Metrics {
  const modes = groups.flatMap(({ results: [first] }) => (first ? MODES.indexOf(labelOf(first.rollout).mode) : []));
  const shares = MODES.map((mode, index) => [`empo2/share/${mode}`, mean(modes.map((own) => Number(own === index)))]);
  return { ...(new Set(modes).size === 1 && { "empo2/train_mode": modes[0] }), ...Object.fromEntries(shares) };
}

function warnOfLoneVisits(ctx: AlgorithmContext, config: Empo2Config): void {
  const slots = new Set(ctx.train.map((task) => slotOf(task, config))).size;
  const draws = countSteps(ctx, config) * config.tasksPerStep;
  if (config.p === 0 || draws >= 2 * slots) return;
  const problem = `This run draws ${draws} tasks from ${slots} slots, and a tip is read only when its slot comes up again.`;
  ctx.log.warn(`${problem} Set \`slot\` so that related tasks share one, or train for more steps.`);
}

import { type Algorithm, type AlgorithmContext, definePlugin } from "@agl/types";
import { label, slotOf } from "./modes.js";
import { Notebook } from "./notebook.js";
import { type AdaptConfig, type AdaptOptions, adaptSchema, type Parts, splitParts } from "./options.js";

/** Learns from tips alone: the weights stay as they are, and each step tries every training task again. */
export function empo2Adapt(options: AdaptOptions): Algorithm {
  const [parts, rest] = splitParts("empo2Adapt", options);
  return definePlugin("empo2Adapt", adaptSchema, rest, (config) => ({
    steps: config.trials,
    run: (ctx: AlgorithmContext) => adapt(ctx, parts, config),
  }));
}

async function adapt(ctx: AlgorithmContext, parts: Parts, config: AdaptConfig): Promise<void> {
  const { trials, copies, temperature, maxTokens } = config;
  const notebook = await Notebook.open(ctx, parts, config);
  while (ctx.step < trials) {
    // With no tasks there is still one draw, which says what is missing.
    const groups = ctx.draw(ctx.train.length || 1).map((task) => {
      const metadata = label("on-policy-with-tips", slotOf(task, config));
      return ctx.launch(task, { copies, metadata, sampling: { temperature, maxTokens } }).results;
    });
    const episodes = (await Promise.all(groups)).flat().map((result) => notebook.read(result));
    const { sentences, metrics } = await notebook.write(episodes);
    await Promise.all(episodes.map((episode) => notebook.annotate(episode, { tip: sentences.get(episode) })));
    await ctx.endStep({ ...metrics, "time/memory": notebook.clock.lap() });
  }
}

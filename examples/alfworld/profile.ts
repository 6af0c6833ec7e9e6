import { expertIteration, grpo } from "@agl/algo-grpo";
import { type SftOptions, sft } from "@agl/algo-sft";
import { defineConfig, sequence } from "@agl/core";
import type { AlfworldTask } from "@agl/env-alfworld";
import { parseOptions } from "@agl/types";
import { z } from "zod";
import { shorten } from "./notes.js";
import { setUp } from "./setup.js";

const SFT_GAMES = 60;
const SFT_BATCH = 4;

const paramsSchema = z.looseObject({
  sftSteps: z.int().min(0).optional(),
  method: z.enum(["grpo", "expertIteration", "sft"]).default("grpo").describe("What follows the warm start."),
});

/** A warm start on the expert's walkthroughs, and then GRPO. The three profiles differ only in GRPO's schedule. */
export const profile = (schedule: "sync" | "partial" | "async") =>
  defineConfig(async ({ params }) => {
    const { sftSteps: asked, method, ...others } = parseOptions("params", paramsSchema, params);
    const { recipe, world, train, config } = await setUp(others);
    const sftSteps = asked ?? recipe.sftSteps;

    // On a game that SFT has imitated, every rollout wins and the group ties. So GRPO plays the others.
    const stride = Math.max(2, Math.round(train.length / SFT_GAMES));
    const imitated = train.filter((_, index) => index % stride === 0 && (sftSteps > 0 || recipe.sftSteps > 0));
    const played = train.length > 1 ? train.filter((game) => !imitated.includes(game)) : train;

    async function demonstration({ seed, ...task }: AlfworldTask & { seed?: number }) {
      const spell = recipe.notes ? shorten : (command: string) => `Action: ${command}`;
      const replies = (await world.walkthrough(task, { seed })).map(spell);
      return config.agent.demonstrate(task, replies, { seed });
    }
    // This rate is for LoRA. Full weights keep their policy's own.
    const learningRate = recipe.policy.options?.lora === false ? undefined : 3e-3;
    const imitation: SftOptions = { demonstration, batchSize: SFT_BATCH, learningRate, learningRateDecay: "linear" };
    const warmStart = () => ({
      algorithm: sft({ ...imitation, steps: sftSteps }),
      // Each seed numbers the places afresh, so that the model learns to search and not where things were.
      train: Array.from({ length: sftSteps * SFT_BATCH }, (_, seed) => {
        return { ...(imitated[seed % imitated.length] as AlfworldTask), shuffle: true, seed };
      }),
      valEvery: sftSteps,
    });

    const pooled =
      schedule === "sync" ? undefined : ({ ...recipe.pooled, maxStaleness: 2, tailPolicy: "drop" } as const);
    const options = { ...recipe.grpo, ...pooled, schedule };
    const next = {
      grpo: () => grpo(options),
      expertIteration: () => expertIteration({ ...options, preset: undefined }),
      sft: () => sft(imitation),
    }[method]();
    return {
      ...config,
      train: played,
      algorithm: sftSteps > 0 ? sequence<AlfworldTask>(warmStart(), next) : next,
      // Room for every rollout of a step or pool.
      concurrency: Math.max(64, (pooled?.poolSize ?? recipe.grpo.tasksPerStep) * recipe.grpo.groupSize),
      saveEvery: 4,
      verify: { minGain: 0.05 },
    };
  });

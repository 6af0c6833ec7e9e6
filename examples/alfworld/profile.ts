import { grpo } from "@agl/algo-grpo";
import { defineConfig } from "@agl/core";
import { setUp } from "./setup.js";

/** The three profiles differ only in their schedule. */
export const profile = (schedule: "sync" | "partial" | "async") =>
  defineConfig(async ({ params }) => {
    const { recipe, train, config } = await setUp(params);
    const pooled =
      schedule === "sync" ? undefined : ({ ...recipe.pooled, maxStaleness: 2, tailPolicy: "drop" } as const);
    return {
      ...config,
      train,
      algorithm: grpo({ ...recipe.grpo, ...pooled, schedule }),
      // Room for every rollout of a step or pool, and for a small validation in one batch.
      concurrency: Math.max(64, (pooled?.poolSize ?? recipe.grpo.tasksPerStep) * recipe.grpo.groupSize),
      verify: { minGain: 0.05 },
    };
  });

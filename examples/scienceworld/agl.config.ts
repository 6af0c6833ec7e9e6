import { grpo } from "@agl/algo-grpo";
import { defineConfig, environmentAgent } from "@agl/core";
import { type ScienceworldTask, scienceworld } from "@agl/env-scienceworld";
import { parseOptions } from "@agl/types";
import { z } from "zod";
import { presets } from "./presets.js";

const TRAIN_VARIATIONS = 5;

const paramsSchema = z.strictObject({
  preset: z.enum(["small", "qwen-1.5b", "qwen-7b"]).default("small"),
  task: z
    .union([z.string(), z.array(z.string()).min(1)])
    .optional()
    .describe("A name, a list of them, or `all`."),
  maxTurns: z.int().min(1).optional(),
  jvms: z.int().min(1).optional(),
});

export default defineConfig(({ params }) => {
  const given = parseOptions("params", paramsSchema, params);
  const preset = presets[given.preset];
  const { task = preset.task, maxTurns = preset.agent.maxTurns, jvms = preset.world.jvms } = given;
  const world = scienceworld({ ...preset.world, jvms });

  /** The first variations of each task, from these splits in turn. */
  async function variations(splits: ("train" | "dev" | "test")[], count: (tasks: number) => number) {
    const names = task === "all" ? await world.names() : [task].flat();
    const chosen: ScienceworldTask[] = [];
    for (const name of names) {
      const own: ScienceworldTask[] = [];
      for (const split of splits) own.push(...(await world.tasks(name, split)));
      chosen.push(...own.slice(0, count(names.length)));
    }
    return chosen;
  }

  return {
    agent: environmentAgent(world, { ...preset.agent, maxTurns }),
    train: () => variations(["train"], () => TRAIN_VARIATIONS),
    val: () => variations(["test", "dev"], (tasks) => Math.ceil(preset.valTasks / tasks)),
    policy: preset.policy,
    algorithm: grpo(preset.grpo),
    rewardMode: "stepSum" as const,
    passReward: 100,
    // A rollout that waited for a JVM would spend its time limit on that.
    concurrency: jvms,
    valEvery: preset.valEvery,
    valTemperature: 0.4,
    saveEvery: preset.saveEvery,
  };
});

import { grpo } from "@agl/algo-grpo";
import { defineConfig, environmentAgent } from "@agl/core";
import { scienceworld } from "@agl/env-scienceworld";
import { parseOptions } from "@agl/types";
import { z } from "zod";
import { presets } from "./presets.js";

const TRAIN_VARIATIONS = 5;

const paramsSchema = z.strictObject({
  preset: z.enum(["small", "qwen-1.5b", "qwen-7b"]).default("small"),
  task: z.string().optional(),
  maxTurns: z.int().min(1).optional(),
  jvms: z.int().min(1).optional(),
});

export default defineConfig(({ params }) => {
  const given = parseOptions("params", paramsSchema, params);
  const preset = presets[given.preset];
  const { task = preset.task, maxTurns = preset.agent.maxTurns, jvms = preset.world.jvms } = given;
  const world = scienceworld({ ...preset.world, jvms });

  return {
    agent: environmentAgent(world, { ...preset.agent, maxTurns }),
    train: async () => (await world.tasks(task, "train")).slice(0, TRAIN_VARIATIONS),
    val: async () =>
      [...(await world.tasks(task, "test")), ...(await world.tasks(task, "dev"))].slice(0, preset.valTasks),
    policy: preset.policy,
    algorithm: grpo(preset.grpo),
    rewardMode: "stepSum" as const,
    // A rollout that waited for a JVM would spend its time limit on that.
    concurrency: jvms,
    valEvery: preset.valEvery,
    valTemperature: 0.4,
    saveEvery: preset.saveEvery,
  };
});

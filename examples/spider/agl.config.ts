import { appendFileSync } from "node:fs";
import { grpo } from "@agl/algo-grpo";
import { sft } from "@agl/algo-sft";
import { defineConfig, sequence, type TrainerEvent } from "@agl/core";
import type { SpiderTask } from "@agl/env-spider";
import { type Algorithm, parseOptions } from "@agl/types";
import { z } from "zod";
import { sqlAgent } from "./agent.js";
import { dataDir, questions, sample, usableTasks } from "./data.js";
import { demonstrate } from "./demonstrate.js";
import { byDatabase, divide } from "./order.js";
import { presets, WARM_START } from "./presets.js";
import { toWandb } from "./wandb.js";

const paramsSchema = z.strictObject({
  preset: z.enum(["laptop", "fast", "qwen", "llama"]).default("laptop"),
  activeAgent: z.string().optional().describe("Trains only the nodes whose names match, such as `write`."),
  sftSteps: z.int().min(0).optional(),
  valSize: z.int().min(1).optional(),
  valSplit: z.enum(["dev", "test", "test_dev_500"]).default("dev"),
  vote: z.int().min(2).optional().describe("Also scores a vote among so many sampled queries."),
  wandb: z.union([z.boolean(), z.string()]).default(false).describe("True, or the path of a Python that has wandb."),
});

export default defineConfig(({ params }) => {
  const { preset: name, activeAgent, valSplit, vote, wandb, ...changes } = parseOptions("params", paramsSchema, params);
  const preset = { ...presets[name](), ...changes };
  const dir = dataDir();
  const send = wandb ? toWandb(wandb === true ? "python3" : wandb, preset) : undefined;

  const { sftSteps, frugal } = preset;
  const ordered = (algorithm: Algorithm<SpiderTask>) => (frugal ? byDatabase(algorithm) : algorithm);
  let tasks: Promise<SpiderTask[]> | undefined;
  async function tasksFor(phase: "imitated" | "played"): Promise<SpiderTask[]> {
    tasks ??= questions(dir, "train").then((all) => (frugal ? usableTasks(dir, all) : all));
    return sftSteps > 0 ? divide(await tasks, sftSteps * WARM_START.batchSize)[phase] : tasks;
  }

  const demonstration = async (task: SpiderTask) => [await demonstrate(dir, preset.agent.schemaStyle, task)];
  const warmStart = () => ({
    algorithm: ordered(sft({ ...WARM_START, demonstration, steps: sftSteps })),
    train: () => tasksFor("imitated"),
    valEvery: sftSteps,
  });
  const rl = ordered(grpo(preset.grpo));

  return {
    agent: sqlAgent(dir, { ...preset.agent, vote }),
    train: () => tasksFor("played"),
    val: async () => sample(await questions(dir, valSplit), preset.valSize),
    policy: preset.policy,
    algorithm: sftSteps > 0 ? sequence(warmStart(), rl) : rl,
    adapter: { agentMatch: activeAgent },
    valEvery: preset.valEvery,
    concurrency: preset.concurrency,
    onEvent(event: TrainerEvent) {
      send?.(event);
      if (name === "fast" && event.type === "start" && process.env.GITHUB_OUTPUT) {
        appendFileSync(process.env.GITHUB_OUTPUT, `project_name=${preset.project}\nrun_name=${preset.experiment}\n`);
      }
    },
  };
});

import { appendFileSync } from "node:fs";
import { grpo } from "@agl/algo-grpo";
import { defineConfig, type TrainerEvent } from "@agl/core";
import type { SpiderTask } from "@agl/env-spider";
import { type Algorithm, parseOptions } from "@agl/types";
import { z } from "zod";
import { sqlAgent } from "./agent.js";
import { dataDir, questions, sample, shortTasks } from "./data.js";
import { demonstrate } from "./demonstrate.js";
import { presets, WARM_START } from "./presets.js";
import { byDatabase, warmStarted } from "./stages.js";
import { toWandb } from "./wandb.js";

const paramsSchema = z.strictObject({
  preset: z.enum(["laptop", "fast", "qwen", "llama"]).default("laptop"),
  activeAgent: z.string().optional().describe("Trains only the nodes whose names match, such as `write`."),
  sftSteps: z.int().min(0).optional(),
  valSize: z.int().min(1).optional(),
  wandb: z.union([z.boolean(), z.string()]).default(false).describe("True, or the path of a Python that has wandb."),
});

export default defineConfig(({ params }) => {
  const { preset: name, activeAgent, wandb, ...changes } = parseOptions("params", paramsSchema, params);
  const preset = { ...presets[name](), ...changes };
  const dir = dataDir();
  const send = wandb ? toWandb(wandb === true ? "python3" : wandb, preset) : undefined;

  let algorithm: Algorithm<SpiderTask> = grpo(preset.grpo);
  if (preset.sftSteps > 0) {
    const options = { ...WARM_START, steps: preset.sftSteps };
    algorithm = warmStarted(algorithm, options, (task) => demonstrate(dir, preset.agent.schemaStyle, task));
  }

  return {
    agent: sqlAgent(dir, preset.agent),
    async train() {
      const tasks = await questions(dir, "train");
      return preset.frugal ? shortTasks(dir, tasks) : tasks;
    },
    val: async () => sample(await questions(dir, "dev"), preset.valSize),
    policy: preset.policy,
    algorithm: preset.frugal ? byDatabase(algorithm) : algorithm,
    adapter: { agentMatch: activeAgent },
    // So the warm start is scored as it ends.
    valEvery: preset.sftSteps || preset.valEvery,
    concurrency: preset.concurrency,
    onEvent(event: TrainerEvent) {
      send?.(event);
      if (name === "fast" && event.type === "start" && process.env.GITHUB_OUTPUT) {
        appendFileSync(process.env.GITHUB_OUTPUT, `project_name=${preset.project}\nrun_name=${preset.experiment}\n`);
      }
    },
  };
});

export { commandAgent } from "./command-agent.js";
export { type Config, defineAgent, defineConfig, type TrainerOptions } from "./config.js";
export type { TrainerEvent } from "./events.js";
export { type RunRecord, readRun } from "./folder/run-folder.js";
export type { Hooks } from "./runner/hooks.js";
export { Runner, type RunnerOptions } from "./runner/runner.js";
export { readTasks } from "./tasks/load.js";
export type { RunSummary, Score } from "./trainer/summary.js";
export { type EvaluateOptions, type FitOptions, Trainer } from "./trainer/trainer.js";

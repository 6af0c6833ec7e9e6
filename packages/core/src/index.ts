export { commandAgent } from "./agents/command.js";
export { type EnvironmentAgent, type EnvironmentAgentOptions, environmentAgent } from "./agents/environment.js";
export {
  type Config,
  defineAgent,
  defineConfig,
  type Hooks,
  type TrainerEvent,
  type TrainerOptions,
} from "./config.js";
export { Runner, type RunnerOptions } from "./runner/runner.js";
export { readTasks } from "./tasks/load.js";
export { type PhaseOptions, sequence } from "./trainer/phases.js";
export { type EvaluateOptions, type FitOptions, type RunSummary, type Score, Trainer } from "./trainer/trainer.js";

export { type CodeAgentOptions, type CodeAgentOutput, codeAgent, prepareTasks } from "./agent.js";
export { e2bExecutor } from "./e2b.js";
export type { Executor } from "./executor.js";
export { localExecutor } from "./local.js";
export { quickjsExecutor } from "./quickjs.js";

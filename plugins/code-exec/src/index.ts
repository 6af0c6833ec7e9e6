export { type CodeAgentOutput, codeAgent } from "./agent.js";
export { e2bExecutor } from "./e2b.js";
export type { Executor } from "./executor.js";
export { localExecutor } from "./local.js";
export type { CodeAgentOptions } from "./options.js";
export { prepareTasks } from "./prompt.js";
export { quickjsExecutor } from "./quickjs.js";

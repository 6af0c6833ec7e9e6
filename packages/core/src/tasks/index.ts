export { loadTasks, type TaskSource, type TaskSources } from "./load.js";
export type { TaskSchema } from "./schema.js";

export type { RecordedCall, RecordedEpisode } from "./format.js";
export { readEpisodes } from "./reader.js";
export { createRecorder, type RecorderOptions } from "./recorder.js";
export { type RecordedTask, recordedTasks } from "./tasks.js";

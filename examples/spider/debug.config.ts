import { defineConfig } from "@agl/core";
import { sqlAgent } from "./agent.js";
import { dataDir, questions } from "./data.js";
import { presets } from "./presets.js";

// The whole graph on ten questions, one at a time, with the hosted model that `--llm URL --model NAME` gives.
export default defineConfig({
  agent: sqlAgent(dataDir(), presets.qwen().agent),
  val: async () => (await questions(dataDir(), "dev")).slice(0, 10),
  concurrency: 1,
  valTemperature: 0.7,
});

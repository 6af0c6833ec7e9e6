import { defineConfig } from "@agl/core";
import config from "./agl.config.js";
import { correct, ranCode } from "./rewards.js";

// Rewards the right answer. Half is still paid for running code, or at first nearly every group would tie at 0.
export default defineConfig({
  ...config,
  rewards: { correct: { fn: correct, weight: 0.5 }, ranCode: { fn: ranCode, weight: 0.5 } },
});

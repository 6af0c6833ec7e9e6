import { defineConfig } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import { agent, locks } from "./agent.js";
import { bestOfFour } from "./best-of-four.js";
import { turnCredit } from "./turn-credit.js";

export default defineConfig(({ params }) => ({
  agent,
  train: locks,
  val: 0.2,
  rewardMode: "stepSum",
  policy: bigramPolicy(),
  algorithm: params.bestOfFour ? bestOfFour(Number(params.bestOfFour)) : turnCredit({ steps: 6 }),
}));

import { Trainer } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import { vi } from "vitest";
import { toy } from "./toy.js";

export function setUp(changes = {}) {
  const logger = { debug() {}, info() {}, warn: vi.fn(), error: vi.fn() };
  const lines = [];
  const onEvent = (event) => {
    if (event.type === "step") lines[event.step] = event.metrics;
    changes.onEvent?.(event);
  };
  const config = toy({ logger, ...changes, onEvent });
  const trainer = new Trainer(config);
  return { trainer, logger, lines, fit: (options = {}) => trainer.fit(config.agent, options) };
}

/** Launches one group on the first task, and hands back its results. */
export async function oneGroup(changes, copies = 2) {
  let results = [];
  const algorithm = {
    name: "oneGroup",
    learns: false,
    async run(ctx) {
      results = await ctx.launch(ctx.train[0], { copies }).results;
    },
  };
  const run = setUp({ algorithm, ...changes });
  await run.fit();
  return { ...run, results, rewards: results.map(({ reward }) => reward) };
}

export const never = () => new Promise(() => {});

/** The bigram policy, with the members that `changes(policy)` gives in place of its own. */
export function altered(changes, plugin = bigramPolicy()) {
  async function open(options) {
    const policy = await plugin.open(options);
    return Object.assign(policy, changes({ ...policy }));
  }
  return { ...plugin, open };
}

/** An algorithm that takes steps, and never touches the model. */
export const idle = (steps) => ({
  name: "idle",
  steps,
  async run(ctx) {
    while (ctx.step < steps) await ctx.endStep();
  },
});

/** The steps that had finished when a rollout was launched, from its context or its result. */
export const stepOf = ({ rollout }) => rollout.metadata["agl.step"];

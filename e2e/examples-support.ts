import { Trainer } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import { listen } from "@agl/utils/http";
import { onTestFinished } from "vitest";
import { inRepository } from "./support/agl.js";

const logger = { debug() {}, info() {}, warn() {}, error() {} };

/** An example's config as it ships, and the options that run it from its folder. */
export async function example(name, params = {}) {
  const root = inRepository(`examples/${name}`);
  const { default: config } = await import(`${root}/agl.config.ts`);
  return { ...(typeof config === "function" ? await config({ params }) : config), root };
}

/** Trains for two small steps with the bigram policy, and gives each step's metrics. */
export async function trainToy({ root, ...config }, changes = {}) {
  const steps = [];
  await new Trainer({
    ...config,
    policy: bigramPolicy(),
    algorithm: config.algorithm.with({ steps: 2, tasksPerStep: 1, groupSize: 3 }),
    onEvent: (event) => event.type === "step" && event.metrics["train/rows"] !== undefined && steps.push(event.metrics),
    logger,
    ...changes,
  }).fit(config.agent, { root, limit: 2 });
  return steps;
}

/** Serves a model whose reply to some messages is `script(messages)`: a text, or an assistant's message. */
export async function scriptedModel(script) {
  const server = await listen(async (request) => {
    const reply = script((await request.json()).messages);
    const message = { role: "assistant", ...(typeof reply === "string" ? { content: reply } : reply) };
    return Response.json({ choices: [{ message }] });
  }, {});
  onTestFinished(() => server.close());
  return { baseURL: server.url, model: "scripted" };
}

/** The example's validation score when `script` stands in for the model. */
export async function scoreWith({ root, ...config }, script, limit = 4) {
  const trainer = new Trainer({ ...config, policy: undefined, llm: await scriptedModel(script), logger });
  const { mean, missing } = await trainer.evaluate(config.agent, { root, limit });
  return missing > 0 ? `${missing} rollouts had no reward` : mean;
}

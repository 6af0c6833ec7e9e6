import { grpo } from "@agl/algo-grpo";
import { Trainer } from "@agl/core";
import { judge } from "@agl/reward-judge";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import { listen } from "@agl/utils/http";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";

const KEY = "sk-judge-0123456789";

async function agent(content, { llm }) {
  const client = new OpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  await client.chat.completions.create({ model: llm.model, messages: [{ role: "user", content }], max_tokens: 1 });
}

/** Trains with a judge. `tamper` changes the honest scores, or replaces the whole response. */
async function train(steps, tamper = (scores) => scores, player = agent) {
  const server = await listen(async (request) => {
    const { task, attempts } = JSON.parse((await request.json()).messages[1].content);
    const honest = attempts.map(({ id, transcript }) => {
      const isLetter = /^[a-z]$/i.test(transcript.at(-1).content);
      return { id, score: Number(isLetter), reason: isLetter ? "A letter." : "No letter." };
    });
    const scores = tamper(honest, task);
    if (scores instanceof Response) return scores;
    return Response.json({ choices: [{ message: { content: JSON.stringify({ scores }) } }] });
  }, {});
  const [store, lines, metrics] = [memoryStore(), [], []];
  onTestFinished(() => Promise.all([server.close(), store.close()]));

  const log = (line) => lines.push(line);
  await new Trainer({
    policy: bigramPolicy(),
    algorithm: grpo({ steps, tasksPerStep: 3, groupSize: 8 }),
    rewards: {
      letter: judge({ rubric: "A letter.", llm: { baseURL: server.url, apiKey: KEY, model: "m" }, retries: 0 }),
    },
    store,
    logger: { debug: log, info: log, warn: log, error: log },
    onEvent: (event) => event.type === "step" && metrics.push(event.metrics),
  }).fit(player, { train: ["good?", "short?", "refused?"] });

  const { items } = await store.listRollouts();
  const rollouts = await Promise.all(items.map(async ({ id, input }) => ({ input, spans: await store.listSpans(id) })));
  const scores = rollouts.flatMap(({ input, spans }) =>
    spans
      .filter(({ attributes }) => "agl.score.value" in attributes)
      .map(({ attributes }) => ({ input, ...attributes })),
  );
  return { lines, metrics, rollouts, scores };
}

test("a model learns from a judge alone, and every score is stored with its reason", async () => {
  const { metrics, scores } = await train(6);
  expect(metrics[0]["train/reward/letter"]).toBeLessThan(0.5);
  expect(metrics.at(-1)["train/reward/letter"]).toBeGreaterThan(0.8);
  expect(scores).toHaveLength(6 * 3 * 8);
  const verdicts = new Set(scores.map((score) => `${score["agl.score.value"]} ${score["agl.score.reason"]}`));
  expect(verdicts).toEqual(new Set(["0 No letter.", "1 A letter."]));
});

test("a judge that refuses or gives too few scores costs those groups alone, and its key appears nowhere", async () => {
  const { lines, metrics, rollouts, scores } = await train(3, (scores, task) => {
    if (task === "refused?") return new Response(`Bad key ${KEY}`, { status: 401 });
    return task === "short?" ? scores.slice(1) : scores;
  });
  expect(metrics.map((step) => step["train/missing"])).toEqual([16, 16, 16]);
  expect(scores.map(({ input }) => input)).toEqual(Array(24).fill("good?"));
  expect(lines.join("\n")).toMatch(/`letter`.*no score for the id 1/);
  expect(lines.join("\n")).toMatch(/`letter`.*answered 401/);
  expect(JSON.stringify([lines, rollouts])).not.toContain(KEY);
});

test("a judge that is down stops the run, where the agent's own reward would be only a part of the whole", async () => {
  const down = () => new Response("", { status: 503 });
  const run = train(5, down, (...args) => agent(...args).then(() => 0.25));
  await expect(run).rejects.toThrow(/nothing to train on.*missingReward/);
});

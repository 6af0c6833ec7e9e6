import { readFileSync } from "node:fs";
import { bigramPolicy } from "@agl/testing";
import { describe, expect, test } from "vitest";
import { example, scoreWith, trainToy } from "./examples-support.js";

const last = (messages) => messages.at(-1).content;

test.each(["ai-sdk", "langgraph", "openai-agents"])("%s trains on a model that writes nonsense", async (name) => {
  const expected = { "train/missing": 0, "train/rows": 3, "train/reward": 0 };
  expect(await trainToy(await example(name))).toMatchObject([expected, expected]);
});

test("ai-sdk pays half for each field of the booking", async () => {
  const config = await example("ai-sdk");
  const rows = readFileSync(`${config.root}/bookings.csv`, "utf8").split("\n");
  const booking = (changes) => (messages) => {
    const row = rows.find((row) => row.includes(last(messages)));
    const [city, nights] = row.split(",").slice(-2);
    return JSON.stringify({ city, nights: Number(nights), ...changes });
  };
  expect(await scoreWith(config, booking({}))).toBe(1);
  expect(await scoreWith(config, booking({ nights: 99 }))).toBe(0.5);
  expect(await scoreWith(config, booking({ nights: "many" }))).toBe(0);
});

test("openai-agents pays half for the lookup, once, and half for the reply", async () => {
  const config = await example("openai-agents");
  const call = (id, order) => ({ id, type: "function", function: { name: "track", arguments: `{"order":${order}}` } });
  const lookUp = (messages, slip = 0) => {
    const { content } = messages.findLast(({ role }) => role === "user");
    const order = Number(content.match(/(?:where is|find) order (\d+)/i)[1]) + slip;
    return { tool_calls: [call(`a${messages.length}`, order), call(`b${messages.length}`, order)] };
  };
  const play = (reply, slip) => (messages) =>
    messages.at(-1).role === "user" ? lookUp(messages, slip) : reply(messages);
  expect(await scoreWith(config, play(last, 0))).toBe(1);
  expect(
    await scoreWith(
      config,
      play(() => "Who knows?", 0),
    ),
  ).toBe(0.5);
  expect(await scoreWith(config, play(lookUp, 0))).toBe(0.5);
  expect(await scoreWith(config, play(last, 7))).toBe(0);
});

describe("langgraph", () => {
  test("pays when the searcher finds the product and the writer gives its price", async () => {
    const config = await example("langgraph");
    const searchFor = (product) => (messages) => (messages[0].content.startsWith("Name") ? product : last(messages));
    expect(await scoreWith(config, searchFor("blender"))).toBe(1);
    expect(await scoreWith(config, searchFor("heater"))).toBe(0);
  });

  /** The roles whose tokens reached the policy's learner. */
  async function trainedRoles(changes) {
    const prompts = [];
    const plugin = bigramPolicy();
    async function open(options) {
      const policy = await plugin.open(options);
      const learn = policy.forwardBackward.bind(policy);
      policy.forwardBackward = (rows, ...rest) => {
        prompts.push(...rows.map(({ prompt }) => Buffer.from(prompt).toString()));
        return learn(rows, ...rest);
      };
      return policy;
    }
    // Rollouts that tie are never sent to the learner.
    const rewards = { rank: ({ results }) => results.map((_, index) => index) };
    const steps = await trainToy(await example("langgraph"), { policy: { ...plugin, open }, rewards, ...changes });
    const roles = prompts.map((prompt) => (prompt.includes("Name the product") ? "searcher" : "writer"));
    return { roles: [...new Set(roles)].sort(), steps };
  }

  test("records both roles and trains only the searcher", async () => {
    const { roles, steps } = await trainedRoles({});
    expect(roles).toEqual(["searcher"]);
    expect(steps.map((step) => [step["calls/captured"], step["calls/dropped/unselected"]])).toEqual([
      [6, 3],
      [6, 3],
    ]);
  });

  test("trains whichever roles `agentMatch` names", async () => {
    expect((await trainedRoles({ adapter: { agentMatch: /^writer$/ } })).roles).toEqual(["writer"]);
    expect((await trainedRoles({ adapter: {} })).roles).toEqual(["searcher", "writer"]);
  });
});

import { readFileSync } from "node:fs";
import { environmentAgent, Trainer } from "@agl/core";
import { bigramPolicy } from "@agl/testing";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { scriptedModel } from "./examples-support.js";
import { aglJson, inRepository, project } from "./support/agl.js";

const logger = { debug() {}, info() {}, warn() {}, error() {} };
const ACTIONS = ["go to shelf 1", "go to shelf 12", "take red mug from shelf 1", "look", "-"];

/** Pays 1 for each of its first `length` steps, and keeps what it is sent. */
function corridor({ length = 3, actions = ACTIONS, step = undefined } = {}) {
  const seen = { actions: [], open: 0 };
  async function open() {
    let place = 0;
    seen.open++;
    async function advance(action) {
      seen.actions.push(action);
      return { observation: { text: `room ${++place}`, actions, info: { place } }, reward: 1, done: place === length };
    }
    return { first: { text: "the task", actions }, step: step ?? advance, close: async () => void seen.open-- };
  }
  return { seen, open };
}

/** One rollout against a scripted model: its result, and the text of each prompt. */
async function run(environment, options, reply = () => "Hmm.\nAction: LOOK", settings = {}) {
  const prompts = [];
  const llm = await scriptedModel((messages) => reply(prompts.push(messages.map(({ content }) => content))));
  const keep = vi.fn(() => [null]);
  const agent = environmentAgent(environment, options);
  const score = await new Trainer({ llm, logger, rewards: { keep }, ...settings }).evaluate(agent, { val: [{}] });
  return { score, result: keep.mock.lastCall[0].results[0], prompts };
}

const bare = { system: "", prompt: ({ text }) => text };

describe("a reply", () => {
  const readings = [
    ["I think.\nAction: go to shelf 1\nAction: look\nThat is all.", "look"],
    ["**Action:**\n`go to shelf 12`", "go to shelf 12"],
    ["First this.\n```\nlook\n```\n", "look"],
    ["action: Go To Shelf 1", "go to shelf 1"],
    ["I will go to shelf 12 now.", "go to shelf 12"],
    ["take red mug", "take red mug from shelf 1"],
    ["take mug from the shelf 1", "take red mug from shelf 1"],
    ["go north", "go north"],
    ["outlook", "outlook"],
    ["-", "-"],
    ["?", "?"],
    ["", ""],
  ];

  test.each(readings)("%j is the action %j", async (reply, action) => {
    const environment = corridor();
    await environmentAgent(environment).demonstrate({}, [reply]);
    expect(environment.seen.actions).toEqual([action]);
  });

  test("is left as it is without `snap`, or where the environment lists no actions", async () => {
    const [unsnapped, free] = [corridor(), corridor({ actions: [] })];
    await environmentAgent(unsnapped, { snap: false }).demonstrate({}, ["LOOK"]);
    await environmentAgent(free).demonstrate({}, ["LOOK"]);
    expect([unsnapped.seen.actions, free.seen.actions]).toEqual([["LOOK"], ["LOOK"]]);
  });

  test("becomes an allowed action or stays the model's own text, whatever it holds", async () => {
    const words = fc.array(fc.oneof(fc.constantFrom("go", "to", "shelf", "1", "Action:", "\n", "`"), fc.string()));
    const property = fc.asyncProperty(words, async (parts) => {
      const [environment, reply] = [corridor(), parts.join(" ")];
      await environmentAgent(environment).demonstrate({}, [reply]);
      const [action] = environment.seen.actions;
      return ACTIONS.includes(action) || (reply.includes(action) && !action.includes("\n"));
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("the prompt", () => {
  test("lists the admissible actions, and holds the actions that were taken", async () => {
    const { prompts } = await run(corridor({ actions: ["look", "wait"] }), {});
    const listed = "\n\nAdmissible actions: look, wait";
    expect(prompts[1]).toEqual([expect.stringContaining("Action:"), `the task${listed}`, "look", `room 1${listed}`]);
  });

  test("holds the model's own words with `recordOriginalAction`", async () => {
    const { prompts } = await run(corridor(), { ...bare, recordOriginalAction: true });
    expect(prompts[1]).toEqual(["the task", "Hmm.\nAction: LOOK", "room 1"]);
  });

  test("keeps the whole task when the window and the cut drop the rest", async () => {
    const { prompts } = await run(corridor({ length: 9 }), { ...bare, history: 2, maxTurns: 5 });
    expect([prompts.length, prompts.at(-1)]).toEqual([5, ["the task", "look", "room 3", "look", "room 4"]]);
    const latest = await run(corridor({ length: 9 }), { ...bare, history: 0, maxTurns: 3 });
    expect(latest.prompts).toEqual([["the task"], ["the task\nroom 1"], ["the task\nroom 2"]]);
    expect((await run(corridor(), { ...bare, maxObservationLength: 2 })).prompts[1]).toEqual([
      "the task",
      "look",
      "ro…",
    ]);
  });

  test.each([{}, { history: 1 }, { history: 0 }, { recordOriginalAction: true }])(
    "is the same in a demonstration: %j",
    async (more) => {
      const replies = ["look", "Action: go to shelf 1", "look", "look"];
      const { prompts } = await run(corridor({ length: 4 }), more, (turn) => replies[turn - 1]);
      const chats = await environmentAgent(corridor({ length: 4 }), more).demonstrate({}, replies);
      const imitated = chats.flatMap(({ messages }) =>
        messages.flatMap(({ role, weight }, index) =>
          role === "assistant" && weight !== 0 ? [messages.slice(0, index + 1).map(({ content }) => content)] : [],
        ),
      );
      expect(imitated).toEqual(prompts.map((prompt, turn) => [...prompt, replies[turn]]));
      expect(chats.length === 1).toBe("recordOriginalAction" in more);
    },
  );
});

describe("the reward", () => {
  const reward = ({ reward, valid }) => 10 * reward - (valid ? 0 : 1);
  const clumsy = (turn) => (turn === 2 ? "dance" : "look");

  test.each(["final", "stepSum"])("is the sum of the shaped steps under %s", async (rewardMode) => {
    const { score, result } = await run(corridor(), { reward }, clumsy, { rewardMode });
    expect(score.mean).toBe(29);
    expect(result.output).toEqual({ actions: ["look", "dance", "look"], info: { place: 3 } });
    expect(score.metrics).toMatchObject({ "val/agent/turns": 3, "val/agent/environmentReward": 3 });
    expect(score.metrics["val/agent/invalid"]).toBeCloseTo(1 / 3);
    expect(result.spans.find(({ name }) => name === "agl.observation").attributes["agl.observation.text"]).toBe(
      "room 3",
    );
  });

  test("is reported at each step with `stepRewards`", async () => {
    const { score, result } = await run(corridor(), { reward, stepRewards: true }, clumsy, { rewardMode: "stepSum" });
    expect([score.mean, result.rewards]).toEqual([29, [10, 9, 10]]);
  });
});

test.each([
  ["throws", () => Promise.reject(new Error("on fire")), /on fire/],
  ["forgets its reward", async () => ({ observation: { text: "" }, done: true }), /step\(\): `reward` is missing/],
])("an environment that %s fails the rollout, and is closed", async (_, step, message) => {
  const environment = corridor({ step });
  await expect(run(environment, {})).rejects.toThrow(message);
  expect(environment.seen.open).toBe(0);
});

test("an episode that outgrows the context has no reward, whatever it had reported, and is closed", async () => {
  const [short, endless] = [corridor({ length: 1 }), corridor({ length: 1000 })];
  const either = { open: ({ long }) => (long ? endless : short).open() };
  const agent = environmentAgent(either, { ...bare, maxTokens: 1, stepRewards: true });
  const trainer = new Trainer({ policy: bigramPolicy({ contextLength: 100 }), rewardMode: "stepSum", logger });
  const { mean, missing } = await trainer.evaluate(agent, { val: [{ long: false }, { long: true }] });
  expect([mean, missing, endless.seen.open]).toEqual([1, 1, 0]);
  expect(endless.seen.actions.length).toBeGreaterThan(1);
});

test("refuses what is not an environment, and a misspelt option", () => {
  expect(() => environmentAgent(corridor)).toThrow(/expected an environment/);
  expect(() => environmentAgent(corridor(), { maxTurn: 3 })).toThrow(/Did you mean `maxTurns`/);
});

test("the guide's environment runs as it is printed, and a player that bisects wins it", async () => {
  const [, source] = readFileSync(inRepository("docs/extending.md"), "utf8").match(
    /## An environment.*?```ts\n(.*?)```/s,
  );
  const llm = await scriptedModel((messages) => {
    let [low, high] = [1, 9];
    for (const [index, { content }] of messages.entries()) {
      if (content.startsWith("Higher")) low = Number(messages[index - 1].content) + 1;
      if (content.startsWith("Lower")) high = Number(messages[index - 1].content) - 1;
    }
    return String((low + high) >> 1);
  });
  const flags = ["--llm", llm.baseURL, "--model", llm.model];
  expect(source.trim().split("\n").length).toBeLessThanOrEqual(30);
  expect(await aglJson(project({ "agl.config.ts": source }), ["eval", ...flags])).toMatchObject({
    mean: 1,
    missing: 0,
  });
});

describe("with `constrain`", () => {
  test("an untrained model makes no invalid move", async () => {
    const invalidShare = async (constrain) => {
      const agent = environmentAgent(corridor(), { constrain, snap: false, maxTokens: 32 });
      const trainer = new Trainer({ policy: bigramPolicy(), logger, valSamples: 4 });
      return (await trainer.evaluate(agent, { val: [{}] })).metrics["val/agent/invalid"];
    };
    expect([await invalidShare(true), await invalidShare(false)]).toEqual([0, 1]);
  });

  test("a demonstration holds the bare action, under a system message that asks for that", async () => {
    const [{ messages }] = await environmentAgent(corridor(), { constrain: true }).demonstrate({}, [
      "Action: LOOK",
      "-",
    ]);
    expect(messages[0].content).toMatch(/Reply with your next action/);
    expect(messages.filter(({ role }) => role === "assistant").map(({ content }) => content)).toEqual(["look", "-"]);
  });
});

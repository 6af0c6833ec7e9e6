import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { alfworld, generateGames } from "../src/index.js";
import { data, edited, file, games, original, world } from "./support.js";

async function play(task, commands, { seed = 0, environment = world } = {}) {
  const episode = await environment.open(task, { seed });
  const steps = [];
  for (const command of commands) steps.push(await episode.step(command));
  return steps;
}

/** A closed cabinet and a shelf at one spot, and a table at another. One mug is to go on the table. */
const room = (mugIn = "Cabinet_bar_a") => `(define (problem room) (:domain small-house)
  (:objects agent1 - agent start here there - location Mug_bar_a Mug_bar_b Cup_bar_a - object
    Cabinet_bar_a Shelf_bar_a Table_bar_a - receptacle)
  (:init (atLocation agent1 start) (openable Cabinet_bar_a) (receptacleAtLocation Cabinet_bar_a here)
    (receptacleAtLocation Shelf_bar_a here) (receptacleAtLocation Table_bar_a there) ; (opened Cabinet_bar_a)
    (inReceptacle Mug_bar_b ${mugIn}) (inReceptacle Mug_bar_a ${mugIn}) (inReceptacle Cup_bar_a ${mugIn})
    (pickupable Mug_bar_a) (pickupable Mug_bar_b))
  (:goal (exists (?o - object) (inReceptacle ?o Table_bar_a))))`;
const inRoom = (mugIn) =>
  edited({
    pddl_problem: () => room(mugIn),
    grammar: (text) => text.replace(/to: [^.]*/, "to: put a mug in table"),
  });

describe("an episode", () => {
  test("numbers and lists things as ALFWorld does, and pays once, on winning", async () => {
    const commands = ["go to cabinet 1", "open cabinet 1", "take mug 2 from cabinet 1", "go to table 1"];
    const steps = await play(inRoom(), [...commands, " move mug 2 to table 1 ", "inventory"]);
    expect(steps.map(({ observation, reward, done }) => [observation.text, reward, done])).toEqual([
      ["You arrive at cabinet 1. The cabinet 1 is closed.", 0, false],
      ["You open the cabinet 1. The cabinet 1 is open. In it, you see a cup 1, a mug 2, and a mug 1.", 0, false],
      ["You pick up the mug 2 from the cabinet 1.", 0, false],
      ["You arrive at table 1. On the table 1, you see nothing.", 0, false],
      ["You move the mug 2 to the table 1.", 1, true],
      ["You are not carrying anything.", 0, true],
    ]);
  });

  test("reaches every receptacle at the player's spot, and offers no way to go to them", async () => {
    const [{ observation }] = await play(inRoom(), ["go to shelf 1"]);
    const expected = ["examine cabinet 1", "examine shelf 1", "go to table 1", "inventory", "open cabinet 1"];
    expect(observation.actions).toEqual(expected);
  });

  test("ignores a command that is not admissible, and counts it towards the limit", async () => {
    const environment = alfworld({ maxNbStepsPerEpisode: 2 });
    expect(await play(inRoom(), ["Go to table 1", "__proto__"], { environment })).toMatchObject([
      { observation: { text: "Nothing happens.", actions: expect.arrayContaining(["go to table 1"]) }, done: false },
      { observation: { text: "Nothing happens." }, reward: 0, done: true, truncated: true },
    ]);
  });

  test("shares nothing with another of the same game", async () => {
    const task = inRoom();
    const waiting = await world.open(task);
    await play(task, ["go to cabinet 1", "open cabinet 1"]);
    expect((await waiting.step("go to cabinet 1")).observation.text).toMatch(/is closed/);
  });

  test("with `shuffle` numbers things by its seed", async () => {
    const task = { ...inRoom("Shelf_bar_a"), shuffle: true };
    const seen = async (seed) => (await play(task, ["go to shelf 1"], { seed }))[0].observation.text;
    expect(new Set(await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(seen))).size).toBe(2);
    expect(await seen(3)).toBe(await seen(3));
  });
});

describe("the expert", () => {
  test("wins small and large games of every type", async () => {
    await generateGames(data, { split: "valid_seen", count: 36, places: 25, things: 40 });
    const environment = alfworld({ data, maxNbStepsPerEpisode: 500 });
    for (const task of [...games, ...(await world.games("valid_seen"))]) {
      const steps = await play(task, await world.walkthrough(task), { environment });
      expect(steps.at(-1), task.game).toMatchObject({ reward: 1, done: true });
    }
  });

  test("does not know where a thing is until it has seen it", async () => {
    const [onShelf, shutAway] = [await world.walkthrough(inRoom("Shelf_bar_a")), await world.walkthrough(inRoom())];
    expect(onShelf.slice(0, 2)).toEqual(["go to shelf 1", "take mug 2 from shelf 1"]);
    expect(shutAway.slice(0, 3)).toEqual(["go to shelf 1", "examine cabinet 1", "open cabinet 1"]);
  });

  test("takes the wording of its commands from the game", async () => {
    const task = edited({ grammar: (text) => text.replace("move {o} to {r}", "put {o} in/on {r}") });
    expect((await world.walkthrough(task)).at(-1)).toMatch(/^put \w+ 1 in\/on \w+ 1$/);
  });

  test("says when a game cannot be won", async () => {
    const task = edited({ pddl_problem: (text) => text.replaceAll("(pickupable", "(heavy") });
    await expect(world.walkthrough(task)).rejects.toThrow(/found no way to win/);
  });
});

describe("a split", () => {
  const types = async (options) => (await alfworld({ data, ...options }).games("valid_train")).map(({ type }) => type);

  test("is narrowed by type, and cut to a count without losing types", async () => {
    expect(new Set(await types({ taskTypes: [2, "pick_two_obj_and_place"] }))).toEqual(
      new Set(["look_at_obj_in_light", "pick_two_obj_and_place"]),
    );
    expect(new Set(await types({ numTrainGames: 6 })).size).toBe(6);
  });

  test("leaves out games that are unsolvable, sliced or movable", async () => {
    const trials = { Mug: true, Cup: false, Pan: undefined, AppleSliced: true, movable: true };
    for (const [name, solvable] of Object.entries(trials)) {
      const folder = `json_2.1.1/train/pick_and_place_simple-${name}/trial`;
      mkdirSync(join(data, folder), { recursive: true });
      file(JSON.stringify({ ...original, solvable }), `${folder}/game.tw-pddl`);
    }
    expect(await world.games("train")).toMatchObject([{ game: expect.stringContaining("Mug") }]);
  });

  test("obeys ALFWorld's YAML, under the options, and takes an empty path for none", async () => {
    const config = file("env:\n  task_types: [1]\ndataset:\n  num_train_games: 1\nlogic: {}\n");
    expect(await types({ config })).toEqual(["pick_and_place_simple"]);
    expect(await types({ config, taskTypes: [2] })).toEqual(["look_at_obj_in_light"]);
    expect(await types({ config: "" })).toHaveLength(12);
  });

  test.each([
    [{ data: "nowhere" }, /games are missing: cannot read .*nowhere.*ALFWORLD_DATA/],
    [{ config: "absent.yaml" }, /Cannot read the ALFWorld config absent\.yaml/],
    [{ config: file("env: [") }, /is not YAML/],
    [{ config: file("env:\n  task_types: [7]") }, /env\.task_types\.0/],
  ])("names what is wrong (%#)", async (options, message) => {
    await expect(types(options)).rejects.toThrow(message);
  });
});

// ALFWorld's own games, and episodes recorded from TextWorld. They are not in the repository.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { randomStream, shuffled } from "@agl/utils";
import { describe, expect, test } from "vitest";
import { alfworld } from "../src/index.js";
import { tasksIn } from "./other-tasks.js";
import { file } from "./support.js";

const data = join(process.env.AGL_TEST_DATA ?? "", "alfworld");
const present = Boolean(process.env.AGL_TEST_DATA) && existsSync(data);

describe.skipIf(!present)("the official games (set AGL_TEST_DATA)", () => {
  const world = alfworld({ data, maxNbStepsPerEpisode: 1000 });
  const transcripts = () =>
    readFileSync(join(data, "transcripts.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  test("every recorded episode replays exactly", async () => {
    let count = 0;
    for (const { game, observation, admissible, steps } of transcripts()) {
      const episode = await world.open({ game });
      const played = [];
      for (const { command } of steps) {
        const { observation, reward } = await episode.step(command);
        played.push({ command, observation: observation.text, admissible: observation.actions, won: reward === 1 });
      }
      expect([episode.first.text, episode.first.actions, played], game).toEqual([observation, admissible, steps]);
      count += steps.length;
    }
    expect(count).toBe(4259);
  });

  test("the expert wins every game in both wordings, with admissible commands only", async () => {
    const games = new Set(transcripts().map(({ game }) => game));
    expect(games.size).toBe(150);
    for (const [seed, game] of [...games].entries()) {
      for (const task of [{ game }, { game, shuffle: true }]) {
        const episode = await world.open(task, { seed });
        let last = { observation: episode.first, reward: 0 };
        for (const command of await world.walkthrough(task, { seed })) {
          expect(last.observation.actions, game).toContain(command);
          last = await episode.step(command);
        }
        expect(last.reward, game).toBe(1);
      }
    }
  });

  test("the expert wins other tasks in the same rooms", async () => {
    const random = randomStream("other tasks");
    const kinds = new Set();
    for (const path of new Set(transcripts().map(({ game }) => game))) {
      const game = JSON.parse(readFileSync(join(data, path), "utf8"));
      const [room] = game.pddl_problem.split("(:goal");
      for (const { kind, sentence, goal } of shuffled(tasksIn(room), random).slice(0, 3)) {
        const grammar = game.grammar.replace(/Your task is to: [^"]*/, `Your task is to: ${sentence}.`);
        const task = { game: file(JSON.stringify({ ...game, grammar, pddl_problem: `${room}(:goal ${goal}))` })) };
        await expect(world.walkthrough(task), `${sentence}, in ${path}`).resolves.toBeInstanceOf(Array);
        kinds.add(kind);
      }
    }
    expect(kinds.size).toBe(6);
  });

  test("a split leaves out the unsolvable games", async () => {
    const splits = await Promise.all(["valid_train", "valid_seen", "valid_unseen"].map((split) => world.games(split)));
    expect(splits.map((games) => games.length)).toEqual([60, 36, 42]);
  });
});

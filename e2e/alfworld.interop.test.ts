import { cpSync, existsSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { alfworld, generateGames } from "@agl/env-alfworld";
import { afterEach, expect, test, vi } from "vitest";
import { shorten, withNotes } from "../examples/alfworld/notes.js";
import { example, scoreWith, trainToy } from "./examples-support.js";
import { agl, aglJson, inRepository, project, readMetrics } from "./support/agl.js";
import { fixture } from "./support/tiny-run.js";

const config = (name) => inRepository(`examples/alfworld/${name}.config.ts`);
const set = (settings) => Object.entries(settings).flatMap(([key, value]) => ["--set", `${key}=${value}`]);
const UNSET = { ALFWORLD_DATA: undefined, ALFWORLD_CONFIG: undefined };
afterEach(() => vi.unstubAllEnvs());

/** A folder, and the flags that shrink a config to a tiny transformer in it and two short games. */
function toyScale() {
  const dir = project();
  for (const part of ["smollm2/model", "tokenizer"]) cpSync(fixture(part), join(dir, "model"), { recursive: true });
  const sizes = { "params.maxTurns": 2, "params.valGames": 2, "algorithm.steps": 2 };
  const group = { "algorithm.tasksPerStep": 1, "algorithm.groupSize": 2 };
  return { dir, flags: set({ "policy.model": join(dir, "model"), ...sizes, ...group }) };
}

async function generated(...splits) {
  const data = project();
  for (const split of splits) await generateGames(data, { split, count: 2 });
  return data;
}

test("one command warms up and trains, and the three profiles start from its warm start and are drawn in one picture", async () => {
  const { dir, flags } = toyScale();
  const args = ["train", config("agl"), ...flags, ...set({ "params.sftSteps": 2 }), "--out", "whole"];
  const { code, stdout, stderr } = await agl(dir, args, { env: UNSET });
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/16 training tasks.*Phase 1 of 2: sft.*Phase 2 of 2: grpo/s),
  ]);
  expect(stdout).toMatch(/sft .*within noise, steps 1 to 2\n +grpo .*within noise, steps 3 to 4/);
  const [, first, second] = readMetrics(join(dir, "whole"));
  expect(second["train/loss"]).toBeLessThan(first["train/loss"]);

  const small = set({ "params.sftSteps": 0, "policy.from": join(dir, "whole/checkpoints/step-000002") });
  const profiles = ["agentic-alfworld", "agentic-alfworld-partial", "agentic-alfworld-async"];
  for (const [index, name] of profiles.entries()) {
    const env = { ...UNSET, ALFWORLD_CONFIG: index === 1 ? "" : undefined };
    const still = index === 0 ? set({ "algorithm.learningRate": 0 }) : ["--baseline", profiles[0]];
    const { code, stdout } = await agl(dir, ["verify", config(name), ...flags, ...small, ...still, "--out", name], {
      env,
    });
    // Random weights win no game, so only the gain is wanting.
    expect([code, stdout], name).toEqual([1, expect.stringMatching(/FAIL +gain.*pass +finite.*pass +staleness/s)]);
    expect(readMetrics(join(dir, name)).at(-1)).toMatchObject({ step: 2, "train/groups": 1, "val/agent/turns": 2 });
  }
  await aglJson(dir, ["compare", ...profiles, "--out", "curves.svg"]);
  const picture = readFileSync(join(dir, "curves.svg"), "utf8");
  expect(picture).toMatch(/schedule=partial.*schedule=async/s);
  // These labels are longer than the picture is wide, so they must be broken into lines.
  expect(picture).not.toMatch(/>[^<]{91,}<\/text>/);
}, 240_000);

test.each(["full", "qwen-1.5b"])("the %s recipe trains on the toy policy", async (size) => {
  vi.stubEnv("ALFWORLD_DATA", await generated("train", "valid_seen", "valid_unseen"));
  const expected = { "train/missing": 0, "train/agent/turns": 2 };
  expect(await trainToy(await example("alfworld", { size, maxTurns: 2 }))).toMatchObject([expected, expected]);
});

test("a model that follows the expert wins through the notes, less its penalty for each turn", async () => {
  const data = await generated("valid_train", "valid_seen", "valid_unseen");
  vi.stubEnv("ALFWORLD_DATA", data);
  const settings = await example("alfworld", { stepPenalty: 0.01 });
  const commands = await alfworld({ data }).walkthrough(settings.val[0]);
  const prompts = [];
  const follow = (messages) => shorten(commands[prompts.push(messages.at(-1).content) - 1]);
  expect(await scoreWith(settings, follow, 1)).toBeCloseTo(1 - 0.01 * commands.length);
  expect(prompts[0]).toMatch(/^Task: look at \w+ under the desklamp\.$/);
  expect(prompts.at(-1)).toMatch(/^Task: look at (\w+) .*\nHolding \1 at \w+/);
});

test("the notes offer no command twice until something has changed, and never a thing that was put down", async () => {
  const data = project();
  await generateGames(data, { split: "valid_seen", count: 6 });
  const world = alfworld({ data });
  for (const game of await world.games("valid_seen")) {
    const episode = await withNotes(world).open(game);
    let step = { observation: episode.first };
    for (const reply of (await world.walkthrough(game)).map(shorten)) {
      expect(step.observation.actions).toContain(reply);
      step = await episode.step(reply);
      if (/^(open|examine|\w+ \d)/.test(reply)) expect(step.observation.actions).not.toContain(reply);
    }
    expect(step.reward).toBe(1);
  }

  const [game] = await world.games("valid_seen");
  const replies = (await world.walkthrough(game)).map(shorten);
  const [episode, taking] = [await withNotes(world).open(game), replies.findIndex((reply) => !reply.includes(" "))];
  for (const reply of replies.slice(0, taking)) await episode.step(reply);
  const { actions } = (await episode.step(replies[taking])).observation;
  const { observation } = await episode.step(actions.find((action) => /^(put|move) /.test(action)));
  expect(observation.text).toMatch(/^Holding nothing/);
  expect(observation.actions).not.toContain(replies[taking]);
});

test("settings are chosen on games that never train, and that are not the reported ones", async () => {
  const [usual, tuning] = [await example("alfworld"), await example("alfworld", { tune: true, sftSteps: 0 })];
  const names = (games) => games.map(({ game }) => game);
  expect(names(tuning.val)).toEqual(Array(4).fill(expect.stringContaining("valid_seen")));
  expect(names([...usual.train, ...usual.val]).filter((name) => names(tuning.val).includes(name))).toEqual([]);
});

test("verify exits 2 before it trains, naming what is missing or broken", async () => {
  const dir = project();
  const data = await generated("valid_train", "valid_seen", "valid_unseen");
  truncateSync(join(data, (await alfworld({ data }).games("valid_unseen"))[1].game), 300);
  const cases = [
    [{ ALFWORLD_DATA: join(dir, "absent") }, [], /games are missing.*absent/],
    [{ ALFWORLD_DATA: data }, [], /game\.tw-pddl, line 1, column \d+: The JSON is cut off/],
    [{ ALFWORLD_CONFIG: "base_config.yaml" }, [], /config base_config\.yaml/],
    [{}, set({ "params.size": "full" }), /ALFWORLD_DATA is not set/],
    [{}, set({ "policy.model": "./no-model" }), /no-model/],
  ];
  for (const [env, flags, cause] of cases) {
    const args = ["verify", config("agentic-alfworld-async"), ...flags, "--out", "run"];
    const { code, stderr } = await agl(dir, args, { env: { ...UNSET, ...env } });
    expect([code, stderr, existsSync(join(dir, "run"))]).toEqual([2, expect.stringMatching(cause), false]);
  }
});

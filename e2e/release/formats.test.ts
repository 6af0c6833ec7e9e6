// The promise that every release opens what an earlier one stored.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sqliteStore } from "@agl/store-sqlite";
import { describe, expect, test } from "vitest";
import { agl, aglJson, readMetrics } from "../support/agl.js";
import { RELEASES, restore } from "./formats/fixtures.js";
import {
  askGateway,
  behaviourOf,
  checkpointOf,
  contentsOf,
  extendRecording,
  filesIn,
  POLICIES,
  readJson,
} from "./formats/observe.js";

const resume = (run) => ["train", "--out", run, "--resume", "--set", "algorithm.steps=3"];
const storeOf = (run) => contentsOf(sqliteStore(join(run, "store.sqlite")));

describe.each(RELEASES)("what release %s wrote", (release) => {
  test.each(Object.keys(POLICIES))("the %s run's store and checkpoint read as they did", async (name) => {
    const dir = restore(release);
    const { store, policy } = readJson(dir, `${name}.expected.json`);
    expect(store.rollouts.flatMap(({ calls }) => calls).length).toBeGreaterThan(16);
    expect(await storeOf(join(dir, name))).toMatchObject(store);
    const logprobs = policy.logprobs.map((value) => expect.closeTo(value, 3));
    expect(await behaviourOf(name, dir)).toEqual({ version: policy.version, logprobs });
  });

  test.each(Object.keys(POLICIES))("the %s run resumes, and keeps its past", async (name) => {
    const dir = restore(release);
    const run = join(dir, name);
    const [metrics, state] = [readMetrics(run), readJson(checkpointOf(run, 2), "trainer.json")];
    expect(await aglJson(dir, resume(name))).toMatchObject({ before: { mean: metrics[0]["val/reward"] } });

    expect(readMetrics(run)).toMatchObject([...metrics, { step: 3, "train/failed": 0 }]);
    const { rollouts } = readJson(dir, `${name}.expected.json`).store;
    expect((await storeOf(run)).rollouts.slice(0, rollouts.length)).toMatchObject(rollouts);
    const next = readJson(checkpointOf(run, 3), "trainer.json");
    expect(next.drawn).toBe(state.drawn + 2);
    if (name !== "empo2") return;
    for (const read of [tipsIn, statesIn]) {
      expect(read(state)).not.toEqual([]);
      expect(read(next)).toEqual(expect.arrayContaining(read(state)));
    }
  });

  test("Agent Lightning's gateway shows its rollout as it did", async () => {
    const dir = restore(release);
    expect(await askGateway(dir, "GET", "/api/rollouts/a")).toMatchObject(readJson(dir, "gateway.expected.json"));
  });

  // Recordings came later.
  test.skipIf(release === "0.1.0")("the recording reads as it did, and its conversation carries on", async () => {
    const dir = restore(release);
    const [{ calls, reward: _, ...episode }] = readJson(dir, "recording.expected.json");
    const extended = { ...episode, calls: [...calls, { reward: 2 }] };
    expect(await extendRecording(join(dir, "recording"), 2)).toMatchObject([extended]);
  });
});

const tipsIn = ({ persisted }) =>
  persisted["empo2.memory"].slots.flatMap(({ name, tips }) => tips.map(({ content, score }) => [name, content, score]));
const statesIn = ({ persisted }) =>
  persisted["empo2.novelty"].slots.flatMap(([slot, states]) => states.map(([key]) => [slot, key]));

// The suites of the stores and of the gateway do the same for theirs.
test.each([
  ["empo2", "run.json", ["format"]],
  ["empo2", "trainer.json", ["format"]],
  ["empo2", "trainer.json", ["persisted", "empo2.memory", "format"]],
  ["empo2", "trainer.json", ["persisted", "empo2.novelty", "format"]],
  ["empo2", "bigram.json", ["format"]],
  ["onnx", "policy.json", ["formatVersion"]],
])("the %s run is refused, and its checkpoint kept, when %s has a newer %j", async (name, file, keys) => {
  const dir = restore(RELEASES.at(-1));
  const checkpoint = checkpointOf(join(dir, name), 2);
  const path = join(file === "run.json" ? join(dir, name) : checkpoint, file);
  const record = readJson(path);
  const holder = keys.slice(0, -1).reduce((value, key) => value[key], record);
  expect(holder[keys.at(-1)]).toBeGreaterThanOrEqual(1);
  holder[keys.at(-1)] = 99;
  writeFileSync(path, JSON.stringify(record));

  const contents = () => [path, ...filesIn(checkpoint)].map((each) => readFileSync(each, "latin1"));
  const before = contents();
  expect(await agl(dir, resume(name))).toMatchObject({ code: 2, stderr: expect.stringContaining("Upgrade AGL") });
  expect(contents()).toEqual(before);
});

import { randomStream, sum } from "@agl/utils";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, dropped, scriptedPolicy, simulate } from "./simulation.js";

/**
 * Each rollout follows `script(task, copy)`: "call" asks the model, and a number waits so many milliseconds.
 * An update takes 100. `trained` has, for each step, its tasks and the policy's version when it took them.
 */
async function schedule(options, script, rewardOf = (_, copy) => copy) {
  const [policy, trained] = [scriptedPolicy(undefined, { updateMs: 100 }), []];
  const advantage = (groups) => {
    trained.push({ tasks: groups.map(({ task }) => task), version: policy.version, groups });
    return groups.map(({ results }) => results.map(({ reward }) => (reward === null ? null : 1)));
  };
  const play = async (task, copy, { ask, wait }) => {
    for (const move of script(task, copy)) {
      await (move === "call"
        ? ask(() => call([task], [copy], { version: policy.version }, { at: Date.now() }))
        : wait(move));
    }
    return rewardOf(task, copy);
  };
  const run = await simulate({ tasksPerStep: 2, groupSize: 2, advantage, ...options }, play, { policy });
  return { ...run, trained, batches: trained.map(({ tasks }) => tasks.toSorted((a, b) => a - b)) };
}

/** One rollout of task 0 takes `ms` between its two calls. Every other takes 10. */
const straggler = (ms) => (task, copy) => ["call", task === 0 && copy === 1 ? ms : 10, "call"];
const times = (calls) => calls.map(({ at, sample }) => `${at} v${sample.version}`);

test("sync waits for every group, and nothing runs during the update", async () => {
  const { batches, steps, groups } = await schedule({ steps: 2 }, straggler(1000));
  expect(batches).toEqual([
    [0, 1],
    [2, 3],
  ]);
  expect(steps.map(({ at }) => at)).toEqual([1100, 1210]);
  expect(groups.map(({ launchedAt }) => launchedAt)).toEqual([0, 0, 1100, 1100]);
});

describe("with a pool", () => {
  const pool = { steps: 2, poolSize: 3 };

  test("partial trains the first to finish, and holds a straggler's call until the new weights serve it", async () => {
    const { batches, steps, groups } = await schedule({ ...pool, schedule: "partial" }, straggler(50));
    expect(batches).toEqual([
      [1, 2],
      [0, 3],
    ]);
    expect(times(groups[0].calls)).toEqual(["0 v0", "0 v0", "10 v0", "110 v1"]);
    expect(groups[3].launchedAt).toBe(110);
    expect(steps[0]).toMatchObject({ at: 110, "schedule/inFlight": 1, "schedule/staleness": 0 });
    expect(steps[1]["schedule/staleness"]).toBe(1);
  });

  test("async goes on sampling, on the old weights, during the update", async () => {
    const { steps, groups } = await schedule({ ...pool, schedule: "async" }, straggler(50));
    expect(times(groups[0].calls).at(-1)).toBe("50 v0");
    expect(groups[3].launchedAt).toBe(10);
    expect(steps).toMatchObject([
      { at: 110, "schedule/buffered": 3 },
      { at: 210, "train/reward": 0.5 },
    ]);
  });

  test.each(["partial", "async"])(
    "%s with tailPolicy drop discards a straggler and its finished sibling",
    async (name) => {
      const { batches, steps, groups } = await schedule(
        { ...pool, schedule: name, tailPolicy: "drop" },
        straggler(500),
      );
      expect([groups[0].cancelled, batches.flat().includes(0)]).toEqual([true, false]);
      expect(steps[0]).toMatchObject({ "schedule/dropped": 1, "schedule/carried": 0, "calls/dropped/tail": 3 });
    },
  );

  test("a running group is cancelled once it is past the bound", async () => {
    const { steps, groups } = await schedule(
      { ...pool, steps: 4, schedule: "partial", maxStaleness: 1 },
      straggler(9999),
    );
    expect(steps.map((step) => step["schedule/evicted"])).toEqual([0, 0, 1, 0]);
    expect([groups[0].cancelled, steps[2]["calls/dropped/stale"]]).toEqual([true, 3]);
  });

  test("the stale are evicted, the freshest train, ties go to the latest, and the rest wait", async () => {
    const versions = [
      [2, 5],
      [3, 4],
      [5, 5],
      [3, 3],
    ];
    const policy = Object.assign(scriptedPolicy(), { version: 5 });
    // No rollout waits, so all four groups finish, in order, before the choice is made.
    const play = (task, copy, { ask }) =>
      ask(() => call([task], [copy], { version: versions[task][copy] })).then(() => copy);
    const { steps } = await simulate({ steps: 1, tasksPerStep: 2, groupSize: 2, schedule: "partial" }, play, {
      policy,
    });
    expect(policy.updates[0].rows.map(({ prompt }) => prompt[0])).toEqual([2, 2, 3, 3]);
    expect(steps[0]).toMatchObject({ "schedule/evicted": 1, "schedule/buffered": 1, "schedule/staleness": 2 });
  });
});

describe.each(["sync", "partial", "async"])("dynamic sampling under %s", (name) => {
  const options = { steps: 2, schedule: name, dynamicSampling: true };

  test("replaces tied groups", async () => {
    const { batches, steps } = await schedule(
      options,
      (task) => ["call", 1 + task],
      (task, copy) => (task % 3 ? 0 : copy),
    );
    expect(batches).toEqual([
      [0, 3],
      [6, 9],
    ]);
    expect(steps[0]["schedule/resampled"]).toBe(2);
  });

  test("gives up when every group ties", async () => {
    await expect(
      schedule(
        options,
        () => ["call", 1],
        () => 0,
      ),
    ).rejects.toMatchObject({ code: "AGL_NO_SIGNAL" });
  });
});

test("under any timing, no group trains twice, in part or past its bound, and every call is accounted for", async () => {
  const settings = fc.record({
    schedule: fc.constantFrom("sync", "partial", "async"),
    tailPolicy: fc.constantFrom("carry", "drop"),
    tasksPerStep: fc.integer({ min: 1, max: 3 }),
    poolSize: fc.integer({ min: 3, max: 8 }),
    maxStaleness: fc.nat(3),
    syncInterval: fc.integer({ min: 1, max: 3 }),
    dynamicSampling: fc.boolean(),
  });
  const seen = new Set();
  const property = fc.asyncProperty(settings, fc.nat(), async (options, seed) => {
    const script = (task, copy) => {
      const random = randomStream(seed, task, copy);
      const pause = () => Math.floor(random() * (random() < 0.15 ? 2000 : 60));
      return Array.from({ length: 1 + Math.floor(random() * 3) }, () => [pause(), "call"]).flat();
    };
    const rewardOf = (task, copy) => (task % 7 === 3 && copy === 0 ? null : task % 4 && copy);
    const { trained, batches, steps, groups } = await schedule({ ...options, steps: 8 }, script, rewardOf);

    expect(new Set(batches.flat()).size).toBe(8 * options.tasksPerStep);
    for (const { version, tasks } of trained) {
      for (const task of tasks) {
        const { calls, cancelled } = groups[task];
        expect([cancelled, calls.length]).toEqual([false, (script(task, 0).length + script(task, 1).length) / 2]);
        const staleness = version - Math.min(...calls.map(({ sample }) => sample.version));
        expect(staleness).toBeLessThanOrEqual(options.schedule === "sync" ? 0 : options.maxStaleness);
      }
    }
    for (const step of steps) {
      expect(step["calls/captured"]).toBe(step["calls/trained"] + sum(Object.values(dropped(step))));
      for (const cause of Object.keys(dropped(step))) seen.add(cause);
    }
    expect(sum(steps.map((step) => step["calls/captured"]))).toBe(sum(groups.map(({ calls }) => calls.length)));
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
  expect([...seen].sort()).toEqual(["leftOver", "missingReward", "resampled", "stale", "tail"]);
});

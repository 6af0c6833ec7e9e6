// What the diagnosis says of a run that has not finished, or has phases. Its codes are tested in inspect.interop.test.ts.
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { sequence } from "@agl/core";
import { RunReader } from "@agl/runs";
import { memoryStore } from "@agl/store-memory";
import { expect, test } from "vitest";
import { diagnose } from "../packages/cli/src/inspect/diagnose.js";
import { checkGates } from "../packages/cli/src/inspect/gates.js";
import { project } from "./support/agl.js";
import { agent, ask } from "./support/toy.js";
import { setUp, stepOf } from "./support/trainer.js";

/** The codes of the findings after each step but the last, made while the next step's rollouts are under way. */
async function findingsByStep({ agent: own = agent, options = {}, ...changes }) {
  const [out, store, diagnoses] = [join(project(), "run"), memoryStore(), []];
  async function watched(task, ctx) {
    if (ctx.rollout.mode === "train" && !ctx.rollout.id.includes("check")) {
      diagnoses[stepOf(ctx)] ??= RunReader.open(out, store).then((run) => diagnose(run));
      await diagnoses[stepOf(ctx)];
    }
    return own(task, ctx);
  }
  const algorithm = grpo({ steps: 12, tasksPerStep: 4, groupSize: 4, ...options });
  await setUp({ agent: watched, store, algorithm, valTemperature: 1, saveEvery: 100, ...changes }).fit({ out });
  await store.close();
  return (await Promise.all(diagnoses)).map(({ findings }) => findings.map(({ code }) => code).join());
}

test.each([
  { seed: 1, valEvery: 2 },
  { seed: 2, val: undefined },
])("a healthy run has no finding at any step, with %o", async (changes) => {
  expect(await findingsByStep({ ...changes, options: { learningRate: 0.5 } })).toEqual(Array(12).fill(""));
});

test("a run that cannot learn is told so once there is evidence", async () => {
  const hopeless = (_, { llm }) => ask(llm, "?", { max_tokens: 5000 }).then(() => 0);
  const tied = await findingsByStep({ agent: hopeless, val: undefined, options: { steps: 7, groupSize: 2 } });
  expect(tied).toEqual([...Array(6).fill(""), "all-fail"]);
  expect(await findingsByStep({ options: { learningRate: 1e-6 } })).toEqual([
    ...Array(10).fill(""),
    "lr-low",
    "lr-low",
  ]);
});

test("ties of failures beside ties of successes are neither all-fail nor all-pass", async () => {
  const fixed = ({ index }, { llm }) => ask(llm, "?", { max_tokens: 5000 }).then(() => index % 2);
  expect((await findingsByStep({ agent: fixed, val: undefined, options: { steps: 7, groupSize: 2 } })).at(-1)).toBe(
    "all-tied",
  );
});

test("an earlier phase's gain does not hide that the last learned nothing", async () => {
  const out = join(project(), "run");
  const phase = (learningRate) => grpo({ steps: 4, tasksPerStep: 4, groupSize: 4, learningRate });
  await setUp({ algorithm: sequence(phase(2), phase(1e-9)), valTemperature: 1, saveEvery: 100 }).fit({ out });
  const run = await RunReader.open(out);
  const { verdict, findings } = await diagnose(run);
  expect(verdict).toMatch(/^The model improved/);
  expect(findings).toHaveLength(1);
  expect(checkGates(await run.metrics(), run.record, 0)[0]).toMatchObject({ name: "gain", passed: false });
});

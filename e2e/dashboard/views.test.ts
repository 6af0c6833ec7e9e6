// What the dashboard's server answers, without a browser.
import { join } from "node:path";
import { sqliteStore } from "@agl/store-sqlite";
import { expect, onTestFinished, test } from "vitest";
import { Catalog } from "../../packages/cli/src/dashboard/catalog.js";
import { tables, views } from "../../packages/cli/src/dashboard/views.js";
import { restore } from "../release/formats/fixtures.js";
import { project } from "../support/agl.js";
import { agent, questions } from "../support/toy.js";
import { setUp, stepOf } from "../support/trainer.js";

function catalogOf(dir) {
  const catalog = new Catalog([dir], null);
  onTestFinished(() => catalog.close());
  return catalog;
}

test("the rollouts on show are those in the store, as a run trains, prunes, stops and resumes", async () => {
  const out = join(project(), "run");
  const [store, catalog] = [sqliteStore(join(out, "store.sqlite")), catalogOf(out)];
  onTestFinished(() => store.close());
  const shown = async (from = catalog) => tables.rollouts(from, { run: (await views.runs(from))[0].name });
  const stop = new AbortController();
  const looks = [];
  async function watched(task, ctx) {
    if (!ctx.rollout.id.includes("check")) looks[stepOf(ctx)] ??= shown();
    await looks[stepOf(ctx)];
    if (stepOf(ctx) === 3) stop.abort();
    return agent(task, ctx);
  }
  const { fit } = setUp({ agent: watched, store, steps: 4, val: undefined, keepRollouts: 32, saveEvery: 2 });

  await expect(fit({ out, signal: stop.signal })).rejects.toThrow();
  await shown();
  await fit({ out, resume: true });
  const rows = await shown();
  expect(rows.map(({ id }) => id).sort()).toEqual((await store.listRollouts()).items.map(({ id }) => id).sort());
  expect(rows.map(({ step }) => step)).toEqual([...Array(16).fill(4), ...Array(16).fill(3)]);
  expect(rows.filter(({ advantage, dropped }) => advantage === null && dropped === null)).toEqual([]);
  expect(rows).toEqual(await shown(catalogOf(out)));
});

test("a test is shown at the step that it scored, which is the best and not the last", async () => {
  const out = join(project(), "run");
  const [store, catalog] = [sqliteStore(join(out, "store.sqlite")), catalogOf(out)];
  onTestFinished(() => store.close());
  const peaking = (task, ctx) => agent(task, ctx).then(() => Number(stepOf(ctx) === 1));
  await setUp({ agent: peaking, store, steps: 3, valEvery: 1, test: questions(5, "test") }).fit({ out });
  const [{ name: run }] = await views.runs(catalog);
  expect(await views.validation(catalog, { run, at: "test-1", baseAt: "test-1" })).toMatchObject({
    total: 5,
    notes: [],
  });
  expect(await tables.rollouts(catalog, { run, step: "1", split: "test" })).toHaveLength(5);
});

test("an evaluation lists its tasks, and is compared with another on those that they share", async () => {
  const dir = project();
  for (const [name, count, reward] of [
    ["a", 4, 0],
    ["b", 3, 1],
  ]) {
    const store = sqliteStore(join(dir, name, "store.sqlite"));
    const { trainer } = setUp({ store, val: questions(count) });
    await trainer
      .evaluate((task, ctx) => agent(task, ctx).then(() => reward), { out: join(dir, name), samples: 2 })
      .finally(() => store.close());
  }
  const catalog = catalogOf(dir);
  const [a, b] = await views.runs(catalog);
  expect(b).toMatchObject({ label: "b", kind: "evaluation", status: "finished", best: { reward: 1 } });
  expect(await views.validation(catalog, { run: a.name })).toMatchObject({ comparison: null, total: 4, notes: [] });
  expect(await views.validation(catalog, { run: b.name, base: a.name })).toMatchObject({
    comparison: { paired: 3, difference: 1 },
    counts: { fixed: 3 },
    notes: [expect.stringContaining("The tasks differ")],
  });
});

test("a run of 0.1.0 opens in every view, and nothing of it is said to be trained", async () => {
  const catalog = catalogOf(join(restore("0.1.0"), "empo2"));
  const [{ name: run, status }] = await views.runs(catalog);
  const { rows } = await views.rollouts(catalog, { run, step: "2", split: "train" });
  const { turns } = await views.rollout(catalog, { run, rollout: rows[0].id });
  expect([status, ...turns.flatMap(({ call }) => (call ? call.trained : []))]).toEqual(["finished", null, null]);
  expect(await views.validation(catalog, { run })).toMatchObject({ comparison: { paired: 2 } });
  expect(await views.overview(catalog, { run })).toHaveProperty("verdict");
  expect(await views.queue(catalog, { run })).toMatchObject({ counts: { succeeded: 12 } });
});

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { postgresStore } from "@agl/store-postgres";
import { expect, onTestFinished, test } from "vitest";
import { aglJson, readMetrics } from "../support/agl.js";
import { available } from "../support/needs.js";
import { POSTGRES_BIN, startPostgres } from "../support/postgres.js";
import { RELEASES, restore } from "./formats/fixtures.js";
import { contentsOf, readJson } from "./formats/observe.js";

const hasPostgres = available("PostgreSQL", POSTGRES_BIN);

test.skipIf(!hasPostgres).each(RELEASES)(
  "release %s's database reads as it did, and its run resumes",
  async (release) => {
    const dir = restore(release);
    const { url, remove } = await startPostgres();
    onTestFinished(remove);
    execFileSync("psql", ["--set", "ON_ERROR_STOP=1", "--file", join(dir, "postgres.sql"), url]);
    const { store } = readJson(dir, "postgres.expected.json");
    expect(await contentsOf(postgresStore(url))).toMatchObject(store);

    const metrics = readMetrics(join(dir, "postgres"));
    await aglJson(dir, ["train", "--out", "postgres", "--resume", "--store", url, "--set", "algorithm.steps=3"]);
    expect(readMetrics(join(dir, "postgres"))).toMatchObject([...metrics, { step: 3, "train/failed": 0 }]);
    const { rollouts } = await contentsOf(postgresStore(url));
    expect(rollouts.length).toBeGreaterThan(store.rollouts.length);
    expect(rollouts.slice(0, store.rollouts.length)).toMatchObject(store.rollouts);
  },
);

import { basename } from "node:path";
import { expect, test } from "vitest";
import { inRepository } from "../support/agl.js";
import { manifestIn, PACKAGES } from "./packages.js";

const root = manifestIn(inRepository(""));

test("the packages share one version, one licence and the oldest Node that they run on", () => {
  const { version } = PACKAGES[0];
  for (const manifest of PACKAGES) {
    const name = `@agl/${basename(manifest.dir)}`;
    expect(manifest).toMatchObject({ name, version, license: root.license, engines: root.engines });
  }
});

test("the root depends on every package and on all that they need, as an install from git requires", () => {
  const needed = PACKAGES.flatMap(({ name, dir, dependencies = {} }) => [
    [name, `file:bundle/${basename(dir)}`],
    ...Object.entries(dependencies).filter(([dependency]) => !dependency.startsWith("@agl/")),
  ]);
  // As lines, so that two versions of one library are a difference too.
  const lines = (entries) => [...new Set(entries.map(([name, range]) => `${name} ${range}`))].sort();
  expect(lines(Object.entries(root.dependencies))).toEqual(lines(needed));
});

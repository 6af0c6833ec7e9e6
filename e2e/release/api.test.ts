// The promise that what the docs show keeps working, and that nothing else is exported.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { inRepository } from "../support/agl.js";
import { exportsOf, namesInCode, pagesOn, publicNames } from "./api/names.js";
import { ENTRY_POINTS } from "./packages.js";

vi.mock("../../packages/types/src/options.js", { spy: true });

/** Each paragraph is a module, a function, a command or a server, and then its names. */
const RELEASED = inRepository("api/released.txt");

test("every exported value is named in its package's README, or on a page about that package", () => {
  const undocumented = ENTRY_POINTS.filter(({ isPublic }) => isPublic).flatMap((entry) => {
    const shown = namesInCode(pagesOn(entry));
    return exportsOf(entry).flatMap(({ name, isType }) =>
      isType || shown.has(name) ? [] : `${entry.specifier} ${name}`,
    );
  });
  expect(undocumented, "Document these, or export them only from an `/internal` entry point").toEqual([]);
});

test("no name that the last release showed has gone, unless a changeset names it", { timeout: 240_000 }, async () => {
  const isRelease = Boolean(process.env.AGL_RECORD_API);
  const now = await publicNames({ onlyShown: isRelease });
  if (isRelease) {
    const paragraphs = Object.entries(now).map(([owner, names]) => [owner, ...names.toSorted()].join("\n  "));
    writeFileSync(RELEASED, `${paragraphs.join("\n\n")}\n`);
  }
  const changesets = readdirSync(inRepository(".changeset")).map((name) =>
    readFileSync(inRepository(`.changeset/${name}`), "utf8"),
  );

  const paragraphs = readFileSync(RELEASED, "utf8").trim().split("\n\n");
  const gone = paragraphs.flatMap((paragraph) => {
    const [owner, ...names] = paragraph.split("\n  ");
    // Many functions have a `steps`, so the changeset must also say whose went, where the owner has a name.
    const about = changesets.filter((text) => /^[A-Z].* /.test(owner) || text.includes(owner.replace("()", "")));
    const announced = namesInCode(about);
    const isKept = (name) => now[owner]?.includes(name) || announced.has(name.split(" ").at(-1));
    return names.filter((name) => !isKept(name)).map((name) => `${owner}: ${name}`);
  });
  expect(gone, "Keep these, or give each one's upgrade step in a changeset, with the name in backticks").toEqual([]);
});

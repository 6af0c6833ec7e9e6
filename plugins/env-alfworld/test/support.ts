import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { alfworld, generateGames } from "../src/index.js";

export const data = mkdtempSync(join(tmpdir(), "agl alfworld "));
afterAll(() => rmSync(data, { recursive: true }));
await generateGames(data, { split: "valid_train", count: 12 });

export const world = alfworld({ data });
export const games = await world.games("valid_train");

const simple = games.find(({ type }) => type === "pick_and_place_simple");
export const original = JSON.parse(readFileSync(join(data, simple.game), "utf8"));

let written = 0;

/** The path of a new file with this content. */
export function file(content, name = `game-${written++}.tw-pddl`) {
  writeFileSync(join(data, name), content);
  return join(data, name);
}

/** A task whose game is `original`, with each named part rewritten by its function. */
export function edited(edits) {
  const parts = Object.entries(edits).map(([key, edit]) => [key, edit(original[key])]);
  return { game: file(JSON.stringify({ ...original, ...Object.fromEntries(parts) })) };
}

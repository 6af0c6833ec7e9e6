import { voteOnQueries } from "@agl/env-spider";
import { expect, test } from "vitest";
import { database } from "./databases.js";

const [BROKEN, UP, DOWN] = [
  "SELECT nope",
  "SELECT age FROM singer ORDER BY 1",
  "SELECT age FROM singer ORDER BY 1 DESC",
];

test.each([
  ["the commonest result wins, however it is spelt", ["SELECT 3", "SELECT 1, 2", "SELECT 1 + 1, 1"], "SELECT 1, 2"],
  ["the order of rows does not split a vote", ["SELECT 3", DOWN, UP], DOWN],
  ["a repeated query votes each time", [UP, DOWN, "SELECT 3", "SELECT 3", "SELECT 3"], "SELECT 3"],
  ["a tie goes to the first", ["SELECT 2", "SELECT 1"], "SELECT 2"],
  ["failures and empty replies have no vote", [BROKEN, BROKEN, "", "", "SELECT 1"], "SELECT 1"],
  ["with no query that runs, there is no winner", [BROKEN], null],
])("%s", async (_, queries, winner) => {
  expect(await voteOnQueries({ database, queries })).toBe(winner);
});

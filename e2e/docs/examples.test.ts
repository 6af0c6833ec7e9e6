import { expect, test } from "vitest";
import { workspacesIn } from "./pages.js";
import { commandOf, TOY_RUNS } from "./toy-runs.js";

const names = workspacesIn("examples").map((folder) => folder.replace("examples/", ""));

test("every example's README gives its command", () => {
  expect(names.filter((name) => !commandOf(name))).toEqual([]);
});

test("every example has a run at toy scale, which CI makes", () => {
  expect(Object.keys(TOY_RUNS).sort()).toEqual(names.sort());
});

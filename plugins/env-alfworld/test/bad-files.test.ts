import { AglError } from "@agl/types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { edited, file, original, world } from "./support.js";

const PARTS = ["pddl_domain", "pddl_problem", "grammar"];
const whole = JSON.stringify(original);
const withTask = (phrase) => edited({ grammar: (text) => text.replace("Your task", () => phrase) });
const withGoal = (goal) => edited({ pddl_problem: (text) => text.replace(/\(:goal.*/s, `(:goal ${goal}))`) });
const withRules = (rules) => edited({ grammar: (text) => `${text}\ngrammar :: """${JSON.stringify(rules)}""";` });

/** Each rule says the next one twice, which makes 2⁴⁰ words. */
const doubling = Array.from({ length: 40 }, (_, n) => [`r${n}`, [{ rhs: n < 39 ? `#r${n + 1}##r${n + 1}#` : "ha" }]]);
const twelve = [..."abcdefghijkl"].map((name) => `?${name}`).join(" ");

test.each([
  ["a cut-off file", { game: file(whole.slice(0, 500)) }, /line 1, column 50\d: The JSON is cut off/],
  ["an empty file", { game: file("") }, /line 1, column 1: The JSON is cut off/],
  ["malformed JSON", { game: file('{\n"grammar" "x"}') }, /line 2, column 11: The JSON is malformed/],
  ["over-deep JSON", { game: file("[".repeat(200_000)) }, /column 65: The JSON nests deeper than 64/],
  ["other JSON", { game: file('{"task_type": 1}') }, /not an ALFWorld game.*pddl_domain/],
  ["UTF-16", { game: file(Buffer.from(whole, "utf16le")) }, /UTF-16/],
  ["a huge file", { game: file(" ".repeat(4_000_001)) }, /the limit is 4 MB/],
  [
    "cut-off PDDL",
    edited({ pddl_domain: (text) => text.slice(0, -1) }),
    /pddl_domain, line 1, column 1: .*never closed/,
  ],
  ["over-deep PDDL", withGoal("(not ".repeat(100_000)), /pddl_problem, line \d+, column \d+: Lists nest deeper/],
  ["an undeclared variable", withGoal("(holds ?a ?o)"), /pddl_problem, line \d+, column 15: The variable "\?a"/],
  ["PDDL that ALFWorld lacks", withGoal("(forall (?o) (isHot ?o))"), /column 8: .* has no "forall"/],
  [
    "a cut-off grammar",
    edited({ grammar: (text) => text.slice(0, 200) }),
    /grammar, line 1, column 12: .*never closed/,
  ],
  ["a missing rule", withTask("#nothing#"), /rule "task": There is no rule "nothing"/],
  ["a rule that never ends", withTask("#task#"), /rule "task": Rules nest deeper than 64/],
  ["an endless text", withRules({ ...Object.fromEntries(doubling), task: [{ rhs: "#r0#" }] }), /2,000,000 operations/],
  ["an endless search", withGoal(`(exists (${twelve}) (not (or (p ${twelve}) ())))`), /2,000,000 operations/],
])("%s is refused with its place", async (_, task, message) => {
  const error = await world.open(task).catch((error) => error);
  expect(error).toMatchObject({ code: "AGL_INVALID_INPUT", message: expect.stringMatching(message) });
  expect(error.message).toContain(task.game);
});

test("a byte order mark and Windows line ends change nothing", async () => {
  const parts = PARTS.map((key) => [key, original[key].replaceAll("\n", "\r\n")]);
  const windows = await world.open({ game: file(`\uFEFF${JSON.stringify(Object.fromEntries(parts))}\r\n`) });
  expect(windows.first).toEqual((await world.open({ game: file(whole) })).first);
});

test.each(["globalThis.evaluated = true", "r.constructor", "__import__('os').getcwd()", "1 + 1"])(
  "the expression %s is never evaluated",
  async (code) => {
    await expect(world.open(withTask(`{${code}}`))).rejects.toThrow(/rule "task": (Expected|Nothing binds)/);
    expect(globalThis.evaluated).toBeUndefined();
  },
);

const scraps = fc.oneof(
  fc.constantFrom(...'(){}[]#|&?-;:,"\\\n ', '"""', "(not ", "(and)", "(= ", "?o", "__proto__", "#intro#", ""),
  fc.string({ unit: "binary", maxLength: 4 }),
);
const splices = fc.array(fc.tuple(fc.nat(1e6), fc.nat(12), scraps), { minLength: 1, maxLength: 3 });
const damage = (text, changes) =>
  changes.reduce((text, [at, length, scrap]) => {
    const start = at % text.length;
    return text.slice(0, start) + scrap + text.slice(start + length);
  }, text);

test.each([...PARTS, "file"])("a damaged %s plays, or is refused by name", async (part) => {
  const outcomes = new Set();
  const property = fc.asyncProperty(splices, async (changes) => {
    const task =
      part === "file" ? { game: file(damage(whole, changes)) } : edited({ [part]: (text) => damage(text, changes) });
    try {
      const episode = await world.open(task);
      let { actions } = episode.first;
      for (let n = 0; n < 6; n++) ({ actions } = (await episode.step(actions.at(-1 - (n % 3)) ?? "")).observation);
      outcomes.add("played");
    } catch (error) {
      if (!AglError.is(error, "AGL_INVALID_INPUT") || !error.message.startsWith(task.game)) throw error;
      outcomes.add("refused");
    }
  });
  await fc.assert(property, { seed: 9, numRuns: 250 });
  expect(outcomes).toEqual(new Set(["played", "refused"]));
});

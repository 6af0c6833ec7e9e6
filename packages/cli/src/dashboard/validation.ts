// Two validations side by side, task by task: two steps of one run, or a step of each of two runs.
import { compareTasks, differingOptions, readScores } from "@agl/runs";
import { sum } from "@agl/utils";
import { counted } from "../display/format.js";
import { testedStep, validationsOf } from "../inspect/evidence.js";
import type { Source } from "./catalog.js";
import { type Query, sortedBy } from "./query.js";
import { briefly, rowOf, searchedIn } from "./rollout-index.js";

/** The order in which tasks are listed at first. */
const CHANGES = ["broken", "fixed", "unpaired", "same"];

export async function compareValidations(source: Source, base: Source, query: Query) {
  const [choices, baseChoices] = [choicesOf(source), choicesOf(base)];
  const pick = (among: Choice[], at?: string) => among.find((choice) => choice.at === at);
  const best = (among: Choice[]) => among.find(({ isBest }) => isBest) ?? among.at(-1);
  // Of one run, the usual question is what training changed, even if no step did as well as the first.
  const trained = source === base && choices.length > 1 ? choices.filter(({ step }) => step > 0) : choices;
  const after = pick(choices, query.at) ?? best(trained.filter(({ split }) => split === "val")) ?? choices.at(-1);
  const before = pick(baseChoices, query.baseAt) ?? (source === base ? baseChoices[0] : best(baseChoices));
  const isAlone = source === base && before?.at === after?.at;

  const [was, is] = [isAlone ? [] : await scoresOf(base, before), await scoresOf(source, after)];
  const isPaired = was.length > 0 && is.length > 0;
  const picks: [number, number] = [before?.picks ?? 1, after?.picks ?? 1];
  // With nothing to set against them, the scores are paired with themselves, which lists them.
  const { pairs, onlyA, onlyB, ...comparison } = compareTasks([isPaired ? was : is], [is], { picks });
  const all = pairs.map(({ task, a: [first], b: [second], was, is, change }) => ({
    task: briefly(task),
    before: first && { ...first.row, reward: was },
    after: second && { ...second.row, reward: is },
    gain: was === null || is === null ? null : is - was,
    change,
    searched: `${first?.searched}\n${second?.searched}`,
  }));
  const counts: Record<string, number> & { all: number } = { all: all.length, fixed: 0, broken: 0, same: 0 };
  for (const { change } of all) counts[change] = (counts[change] ?? 0) + 1;

  const { change = "all", search = "", sort = "change" } = query;
  const wanted = search.toLowerCase();
  const found = all.filter((pair) => (change === "all" || pair.change === change) && pair.searched.includes(wanted));
  const rows = sortedBy(found, sort, ({ before, after, gain, change }, column) => {
    return { before: before?.reward, after: after?.reward, gain, change: CHANGES.indexOf(change) }[column];
  });
  return {
    before: { at: before?.at ?? "", choices: baseChoices },
    after: { at: after?.at ?? "", choices },
    comparison: isPaired && pairs.length > 0 ? comparison : null,
    options: source === base ? [] : optionsBetween(base, source),
    notes: [
      !isAlone && whyShort(base, before, was),
      whyShort(source, after, is),
      isPaired &&
        onlyA + onlyB > 0 &&
        `The tasks differ: the two have ${counted(pairs.length, "task")} in common, and nothing else is compared.`,
    ].filter((note) => typeof note === "string"),
    counts,
    rows: rows.map(({ searched: _, ...pair }) => pair),
  };
}

type Choice = ReturnType<typeof choicesOf>[number];

/** Every validation and test that the run logged. `at` names one in an address. */
function choicesOf({ run }: Source) {
  const lines = run?.lines ?? [];
  const { bestStep } = validationsOf(lines);
  return (["val", "test"] as const).flatMap((split) =>
    lines
      .filter((line) => `${split}/rollouts` in line)
      .map((line) => {
        const { [`${split}/reward`]: reward, [`${split}/rollouts`]: rollouts = 0 } = line;
        const step = split === "test" ? testedStep(lines, line) : line.step;
        const isBest = split === "val" && step === bestStep;
        // The best of many validations is high by luck, which widens the interval.
        const picks = isBest && step > 0 ? lines.filter((line) => line.step > 0 && "val/rollouts" in line).length : 1;
        return { at: split === "val" ? `${step}` : `test-${step}`, step, split, reward, rollouts, isBest, picks };
      }),
  );
}

/** Each task's score, with the first of its samples to show. */
async function scoresOf(source: Source, choice?: Choice) {
  if (!choice) return [];
  await source.open();
  return source.remember(`scores ${choice.at}`, async () => {
    const scores = await readScores(await source.reader(), choice.step, choice.split);
    return scores.flatMap(({ results: [first, ...others], ...score }) =>
      first ? { ...score, samples: 1 + others.length, row: rowOf(first, false), searched: searchedIn(first) } : [],
    );
  });
}

function whyShort({ name }: Source, choice: Choice | undefined, scores: { samples: number }[]): string | null {
  const kept = sum(scores.map(({ samples }) => samples));
  if (!choice || kept >= choice.rollouts) return null;
  const problem = `${name} has kept ${kept} of the ${choice.rollouts} rollouts that scored step ${choice.step}.`;
  return `${problem} Beyond its latest \`keepRollouts\`, a run keeps few validations, such as its first and its best.`;
}

/** Each option's name, with its value in the one run and in the other. */
function optionsBetween(...sources: Source[]): [string, string, string][] {
  const [was = {}, is = {}] = differingOptions(
    sources.flatMap(({ dir, run }) => (dir && run ? { dir, record: run.record } : [])),
  );
  return Object.keys({ ...was, ...is }).map((name) => [name, was[name] ?? "unset", is[name] ?? "unset"]);
}

import type { RunSummary, Score } from "@agl/core";
import { counted, decimal, duration } from "./format.js";
import { hint } from "./hints.js";

const row = (label: string, text: string) => `  ${label.padEnd(8)} ${text}`;
const oneLine = (text: string) => text.trim().replace(/\s+/g, " ") || "(nothing)";

function scoreRow(label: string, { mean, interval, missing }: Score, note = ""): string {
  if (Number.isNaN(mean)) return row(label, `none  (no task got a reward)${note}`);
  const gaps = missing > 0 ? `, ${missing} with no reward` : "";
  return row(label, `${decimal(mean)}  (95% interval ${interval.map(decimal).join(" to ")}${gaps})${note}`);
}

function phaseRow({ name, start, end, score }: RunSummary["phases"][number]): string {
  const { "val/phaseGain": gain, "val/phaseGainLow": low = 0, "val/phaseGainHigh": high = 0 } = score?.metrics ?? {};
  if (end === start) return row(name, "took no step");
  const steps = `steps ${start + 1} to ${end}`;
  if (gain === undefined) return row(name, `too few tasks were scored both times, ${steps}`);
  const verdict = low > 0 ? "better" : high < 0 ? "worse" : "within noise";
  const change = `${gain >= 0 ? "+" : ""}${decimal(gain)} (95% interval ${decimal(low)} to ${decimal(high)})`;
  return row(name, `${decimal(score?.mean)}  ${change}: ${verdict}, ${steps}`);
}

export function describeRun(
  summary: RunSummary,
  run: { out: string; file: string; seconds: number; diagnosis: string },
): string {
  const { steps, before, after, best, test, example } = summary;
  const lines = ["", `Finished ${counted(steps, "step")} in ${duration(run.seconds)}.`];
  if (before && after) {
    lines.push(
      "",
      `Reward on ${counted(after.count, "validation task")}`,
      scoreRow("before", before),
      scoreRow("after", after),
    );
    if (best && best.step !== after.step) lines.push(scoreRow("best", best, ` at step ${best.step}`));
  }
  if (after && summary.phases.length > 0) {
    lines.push("", "Each phase against the model that it began with, paired by task", ...summary.phases.map(phaseRow));
  }
  if (test) lines.push("", `Reward on ${counted(test.count, "test task")}`, scoreRow(`step ${test.step}`, test));
  if (example) {
    const answer = ({ replies, reward }: typeof example.after) =>
      `${replies.map(oneLine).join("  →  ")}  (reward ${reward})`;
    lines.push(
      "",
      "One validation task, picked from the first few as the one that gained most",
      row("task", oneLine(example.prompt)),
    );
    lines.push(
      row("before", answer(example.before)),
      row(best?.step === after?.step ? "after" : "best", answer(example.after)),
    );
  }
  lines.push("", run.diagnosis, "", `Saved in ${run.out}`);
  if (best) lines.push(`Serving and exporting take ${best.step > 0 ? `step ${best.step}` : "the starting model"}.`);
  if (best) lines.push(`To score its best checkpoint: ${hint("eval", run.file, "--run", run.out)}`);
  return lines.join("\n");
}

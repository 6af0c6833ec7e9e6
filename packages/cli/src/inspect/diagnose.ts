import { type MetricsLine, type RunProgress, type RunReader, readProgress } from "@agl/runs";
import { describeChange, gatherEvidence, type Validations, validationsOf } from "./evidence.js";
import { agentThrows, repliesCut, rowsDropped, toolCallsBroken, validationMissing } from "./faults.js";
import {
  allTied,
  collapsed,
  isEarly,
  overfitted,
  rateTooLow,
  trainingRose,
  validationRose,
  withinNoise,
  wrongRole,
} from "./stalls.js";

export interface Finding {
  code: string;
  message: string;
}

export interface Diagnosis {
  verdict: string;
  /** Empty for a healthy run. */
  findings: Finding[];
}

const found = (messages: Record<string, string | null>): Finding[] =>
  Object.entries(messages).flatMap(([code, message]) => (message ? { code, message } : []));

/** Says whether a run learned and, if something held it back, what. */
export async function diagnose(run: RunReader, onBadLine?: () => void): Promise<Diagnosis> {
  if (!run.record.algorithm) return { verdict: "This is an evaluation, which trains nothing.", findings: [] };
  const [progress, lines] = [await readProgress(run.dir), await run.metrics(onBadLine)];
  const evidence = await gatherEvidence(run, lines, progress);
  const ties = allTied(evidence);
  const [stall] = isEarly(evidence)
    ? found(ties)
    : found({
        collapse: collapsed(evidence),
        ...ties,
        "lr-low": rateTooLow(evidence),
        "wrong-role": wrongRole(evidence),
        overfit: overfitted(evidence),
        noise: withinNoise(evidence),
      });
  // A model that has collapsed also rambles and garbles its calls, and those are not the cause.
  const isSane = stall?.code !== "collapse";
  const learned = validationRose(evidence) || trainingRose(evidence);
  const faults = found({
    "agent-throws": agentThrows(evidence),
    "val-missing": validationMissing(evidence),
    "rows-dropped": rowsDropped(evidence),
    "tool-parse": isSane ? toolCallsBroken(evidence, learned || isEarly(evidence) || stall?.code === "all-pass") : null,
    length: isSane ? repliesCut(evidence) : null,
  });
  return { verdict: verdictOn(lines, progress), findings: stall ? [...faults, stall] : faults };
}

const STANDINGS = { running: "is at", stopped: "was stopped at", failed: "failed at", dead: "died at" };

function verdictOn(lines: MetricsLine[], { status, step, steps }: RunProgress): string {
  const validations = validationsOf(lines);
  if (status === "finished") return step > 0 ? changeIn(validations) : "The run has not finished a training step.";
  const standing = `The run ${STANDINGS[status]} step ${step}${steps === null ? "" : ` of ${steps}`}.`;
  if (!validations.last) return `${standing} No validation shows yet whether the model has improved.`;
  return `${standing} ${status === "running" ? "So far" : "Until then"}, ${changeIn(validations).replace(/^T/, "t")}`;
}

/** It is about the step that ships. */
function changeIn({ bestStep, best, last }: Validations): string {
  if (best && validationRose({ best })) {
    return `The model improved: at step ${best.step}, its best, the validation reward rose by ${describeChange(best)}.`;
  }
  const change = best ?? last;
  const kept = bestStep === 0 ? " No step did as well as the starting model, so that stays the best." : "";
  if (!change) {
    return `Whether the model improved is unknown: that takes two or more tasks in \`val\` with a reward both before training and after.${kept}`;
  }
  return change.high < 0
    ? `The model got worse: at step ${change.step} its validation reward changed by ${describeChange(change)}.${kept}`
    : `The model has not clearly improved.${kept}`;
}

export function describeDiagnosis({ verdict, findings }: Diagnosis): string {
  const entries = findings.map(({ code, message }) => `\n\n  [${code}] ${message.replaceAll("\n", "\n    ")}`);
  return verdict + entries.join("");
}

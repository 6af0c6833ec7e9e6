import type { RunReader } from "@agl/runs";
import { describeChange, type Evidence, gatherEvidence } from "./evidence.js";
import { agentThrows, repliesCut, rowsDropped, toolCallsBroken, validationMissing } from "./faults.js";
import {
  allTied,
  collapsed,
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
export async function diagnose(run: RunReader): Promise<Diagnosis> {
  const evidence = await gatherEvidence(run);
  const [stall] = found({
    collapse: collapsed(evidence),
    "all-fail": allTied(evidence, "fail"),
    "all-pass": allTied(evidence, "pass"),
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
    "tool-parse": isSane ? toolCallsBroken(evidence, learned || stall?.code === "all-pass") : null,
    length: isSane ? repliesCut(evidence) : null,
  });
  return { verdict: verdictOn(evidence), findings: stall ? [...faults, stall] : faults };
}

/** It is about the step that ships. */
function verdictOn(evidence: Evidence): string {
  const { steps, bestStep, best, last } = evidence;
  if (steps.length === 0) return "The run has not finished a training step.";
  if (best && validationRose(evidence)) {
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

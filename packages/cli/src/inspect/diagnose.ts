import type { RunReader } from "@agl/core/internal";
import { decimal } from "../display/format.js";
import { type Evidence, gatherEvidence } from "./evidence.js";
import { agentThrows, repliesCut, rowsDropped, toolCallsBroken } from "./faults.js";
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
    "rows-dropped": rowsDropped(evidence),
    "tool-parse": isSane ? toolCallsBroken(evidence, learned || stall?.code === "all-pass") : null,
    length: isSane ? repliesCut(evidence) : null,
  });
  return { verdict: verdictOn(evidence), findings: stall ? [...faults, stall] : faults };
}

function verdictOn(evidence: Evidence): string {
  const { steps, validation } = evidence;
  if (steps.length === 0) return "The run has not finished a training step.";
  if (!validation)
    return "Whether the model improved is unknown: that takes two or more tasks in `val`, scored after a step.";
  const { gain, low, high } = validation;
  const change = `${decimal(gain)} (95% interval ${decimal(low)} to ${decimal(high)}, paired by task)`;
  if (validationRose(evidence)) return `The model improved: its validation reward rose by ${change}.`;
  return high < 0
    ? `The model got worse: its validation reward changed by ${change}.`
    : "The model has not clearly improved.";
}

export function describeDiagnosis({ verdict, findings }: Diagnosis): string {
  const entries = findings.map(({ code, message }) => `\n\n  [${code}] ${message.replaceAll("\n", "\n    ")}`);
  return verdict + entries.join("");
}

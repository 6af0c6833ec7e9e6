import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "@agl/core";
import { RunReader } from "@agl/runs";
import { AglError } from "@agl/types";
import { checkGates, compareCurves, validationCurve } from "../inspect/gates.js";
import { drawCurves } from "../inspect/picture.js";
import type { Session } from "../session.js";
import { runTraining, type TrainingFlags } from "../training.js";

export async function verify(
  argument: string | undefined,
  flags: TrainingFlags & { baseline?: string },
  session: Session,
) {
  const baseline = flags.baseline === undefined ? null : await readBaseline(flags.baseline);
  let minGain = 0;
  const { result, text } = await runTraining(argument, flags, session, (config, file) => {
    minGain = minGainOf(config, file);
  });

  const run = await RunReader.open(result.dir, null);
  const lines = await run.metrics();
  const own = { label: result.dir, curve: validationCurve(lines) };
  const picture = join(result.dir, "reward.svg");
  await writeFile(picture, drawCurves(baseline ? [own, baseline] : [own], "val/reward"));
  const gates = checkGates(lines, run.record, minGain);
  const comparison = baseline && compareCurves(own.curve, baseline.curve);
  const failed = gates.filter(({ passed }) => !passed).map(({ name }) => name);

  const report = [
    `${text}\nIts reward curve: ${picture}\n`,
    ...gates.map(({ name, passed, detail }) => `  ${passed ? "pass" : "FAIL"}  ${name.padEnd(9)}  ${detail}`),
    ...(comparison ? ["", comparison.detail] : []),
  ];
  session.report({ ...result, passed: failed.length === 0, gates, baseline: comparison, picture }, report.join("\n"));
  if (failed.length > 0) throw new AglError("AGL_NO_SIGNAL", `The run did not pass: ${failed.join(", ")}.`);
}

function minGainOf({ verify, val }: Config, file: string): number {
  if (verify && val !== undefined) return verify.minGain;
  const missing = verify
    ? "`val`, the tasks whose reward must rise"
    : "`verify: { minGain }`, the rise that it must show";
  throw new AglError("AGL_INVALID_OPTION", `${file} is not a profile. Give it ${missing}.`);
}

async function readBaseline(dir: string) {
  const curve = validationCurve(await (await RunReader.open(dir, null)).metrics());
  if (curve.length > 1) return { label: `${dir} (baseline)`, curve };
  throw new AglError("AGL_INVALID_INPUT", `The run in ${dir} has no validation curve. Give --baseline a finished run.`);
}

import { join } from "node:path";
import { project, readMetrics } from "./agl.js";
import { questions } from "./toy.js";
import { setUp } from "./trainer.js";

/**
 * A run that is stopped after it has logged step 3, whose last checkpoint is of step 2, and that is then resumed to its
 * test after step 5. One of its metrics has a name that a tracker may not like.
 */
export async function brokenRun(trackers, { between = () => {}, ...changes } = {}) {
  const out = join(project(), "my run");
  const stop = new AbortController();
  const rewards = { "../né: 100%": ({ results }) => results.map(() => 0) };
  const config = { steps: 5, saveEvery: 2, valEvery: 2, test: questions(4, "test"), rewards, trackers, ...changes };
  const first = setUp({ ...config, onEvent: ({ type, step }) => type === "step" && step === 3 && stop.abort() });
  await first.fit({ out, signal: stop.signal }).catch(() => {});
  await between(out);
  const second = setUp(config);
  const { runId } = await second.fit({ out, resume: true });
  const warnings = [first, second].flatMap(({ logger }) => logger.warn.mock.calls.flat());
  return { out, runId, warnings, curves: curvesOf(readMetrics(out)) };
}

/** For each metric its [step, value] pairs, without the times, which differ when a step is taken again. */
export function curvesOf(lines, stepKey = "step") {
  const curves = {};
  for (const { [stepKey]: step, ...metrics } of lines) {
    for (const [name, value] of Object.entries(metrics)) {
      if (!/^(time\/|_)/.test(name)) curves[name] = [...(curves[name] ?? []), [step, value]];
    }
  }
  return curves;
}

import { mean } from "@agl/utils";
import type { VllmClient } from "./client.js";

export const PROBE_TEXT = "A box has 26 pens and a bag has 7, so there are 33. The answer is 33.";

/** In nats a token. It allows for two programs that round to bfloat16 in different places. */
const TOLERANCE = 0.2;
/** The learner's scores have changed once they move this far, and a server's have not while they move less than that. */
const [MOVED, STILL] = [1e-4, 1e-6];

/** The log-probs of one text, by the learner and by a server. */
export interface Probe {
  learner: ArrayLike<number>;
  server: ArrayLike<number>;
}

const distance = (a: ArrayLike<number>, b: ArrayLike<number>) =>
  mean(Array.from(a, (value, i) => Math.abs(value - (b[i] as number))));

export const agrees = ({ learner, server }: Probe) => distance(learner, server) <= TOLERANCE;

/**
 * One update can be smaller than the gap that rounding leaves between two programs. So besides agreeing with the
 * learner, a server must have moved if the learner has. Returns what the next probe is to be compared with.
 */
export function checkWeights(client: VllmClient, now: Probe, before: Probe | undefined): Probe {
  const isStill = before && distance(now.server, before.server) < STILL;
  if (isStill && distance(now.learner, before.learner) > MOVED) {
    const remedy = "Check that no proxy spreads its requests over several servers: list each in `vllm.urls`.";
    throw client.fault(`accepted new weights, and still answers with the old ones. ${remedy}`);
  }
  // While a server stands still, the learner's small moves add up.
  if (agrees(now)) return isStill ? before : now;
  const gap = distance(now.learner, now.server).toFixed(2);
  const remedy = "Start it afresh with this `model` and `revision`, unquantised, and for this run alone.";
  throw client.fault(`does not serve the learner's weights: their log-probs are ${gap} a token apart. ${remedy}`);
}

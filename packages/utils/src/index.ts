export { pause, untilAborted } from "./abort.js";
export {
  type Exact,
  readJson,
  respell,
  roundedInteger,
  type Spelling,
  spellingAt,
  spellingOf,
  writeJson,
} from "./exact-json.js";
export { makeFolder } from "./folders.js";
export { hubSettings, proxiedFetch } from "./hub-settings.js";
export { mean, sum } from "./numbers.js";
export { withoutUndefined } from "./objects.js";
export { parseOrRefuse } from "./parse.js";
export { killTree, ownGroup, pythonNames } from "./processes.js";
export { deriveSeed, randomStream, shuffled } from "./random.js";
export { isScore, isVerdictSpan, outageIn, readVerdicts, totalReward, type Verdict, verdictSpan } from "./scores.js";
export { dot, packVector, unit, unpackVector } from "./vectors.js";

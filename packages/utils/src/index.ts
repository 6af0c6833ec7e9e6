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
export { makeFolder, readText } from "./files.js";
export { hubSettings, proxiedFetch } from "./hub.js";
export { dot, mean, packVector, sum, unit, unpackVector } from "./math.js";
export { invalidInput, parseJson, parseOrRefuse, withoutUndefined } from "./parse.js";
export { killTree, ownGroup, pythonNames } from "./processes.js";
export { deriveSeed, randomStream, shuffled } from "./random.js";
export { type Records, readDataText, readRecords } from "./records.js";

export {
  type Exact,
  readJson,
  respell,
  type Spelling,
  spellingAt,
  writeJson,
} from "./exact-json.js";
export { makeFolder, readText } from "./files.js";
export { hubSettings, proxiedFetch } from "./hub.js";
export { parseImage, readImage } from "./image-file.js";
export { contentText, imagesOf, imageUrl, messageParts, toOpenAi, withImages, withoutImages } from "./images.js";
export { dot, mean, packVector, sum, unit, unpackVector } from "./math.js";
export { invalidInput, parseJson, parseOrRefuse, withoutUndefined } from "./parse.js";
export { killTree, ownGroup, pythonNames } from "./processes.js";
export { deriveSeed, randomStream, shuffled } from "./random.js";
export { type Records, readRecords } from "./records.js";
export { demonstratedReplies, optimizerAt, optimizerShape, replyRow } from "./training.js";

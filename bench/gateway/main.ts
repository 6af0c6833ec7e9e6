// Prints the gateway's tables in docs/performance.md. Name parts to run only those.
// `--model` takes a model's folder, to use that tokenizer and chat template in place of SmolLM2's.
// `--calls` is how many the part `memory` records.
import { parseArgs } from "node:util";
import { runParts, scratchFolder } from "../harness.js";
import { episodes } from "./episodes.js";
import { downloadTokenizer, instantSampler } from "./model.js";
import { overhead } from "./overhead.js";
import { recording, recordingMemory } from "./recording.js";

const options = { model: { type: "string" }, calls: { type: "string", default: "100000" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const folder = scratchFolder();
const model = await instantSampler(values.model ?? (await downloadTokenizer(folder)));
const parts = {
  overhead: () => overhead(model, folder),
  episodes: () => episodes(model, folder),
  recording: () => recording(model, folder),
  memory: () => recordingMemory(model, folder, Number(values.calls)),
};
await runParts(parts, positionals);

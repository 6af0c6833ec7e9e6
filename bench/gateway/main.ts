// Prints the gateway's tables in docs/performance.md. Name parts to run only those.
// `--model` takes a model's folder, to use that tokenizer and chat template in place of SmolLM2's.
import { parseArgs } from "node:util";
import { runParts, scratchFolder } from "../harness.js";
import { episodes } from "./episodes.js";
import { downloadTokenizer, instantSampler } from "./model.js";
import { overhead } from "./overhead.js";

const { values, positionals } = parseArgs({ options: { model: { type: "string" } }, allowPositionals: true });
const folder = scratchFolder();
const model = await instantSampler(values.model ?? (await downloadTokenizer(folder)));
await runParts({ overhead: () => overhead(model, folder), episodes: () => episodes(model, folder) }, positionals);

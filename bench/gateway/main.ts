// Prints the tables of docs/gateway.md. Name parts to run only those.
// `--model` takes a model's folder, to use that tokenizer and chat template in place of SmolLM2's.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { episodes } from "./episodes.js";
import { downloadTokenizer, instantSampler } from "./model.js";
import { overhead } from "./overhead.js";

const { values, positionals: wanted } = parseArgs({ options: { model: { type: "string" } }, allowPositionals: true });
const folder = mkdtempSync(join(tmpdir(), "agl-bench-"));
try {
  const model = await instantSampler(values.model ?? (await downloadTokenizer(folder)));
  for (const part of [overhead, episodes])
    if (wanted.length === 0 || wanted.includes(part.name)) await part(model, folder);
} finally {
  rmSync(folder, { recursive: true });
}

// An export's README.md, as a model card of the Hugging Face hub: what was trained, on what, and how it scored.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { readRun } from "@agl/runs";
import { readCheckpoint, readMetrics, runOf, type TaskDigest } from "@agl/runs/internal";
import type { Logger, Metrics } from "@agl/types";
import { parseJson, readText } from "@agl/utils";
import { counted, decimal } from "../display/format.js";
import { isRun } from "../origin.js";
import { caveat, type Exported, servingLines } from "./serving.js";

const LIBRARIES = { adapter: "peft", merged: "transformers", gguf: "gguf", onnx: "transformers.js" };

type Row = [name: string, value: string];

/** Names come from files, and must stay text in a table. */
const code = (text: string) => `\`${text.replace(/[`|\r\n]/g, " ")}\``;
const table = (head: Row, rows: Row[]) =>
  [head, ["---", "---"], ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** `from` is what was exported. `rounding` says how its weights are stored. */
export async function modelCard(model: Exported, from: string, rounding: string): Promise<string> {
  // A card is for publishing, so it has no path of this machine.
  const isLocal = !/^[\w-]+\/[\w.-]+$/.test(model.base) || existsSync(model.base);
  const base = isLocal ? basename(model.base) : model.base;
  const { facts, scores } = isRun(runOf(from)) ? await historyOf(from) : { facts: [], scores: [] };
  const sampling = model.temperature > 0 ? `Temperature ${model.temperature}, with no cut-off` : "Greedy";
  const lines = Object.entries(servingLines({ ...model, base: isLocal ? "BASE_MODEL_FOLDER" : base }, "."));
  const sections = [
    `---\n${isLocal ? "" : `base_model: ${base}\n`}library_name: ${LIBRARIES[model.kind]}\n---`,
    `# ${code(base)}, trained with AGL`,
    table(["Base model", code(base)], [...facts, ["Weights", rounding], ["Sampling", sampling]]),
    ...(scores.length > 0
      ? [
          "## Scores",
          "These are of the checkpoint, in AGL. The validation tasks may also have chosen it, which flatters their score.",
          table(["Mean reward", "With its 95% interval"], scores),
        ]
      : []),
    "## Serving",
    "From this folder:",
    ["```text", ...lines.flatMap(([name, line]) => [`# ${name}`, line]), "```"].join("\n"),
    caveat(model),
  ];
  return `${sections.join("\n\n")}\n`;
}

/** The command has already said whatever is wrong with a checkpoint. */
const QUIET: Logger = { debug() {}, info() {}, warn() {}, error() {} };

/** What the run recorded of the checkpoint that `from` stands for. */
async function historyOf(from: string): Promise<Record<"facts" | "scores", Row[]>> {
  const folder = runOf(from);
  const [run, { dir, state }] = [await readRun(folder), await readCheckpoint(from, QUIET)];
  const { base } = Object(parseJson(await readText(join(dir, "fingerprints.json")).catch(() => "")));
  const begun = run.phases?.filter(({ start }) => start !== null && start < state.step) ?? [run];
  const algorithms = begun.map(({ algorithm }) => code(algorithm?.name ?? "")).join(", then ");
  const facts: Maybe<Row>[] = [
    base?.commit && ["Its commit", code(String(base.commit))],
    ["Run", `${code(run.id)} of AGL ${run.versions.agl}, with the seed ${Number(run.settings.seed)}`],
    ["Training", counted(state.step, "step") + (algorithms && ` of ${algorithms}`)],
    // What `sft()`, `kto()` and `dpo()` learn from.
    digestRow("Training examples", state.persisted.data as TaskDigest | undefined),
    digestRow("Training tasks", run.tasks?.train),
    digestRow("Validation tasks", run.tasks?.val),
    digestRow("Test tasks", run.tasks?.test),
  ];

  // The test tasks are scored once, when the run ends, on its best checkpoint.
  const last = (await readMetrics(folder, () => {})).at(-1);
  const isBest = from === folder || state.step === last?.["val/bestStep"];
  const scores = [
    scoreRow("Validation, before training", "val", state.before?.metrics),
    state.latest?.step === state.step && scoreRow(`Validation, at step ${state.step}`, "val", state.latest.metrics),
    isBest && scoreRow(`Test, at step ${state.step}`, "test", last),
  ];
  return { facts: facts.filter(isRow), scores: scores.filter(isRow) };
}

type Maybe<T> = T | false | undefined;
const isRow = (row: Maybe<Row>): row is Row => Boolean(row);

function digestRow(name: string, digest: TaskDigest | undefined): Maybe<Row> {
  const { count = 0, hash } = digest ?? {};
  return count > 0 && [name, count.toLocaleString("en") + (hash ? `, with the hash ${code(hash)}` : "")];
}

function scoreRow(name: string, split: string, metrics: Metrics = {}): Maybe<Row> {
  const [mean, low, high] = ["reward", "low", "high"].map((figure) => decimal(metrics[`${split}/${figure}`]));
  return `${split}/reward` in metrics && [name, `${mean} (${low} to ${high})`];
}

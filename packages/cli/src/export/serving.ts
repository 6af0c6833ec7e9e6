// The lines that serve an export as it was scored, for each program that can.
import { join } from "node:path";
import { hint, shellWord } from "../display/hints.js";
import { GGUF } from "../open-model.js";

/** What a server must be told of the trained model. */
export interface Exported {
  kind: "adapter" | "merged" | "gguf" | "onnx";
  base: string;
  temperature: number;
  contextLength: number;
  /** The policy's options of these names. */
  thinking?: boolean;
  constrain?: boolean;
  toolFormat?: string;
  /** Whether a reply may open with reasoning between the tokens `<think>` and `</think>`. */
  thinks: boolean;
  hasTemplate: boolean;
  /** Of an adapter. `rank` is its largest. */
  lora?: { rank: number; revision?: string; hasExperts: boolean };
}

/** Where llama-server listens unless told. */
const LLAMA_SERVER = "http://127.0.0.1:8080";

/** The values that `--max-lora-rank` takes. */
const VLLM_RANKS = [8, 16, 32, 64, 128, 256, 320, 512];
/** vLLM's parser for each of AGL's tool formats that it reads. */
const VLLM_PARSERS = new Map<string | undefined, string>([
  ..."hermes llama3_json qwen3_coder glm45 glm47 gemma4 functiongemma lfm2 olmo3 mistral deepseek_v4"
    .split(" ")
    .map((name) => [name, name] as const),
  ["harmony", "openai"],
]);

const line = (...words: (string | number | false | undefined)[]) =>
  words.flatMap((word) => (word === false || word === undefined ? [] : shellWord(String(word)))).join(" ");
const flag = (name: string, value: string | number | false | undefined) =>
  value === false || value === undefined ? [] : [name, String(value)];

/** By the name of the program. */
export function servingLines(model: Exported, dir: string): Record<string, string> {
  const agl = (...flags: string[]) =>
    hint("serve", "--run", dir, ...flags, ...flag("--set", model.constrain === false && "policy.constrain=false"));
  if (model.kind === "onnx") {
    // A name with no ./ before it would be looked for on the hub.
    const path = JSON.stringify(/^(\.{0,2}[/\\]|\w:)/.test(dir) ? dir : `./${dir}`);
    return { "Transformers.js": `await pipeline("text-generation", ${path})` };
  }
  if (model.kind !== "gguf") return { AGL: agl(), vLLM: vllm(model, dir) };
  // The file has the sampling. llama-server always sets the template's switch for reasoning, and so must be told.
  const reasoning = model.thinking !== undefined && (model.thinking ? "on" : "off");
  return {
    "llama.cpp": line("llama-server", "--model", join(dir, GGUF), ...flag("--reasoning", reasoning)),
    "AGL, in front": agl("--set", `policy.url=${LLAMA_SERVER}`),
    "Ollama 0.30+": line("ollama", "create", "trained", "--file", join(dir, "Modelfile")),
  };
}

function vllm({ base, lora, temperature, toolFormat, thinks, thinking, hasTemplate }: Exported, dir: string): string {
  const parser = VLLM_PARSERS.get(toolFormat);
  const parsers = [
    ...(parser ? ["--enable-auto-tool-choice", "--tool-call-parser", parser] : []),
    // AGL hides the tools then.
    "--exclude-tools-when-tool-choice-none",
    ...flag("--reasoning-parser", thinks && thinking !== false && "qwen3"),
  ];
  // Left to itself, it would round the weights to 16 bits, and a small update away.
  if (!lora) return line("vllm", "serve", dir, "--dtype", "float32", ...parsers);

  const rank = VLLM_RANKS.find((most) => most >= lora.rank);
  if (!rank) return `takes no adapter of rank ${lora.rank}, so export again with --merged`;
  // It has no LoRA in 32 bits, and an update that is kept apart survives 16. It reads only the base model's settings.
  const sampling = JSON.stringify({ temperature, top_k: 0, top_p: 1, repetition_penalty: 1 });
  const command = line(
    ...["vllm", "serve", base, ...flag("--revision", lora.revision), "--enable-lora", "--max-lora-rank", rank],
    ...[lora.hasExperts && "--enable-mixed-moe-lora-format", "--lora-modules", `trained=${dir}`],
    ...flag("--chat-template", hasTemplate && join(dir, "chat_template.jinja")),
    ...["--override-generation-config", sampling, ...parsers],
  );
  return `${command}   # then ask for the model "trained"`;
}

/** What those lines cannot carry over. */
export function caveat({ kind, constrain }: Exported): string {
  const others = kind === "onnx" ? "Transformers.js does" : "other servers do";
  const missing = constrain === false ? "" : ", and held calls and JSON to a grammar";
  const remedy = kind === "onnx" ? "" : "serve it through AGL, or ";
  return [
    `Training showed the model each request's JSON schema${missing}, which ${others} not.`,
    `If your agent uses tools or schemas, ${remedy}score it again where it will run.`,
  ].join("\n");
}

/** Ollama's own cut-offs and penalty were never scored, and its short context would cut a prompt without a word. */
export function modelfile({ temperature, contextLength }: Exported): string {
  const parameters = { temperature, top_k: 0, top_p: 1, repeat_penalty: 1, num_ctx: contextLength };
  return [
    `FROM ./${GGUF}`,
    "# Earlier versions do not use the chat template in that file.",
    "REQUIRES 0.30.0",
    ...Object.entries(parameters).map(([name, value]) => `PARAMETER ${name} ${value}`),
    "",
  ].join("\n");
}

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
  /** Those of the policy that shape its prompts and replies, as they were set. */
  options: { constrain?: boolean; thinking?: boolean; toolFormat?: string; imageSize?: number };
  /** Whether the embedded engine trained it. */
  isEmbedded: boolean;
  /** The one that it uses, whether or not that was set. */
  toolFormat?: string;
  /** Whether a reply may open with reasoning between the tokens `<think>` and `</think>`. */
  thinks: boolean;
  hasTemplate: boolean;
  /** Of an adapter. `rank` is its largest. */
  lora?: { rank: number; revision?: string; hasExperts: boolean; readsImages: boolean };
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

const line = (...words: string[]) => words.map(shellWord).join(" ");
const flag = (name: string, value: string | false | undefined) => (value ? [name, value] : []);

/** By the name of the program. `run` is what was exported. Without it, the lines are for publishing. */
export function servingLines(model: Exported, dir: string, run?: string): Record<string, string> {
  const { constrain, thinking, toolFormat, imageSize } = model.options;
  function agl(options: object): string {
    const set = Object.entries(options).filter(([, value]) => value !== undefined);
    const words = ["serve", "--run", dir, ...set.flatMap(([name, value]) => ["--set", `policy.${name}=${value}`])];
    // Where AGL is not installed, `npx agl` would run whatever npm has under that name.
    return run === undefined ? line("agl", ...words) : hint(...words);
  }
  if (model.kind === "onnx") {
    // A name with no ./ before it would be looked for on the hub.
    const path = JSON.stringify(/^(\.{0,2}[/\\]|\w:)/.test(dir) ? dir : dir === "." ? "./" : `./${dir}`);
    return { "Transformers.js": `await pipeline("text-generation", ${path})` };
  }
  if (model.kind === "gguf") {
    // The file has the sampling. llama-server always sets the template's switch for reasoning, and so must be told.
    const reasoning = thinking !== undefined && (thinking ? "on" : "off");
    return {
      "llama.cpp": line("llama-server", "--model", join(dir, GGUF), ...flag("--reasoning", reasoning)),
      "AGL, in front": agl({ url: LLAMA_SERVER, constrain }),
      "Ollama 0.30+": line("ollama", "create", "trained", "--file", join(dir, "Modelfile")),
    };
  }
  // AGL opens an export with the embedded engine, which may not know another policy's model.
  const ours = model.isEmbedded
    ? agl({ constrain, thinking, toolFormat, imageSize })
    : run && hint("serve", "--run", run);
  return { ...(ours && { AGL: ours }), vLLM: vllm(model, dir) };
}

function vllm({ base, lora, temperature, options, toolFormat, thinks, hasTemplate }: Exported, dir: string): string {
  const parser = VLLM_PARSERS.get(toolFormat);
  const common = [
    // AGL hides the tools from a request that forbids calls.
    ...(parser
      ? ["--enable-auto-tool-choice", "--tool-call-parser", parser, "--exclude-tools-when-tool-choice-none"]
      : []),
    ...flag("--reasoning-parser", thinks && options.thinking !== false && "qwen3"),
  ];
  // Left to itself, it would round the weights to 16 bits, and a small update away.
  if (!lora) return line("vllm", "serve", dir, "--dtype", "float32", ...common);

  if (lora.readsImages) return "would size images as the base model does, so export again with --merged";
  const rank = VLLM_RANKS.find((most) => most >= lora.rank);
  if (!rank) return `takes no adapter of rank ${lora.rank}, so export again with --merged`;
  // It has no LoRA in 32 bits, and an update that is kept apart survives 16. It reads only the base model's settings.
  const sampling = JSON.stringify({ temperature, top_k: 0, top_p: 1, repetition_penalty: 1 });
  const modules = JSON.stringify({ name: "trained", path: dir });
  const command = line(
    ...["vllm", "serve", base, ...flag("--revision", lora.revision), "--enable-lora", "--max-lora-rank", `${rank}`],
    ...[...(lora.hasExperts ? ["--enable-mixed-moe-lora-format"] : []), "--lora-modules", modules],
    ...flag("--chat-template", hasTemplate && join(dir, "chat_template.jinja")),
    ...["--override-generation-config", sampling, ...common],
  );
  return `${command}   # then ask for the model "trained"`;
}

/** What those lines cannot carry over. */
export function caveat({ kind, options }: Exported): string {
  const others = kind === "onnx" ? "Transformers.js does" : "Other servers do";
  const masks = options.constrain === false ? "" : ", and held calls and JSON to a grammar";
  const remedy = kind === "onnx" ? "" : "serve it through AGL, or ";
  return [
    `AGL showed the model each request's JSON schema${masks}. ${others} not.`,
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

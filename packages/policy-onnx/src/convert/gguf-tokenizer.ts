// A tokenizer as GGUF holds it. llama.cpp does not read how text is split into words: it has each way built in, under a
// name. So a tokenizer that splits in any other way is refused, since its prompts would get other ids.
import { join } from "node:path";
import { range } from "@agl/gpu-core/internal";
import { loadTokenizer } from "@agl/tokenizer";
import { readText } from "@agl/utils";
import type { Metadata } from "./gguf-file.js";
import { cannotWrite } from "./model.js";

/** What is read of a tokenizer.json, which `loadTokenizer` has already accepted. */
interface Definition {
  normalizer: Stage | null;
  pre_tokenizer: Stage | null;
  model: { type: string; vocab: Record<string, number>; merges: (string | string[])[]; ignore_merges?: boolean };
}
interface Stage extends Partial<Record<"normalizers" | "pretokenizers", Stage[]>> {
  type: string;
  pattern?: { Regex?: string; String?: string };
  content?: string;
  individual_digits?: boolean;
  add_prefix_space?: boolean;
  use_regex?: boolean;
}

const words = (digits: string) =>
  String.raw`Split (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp's name for each list of stages, as `describe` writes it. */
const SPLITTERS = new Map<string, string>([
  ["ByteLevel words, BPE", "gpt-2"],
  ["Digits singly, ByteLevel words, BPE", "smollm"],
  // llama.cpp does not compose accents, which makes no difference to text that is typed.
  [`NFC, ${words(String.raw`\p{N}`)}, ByteLevel, BPE`, "qwen2"],
  // Llama 3 and SmolLM3 take a word that is in the vocabulary whole, and LFM2 merges it like any other.
  [`${words(String.raw`\p{N}{1,3}`)}, ByteLevel, BPE whole words`, "llama-bpe"],
  [`${words(String.raw`\p{N}{1,3}`)}, ByteLevel, BPE`, "smaug-bpe"],
  ["Replace   ▁, Split  , BPE", "gemma4"],
]);

function describe(stage: Stage | null): string[] {
  if (!stage) return [];
  const { type, pattern, normalizers, pretokenizers } = stage;
  if (type === "Sequence") return (normalizers ?? pretokenizers ?? []).flatMap(describe);
  const flags = [stage.individual_digits && "singly", stage.add_prefix_space && "spaced", stage.use_regex && "words"];
  return [[type, pattern?.Regex ?? pattern?.String, stage.content, ...flags].filter(Boolean).join(" ")];
}

const KINDS = { normal: 1, special: 3, added: 4, unused: 5, byte: 6 };

/** `size` is the number of the model's logits, which may be more than that of its tokens. */
export async function tokenizerMetadata(dir: string, size: number): Promise<Metadata> {
  const { addedTokens, endTokens, chatTemplate } = await loadTokenizer(dir);
  const { normalizer, pre_tokenizer, model }: Definition = JSON.parse(await readText(join(dir, "tokenizer.json")));
  const { bos_token: bos } = JSON.parse(await readText(join(dir, "tokenizer_config.json")).catch(() => "{}"));

  const last = model.ignore_merges ? `${model.type} whole words` : model.type;
  const stages = [...describe(normalizer), ...describe(pre_tokenizer), last].join(", ");
  const splitter = SPLITTERS.get(stages);
  if (!splitter) throw cannotWrite("GGUF", `llama.cpp is not known to split text as its tokenizer does (${stages})`);
  const isByteLevel = splitter !== "gemma4";

  const tokens = range(size).map((id) => ({ text: `[PAD${id}]`, kind: KINDS.unused }));
  for (const [text, id] of Object.entries(model.vocab)) {
    tokens[id] = { text, kind: !isByteLevel && /^<0x[0-9A-F]{2}>$/.test(text) ? KINDS.byte : KINDS.normal };
  }
  for (const { id, content, special } of addedTokens) {
    tokens[id] = { text: content, kind: special ? KINDS.special : KINDS.added };
  }
  // Gemma 3's tokenizer has a token for images, for which its text models have no row.
  tokens.length = size;

  const [eos, eot, eom, ...others] = endTokens;
  if (others.length > 0) throw cannotWrite("GGUF", `it has ${endTokens.length} end tokens, and GGUF holds 3`);
  return {
    "tokenizer.chat_template": chatTemplate,
    "tokenizer.ggml.model": isByteLevel ? "gpt2" : "gemma4",
    "tokenizer.ggml.pre": splitter,
    "tokenizer.ggml.tokens": tokens.map(({ text }) => text),
    "tokenizer.ggml.token_type": tokens.map(({ kind }) => kind),
    "tokenizer.ggml.merges": model.merges.map((pair) => [pair].flat().join(" ")),
    "tokenizer.ggml.bos_token_id": addedTokens.find(({ content }) => content === (bos?.content ?? bos))?.id,
    "tokenizer.ggml.eos_token_id": eos,
    "tokenizer.ggml.eot_token_id": eot,
    "tokenizer.ggml.eom_token_id": eom,
    // A prompt has only the tokens that its template writes.
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.ggml.add_space_prefix": false,
  };
}

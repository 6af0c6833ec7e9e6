// Each family of the embedded engine as a tiny model, with a tokenizer that splits text as the family's own does.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSafetensors, writeSafetensors } from "@agl/gpu-core";
import { randomStream } from "@agl/utils";
import { fixture } from "./tiny-run.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const BYTES = readJson(fixture("tokenizer/tokenizer.json"));

const sequence = (...pretokenizers) => ({ type: "Sequence", pretokenizers });
const words = (digits) =>
  sequence(
    {
      type: "Split",
      behavior: "Isolated",
      invert: false,
      pattern: {
        Regex: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
      },
    },
    { ...BYTES.pre_tokenizer, use_regex: false },
  );
const replace = (from, content) => ({ type: "Replace", pattern: { String: from }, content });

/** Where each tokenizer.json differs from GPT-2's. */
export const TOKENIZERS = {
  smollm: { pre_tokenizer: sequence({ type: "Digits", individual_digits: true }, BYTES.pre_tokenizer) },
  llama: { pre_tokenizer: words(String.raw`\p{N}{1,3}`), model: { ignore_merges: true } },
  lfm: { pre_tokenizer: words(String.raw`\p{N}{1,3}`) },
  qwen: { normalizer: { type: "NFC" }, pre_tokenizer: words(String.raw`\p{N}`) },
  gemma: {
    normalizer: replace(" ", "▁"),
    pre_tokenizer: { type: "Split", pattern: { String: " " }, behavior: "MergedWithPrevious", invert: false },
    decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "ByteFallback" }, { type: "Fuse" }] },
    model: { byte_fallback: true },
  },
};

/** Any two neighbours in `text` merge, so a word that is split elsewhere gets other ids. */
function tokenizerFor(changes, text, special) {
  const ascii = [...text.replace(/[^\n -~]/g, "")];
  const { byte_fallback: isPieces } = changes.model ?? {};
  const spelling = isPieces ? { " ": "▁" } : { " ": "Ġ", "\n": "Ċ" };
  const characters = ascii.map((character) => spelling[character] ?? character);
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const pairs = [...new Set(characters.slice(1).map((next, i) => `${characters[i]} ${next}`))];
  // In Gemma's vocabulary, line breaks merge only with each other.
  const merges = pairs.filter((pair) => !/\n \S|\S \n/.test(pair));
  const singles = isPieces ? [...bytes, ...characters] : Object.keys(BYTES.model.vocab);
  // No merges make this word, so only a tokenizer that takes known words whole gives its id.
  const tokens = [...new Set([...singles, ...merges.map((pair) => pair.replace(" ", "")), "Paris"])];
  const vocab = Object.fromEntries(tokens.map((token, id) => [token, id]));
  const added_tokens = special.map((content, i) => ({ ...BYTES.added_tokens[0], id: tokens.length + i, content }));
  return { ...BYTES, ...changes, added_tokens, model: { ...BYTES.model, ...changes.model, vocab, merges } };
}

/** Writes a model with the layers of the fixture `family`, repeated as `config` asks, and a few spare rows of logits. */
export async function writeFamily(dir, { family, config, tokenizer, template, bos, eos, marks = [] }, text) {
  const special = new Set([bos ?? [], eos, marks, template.match(/<\|\w+\|>|<\w+_of_turn>/g) ?? []].flat());
  const definition = tokenizerFor(tokenizer, text, [...special]);
  const vocab_size = definition.added_tokens.at(-1).id + 4;
  const source = fixture(`${family}/model`);
  const own = readJson(join(source, "config.json"));
  const files = {
    "config.json": { ...own, ...config, vocab_size, dtype: "float32", eos_token_id: null },
    "tokenizer.json": definition,
    "tokenizer_config.json": { bos_token: bos, eos_token: eos, chat_template: template },
  };
  mkdirSync(dir);
  for (const [name, json] of Object.entries(files)) writeFileSync(join(dir, name), JSON.stringify(json));

  const shards = readdirSync(source).filter((name) => name.endsWith(".safetensors"));
  const tensors = Object.assign({}, ...(await Promise.all(shards.map((name) => readSafetensors(join(source, name))))));
  const random = randomStream(0);
  for (const [name, tensor] of Object.entries(tensors)) {
    if (config?.num_hidden_layers) {
      tensors[name.replace(/\d+/, (layer) => Number(layer) + own.num_hidden_layers)] = tensor;
    }
    if (tensor.shape[0] !== own.vocab_size) continue;
    const shape = [vocab_size, own.hidden_size];
    tensors[name] = { shape, data: Float32Array.from({ length: shape[0] * shape[1] }, () => random() - 0.5) };
  }
  await writeSafetensors(join(dir, "model.safetensors"), tensors);
}

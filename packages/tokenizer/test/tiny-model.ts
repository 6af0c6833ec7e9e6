import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadTokenizer } from "@agl/tokenizer";

/** Like SmolLM2's, this template knows nothing of tools. */
export const PLAIN = `{% for m in messages %}<|start|>{{ m.role }}
{{ m.content }}<|end|>
{% endfor %}{% if add_generation_prompt %}<|start|>assistant
{% endif %}`;

/** Like Qwen3's, this one shows reasoning only since the user last spoke. */
export const REASONING = `{% set ns = namespace(asked=0) %}
{% for m in messages %}{% if m.role == "user" and not m.content.startswith("<tool_response>") %}
{% set ns.asked = loop.index0 %}{% endif %}{% endfor %}
{% for m in messages %}<|start|>{{ m.role }}
{% if m.reasoning_content and loop.index0 > ns.asked %}<think>{{ m.reasoning_content }}</think>{% endif %}
{{ m.content }}<|end|>
{% endfor %}{% if add_generation_prompt %}<|start|>assistant
{% if enable_thinking is false %}<think></think>{% endif %}{% endif %}`;

/** Like Llama 3.1's, this one lists tools, and writes one call a turn as bare JSON. */
export const KNOWS_TOOLS = `{% if tools %}<|start|>tools
{{ tools | tojson }}<|end|>
{% endif %}{% for m in messages %}<|start|>{{ m.role }}
{{ m.content }}{% for call in m.tool_calls or [] %}
{% if not loop.first %}{{ raise_exception("One call at a time") }}{% endif %}
{"name": "{{ call.function.name }}", "parameters": {{ call.function.arguments | tojson }}}{% endfor %}<|end|>
{% endfor %}{% if add_generation_prompt %}<|start|>assistant
{% endif %}`;

export const START = 256;
export const END = 257;
const MERGES = ["t h", "th e", "i n", "e r", "a n", "Ġ a", "t o", "o l", "to ol", "a l", "al l"];

/** A byte-level BPE tokenizer in which ids below 256 are bytes, so that any text also has a spelling with no merges. */
export function definition() {
  const printable = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  let spare = 256;
  const bytes = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(printable(byte) ? byte : spare++));
  const special = ["<|start|>", "<|end|>"];
  const pieces = [...bytes, ...special, ...MERGES.map((merge) => merge.replace(" ", ""))];
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, use_regex: true };
  return {
    added_tokens: special.map((content, index) => ({ id: START + index, content, special: true })),
    normalizer: null,
    pre_tokenizer: byteLevel,
    post_processor: null,
    decoder: byteLevel,
    model: { type: "BPE", vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])), merges: MERGES },
  };
}

/** Loads a tokenizer from a folder that holds `files`, which are text or JSON. */
export async function loadFiles(files, options = {}, load = loadTokenizer) {
  const dir = await mkdtemp(join(tmpdir(), "agl-tokenizer-"));
  try {
    for (const [name, data] of Object.entries(files)) {
      await writeFile(join(dir, name), typeof data === "string" ? data : JSON.stringify(data));
    }
    return await load(dir, options);
  } finally {
    await rm(dir, { recursive: true });
  }
}

export function tinyTokenizer({ template = PLAIN, ...options } = {}) {
  const config = { eos_token: "<|end|>", chat_template: template };
  return loadFiles({ "tokenizer.json": definition(), "tokenizer_config.json": config }, options);
}

/** The tokens with which the families of models end a turn, as their generation configs list them. */
const ENDS = [
  ...["<|im_end|>", "<|eot_id|>", "<|eot|>", "<|end|>", "<end_of_turn>", "<turn|>", "<|tool_response>"],
  ...[
    "<|return|>",
    "<|call|>",
    "</assistant>",
    "<｜end▁of▁sentence｜>",
    "<|END_OF_TURN_TOKEN|>",
    "<end_of_utterance>",
    "</s>",
  ],
];

/** The same vocabulary under a real model's template, with the end tokens that it uses and these `added` ones. */
export function loadFamily(template, { added = [], config = {}, ...options } = {}) {
  const isHarmony = template.includes("<|return|>");
  const ends = ENDS.filter((end) => template.includes(end) && !(isHarmony && end === "<|end|>"));
  const tokens = definition();
  const known = tokens.model.vocab;
  for (const content of ["<eos>", ...ends, ...added].filter((token) => !(token in known))) {
    known[content] = Object.keys(known).length;
    tokens.added_tokens.push({ id: known[content], content, special: true });
  }
  return loadFiles(
    {
      "tokenizer.json": tokens,
      "tokenizer_config.json": { bos_token: "<bos>", eos_token: "<eos>", chat_template: template, ...config },
      "generation_config.json": { eos_token_id: ends.map((end) => known[end]) },
    },
    options,
  );
}

import fc from "fast-check";
import { expect, test } from "vitest";
import { END, loadFiles, START, tinyTokenizer } from "./tiny-model.js";

function sentencePiece() {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const vocab = Object.fromEntries([...bytes, "▁", "a", "▁a", "é"].map((piece, id) => [piece, id]));
  const replace = (from, to) => ({ type: "Replace", pattern: { String: from }, content: to });
  return loadFiles({
    "tokenizer.json": {
      added_tokens: [{ id: 260, content: "<▁call>", special: false }],
      normalizer: replace(" ", "▁"),
      pre_tokenizer: null,
      post_processor: null,
      decoder: { type: "Sequence", decoders: [replace("▁", " "), { type: "ByteFallback" }, { type: "Fuse" }] },
      model: { type: "BPE", vocab, merges: ["▁ a"], byte_fallback: true },
    },
  });
}

test.each([
  ["byte-level", tinyTokenizer],
  ["SentencePiece", sentencePiece],
])("the bytes of a text's %s tokens are the text", async (_, load) => {
  const { encode, tokenBytes } = await load();
  const bytes = tokenBytes();
  const parts = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom(" a", "é", "\n", "<|end|>"));
  const property = fc.property(fc.array(parts), (texts) => {
    const text = texts.join("").replaceAll("▁", "");
    expect(Buffer.concat(encode(text).map((id) => bytes[id])).toString()).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});

test("added tokens keep their spelling, and say whether they are special", async () => {
  const { addedTokens, tokenBytes } = await sentencePiece();
  expect(addedTokens).toEqual([{ id: 260, content: "<▁call>", special: false }]);
  expect(Buffer.from(tokenBytes()[260]).toString()).toBe("<▁call>");
  expect((await tinyTokenizer()).addedTokens).toMatchObject([START, END].map((id) => ({ id, special: true })));
});

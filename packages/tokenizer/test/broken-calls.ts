import fc from "fast-check";

const CALLS = {
  hermes: '<tool_call>\n{"name": "add", "arguments": {"a": [1, {"b": "x\\"y"}]}}\n</tool_call>',
  llama3_json: '{"name": "add", "parameters": {"a": [1, {"b": "x\\"y"}]}}',
};
const NOISE = ["", ...'{}[]":,;\\\n\0é😀', "null", "<tool_call>", "</tool_call>", "<|start|>", '"name"', '"\\ud800"'];

/** One or two good calls of `add`, with a few stretches replaced by noise and perhaps cut off. */
export function brokenCalls(format) {
  const edit = fc.record({ at: fc.nat(), length: fc.nat(4), noise: fc.constantFrom(...NOISE) });
  const recipe = { copies: fc.constantFrom(1, 2), edits: fc.array(edit, { maxLength: 3 }), cut: fc.nat(600) };
  return fc.record(recipe).map(({ copies, edits, cut }) => {
    const characters = [...CALLS[format].repeat(copies)];
    for (const { at, length, noise } of edits) characters.splice(at % characters.length, length, noise);
    return characters.slice(0, cut).join("");
  });
}

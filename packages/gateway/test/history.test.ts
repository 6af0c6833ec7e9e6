import fc from "fast-check";
import { expect, test } from "vitest";
import { END, REASONING, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { ask, continues, setUp, tools } from "./harness.js";
import { inTurn, toolCall } from "./scripted-sampler.js";

const user = (content) => ({ role: "user", content });

/** Two calls. `echo` is what the agent does to the first reply before it sends it back. */
async function twoTurns({ first = {}, second = {}, echo = (reply) => reply, ...options }) {
  const { client, calls, tokenizer } = await setUp(options);
  const request = ask("Hi", { tools });
  const reply = (await client.chat.completions.create({ ...request, ...first })).choices[0].message;
  const next = reply.tool_calls?.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "3" })) ?? [user("More")];
  await client.chat.completions.create({ ...request, messages: [user("Hi"), echo(reply), ...next], ...second });
  const [one, two] = await calls();
  return { merged: continues(two, one), prompt: two.prompt, templated: tokenizer.encodeChat(two.request), tokenizer };
}

test("a reply goes back into the prompt as sampled, and the text is the template's", async () => {
  const { merged, prompt, templated, tokenizer } = await twoTurns({ script: () => "the tool" });
  expect(merged).toBe(true);
  expect(prompt).not.toEqual(templated);
  expect(tokenizer.decode(prompt)).toBe(tokenizer.decode(templated));
});

test("so does any text at all", async () => {
  const tokenizer = await tinyTokenizer();
  const pieces = fc.constantFrom("\n", " ", "<|end|>", "<tool_call>", "the", "é", "😀", toolCall("add", {}));
  const property = fc.asyncProperty(fc.array(pieces), async (text) => {
    expect((await twoTurns({ tokenizer, script: () => text.join("") })).merged).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ["trims it", "\n the end ", (reply) => ({ ...reply, content: reply.content.trim() })],
  [
    "respells its arguments and renames its calls",
    '<tool_call>{"name":"add","arguments":{"a":1.0,  "b":"\\u00e9"}}</tool_call>',
    (reply) => ({
      role: "assistant",
      content: "",
      tool_calls: [{ id: "mine", function: { ...reply.tool_calls[0].function, arguments: '{"a":1,"b":"é"}' } }],
    }),
  ],
])("the ids survive an SDK that %s", async (_, text, echo) => {
  expect((await twoTurns({ script: () => text, echo })).merged).toBe(true);
});

test("a forced call continues into a free turn", async () => {
  const first = { tool_choice: { type: "function", function: { name: "add" } } };
  expect((await twoTurns({ script: inTurn('{"a":1}}</tool_call>', "3"), first })).merged).toBe(true);
});

test("reasoning that an SDK dropped is put back for as long as the template keeps it", async () => {
  const tokenizer = await tinyTokenizer({ template: REASONING });
  const echo = ({ reasoning_content, ...reply }) => reply;
  const loop = await twoTurns({ tokenizer, echo, script: () => `<think>the plan</think>${toolCall("add", {})}` });
  expect(loop.merged).toBe(true);
  const chat = await twoTurns({ tokenizer, echo, script: () => "<think>the plan</think>Done" });
  expect(chat.prompt).toEqual(chat.templated);
  expect(tokenizer.decode(chat.prompt)).not.toContain("the plan");
});

test.each([
  ["edits the reply", { echo: (reply) => ({ ...reply, content: "the summary" }) }],
  ["changes the tools", { second: { tools: [] } }],
  ["cut the reply at a stop string", { first: { stop: "ol" } }],
])("an agent that %s gets the template's own ids", async (_, options) => {
  const { merged, prompt, templated } = await twoTurns({ script: () => "the tool", ...options });
  expect({ merged, prompt }).toEqual({ merged: false, prompt: templated });
});

test("two branches of one conversation each continue their own past", async () => {
  const { client, calls } = await setUp({ script: inTurn("the root", "the left", "the right", "the leaf") });
  const grow = async (past, content) => {
    const messages = [...past, user(content)];
    return [...messages, (await client.chat.completions.create({ model: "any", messages })).choices[0].message];
  };
  const root = await grow([], "Start");
  const branches = [await grow(root, "Go"), await grow(root, "Go")];
  for (const branch of branches) await grow(branch, "End");
  const [start, left, right, leftLeaf, rightLeaf] = await calls();
  const pairs = [continues(left, start), continues(leftLeaf, left), continues(rightLeaf, right)];
  expect(pairs).toEqual([true, true, true]);
  expect(leftLeaf.prompt.filter((id) => id === END)).toHaveLength(5);
});

test("a released rollout's replies are forgotten", async () => {
  const { client, calls, gateway, ref } = await setUp({ script: () => "the tool" });
  const reply = (await client.chat.completions.create(ask())).choices[0].message;
  gateway.release(ref.rolloutId);
  await client.chat.completions.create({ model: "any", messages: [user("Hi"), reply, user("More")] });
  const [one, two] = await calls();
  expect(continues(two, one)).toBe(false);
});

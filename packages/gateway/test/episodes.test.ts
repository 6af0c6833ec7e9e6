// A long episode costs what it holds, and no shortcut shows in what is sampled from or stored.
import { memoryStore } from "@agl/store-memory";
import { readCall } from "@agl/types";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { PLAIN, REASONING, tinyTokenizer } from "../../tokenizer/test/tiny-model.js";
import { continues, setUp, tools } from "./harness.js";
import { toolCall } from "./scripted-sampler.js";

const user = (content) => ({ role: "user", content });
const OBSERVATION = "The river floods in spring, and its bridges were rebuilt after 1927. ".repeat(2);

/** Plays an agent whose `next` takes its messages and the latest reply, and gives its next messages. */
async function episode(turns, next, options = {}) {
  const tokenizer = await tinyTokenizer(options);
  const rendered = vi.spyOn(tokenizer, "encodeChat");
  const { post, store, calls } = await setUp({ tokenizer, script: () => toolCall("add", {}), contextLength: 1e6 });
  const appended = vi.spyOn(store, "appendSpans");
  let messages = [user("Begin.")];
  for (let turn = 0; turn < turns; turn++) {
    const { body } = await post("/chat/completions", { messages, tools });
    messages = next(messages, body.choices[0].message);
  }
  return {
    calls: await calls(),
    stored: JSON.stringify(appended.mock.calls).length,
    rendered: rendered.mock.calls.flatMap(([chat]) => chat.messages).length,
  };
}

test.each([
  ["merge", PLAIN],
  ["do not merge", PLAIN.replace(/\{% endif %\}$/, "<think></think>$&")],
])("ten times the turns take about ten times the store and the rendering, when they %s", async (name, template) => {
  const loop = (messages, reply) => [...messages, reply, { role: "tool", content: OBSERVATION }];
  const [short, long] = [await episode(12, loop, { template }), await episode(120, loop, { template })];
  expect(long.stored / short.stored).toBeLessThan(12);
  expect(long.rendered / short.rendered).toBeLessThan(15);
  expect(continues(long.calls[119], long.calls[118])).toBe(name === "merge");
});

test("so does the store of an agent that lengthens one message", async () => {
  const scratchpad = ([{ content }]) => [user(`${content}\n${OBSERVATION}`)];
  const [short, long] = [await episode(6, scratchpad), await episode(60, scratchpad)];
  expect(long.stored / short.stored).toBeLessThan(12);
  expect(long.calls[59].request.messages).toEqual([user(`Begin.${`\n${OBSERVATION}`.repeat(59)}`)]);
});

/** What the agent does next. Most often it carries on. */
const move = fc.record({
  role: fc.constantFrom("tool", "tool", "tool", "user"),
  reasons: fc.boolean(),
  text: fc.constantFrom("a", "the tool\nand more", "\n", "é😀\n\n"),
  slip: fc.constantFrom(...Array(20).fill(null), "rewinds", "edits", "drops its tools", "is another agent"),
});
const moves = fc.array(move, { minLength: 25, maxLength: 25 });

/** The replies in these requests are the agent's own, so each prompt must be exactly the template's. */
function requestsOf(plan) {
  let messages = [{ role: "system", content: "Be brief." }, user("Begin.")];
  return plan.map(({ role, reasons, text, slip }) => {
    if (slip === "is another agent") return { messages: [user(text)] };
    if (slip === "rewinds") messages = messages.slice(0, Math.max(2, messages.length - 4));
    if (slip === "edits") messages = messages.with(1, user(`Begin.\n${text}`));
    const reply = { role: "assistant", content: text, ...(reasons && { reasoning_content: "Hm." }) };
    messages = [...messages, reply, { role, content: text }];
    return { messages, tools: slip === "drops its tools" ? undefined : tools };
  });
}

test.each([
  ["repeats the past", PLAIN],
  ["drops reasoning once the user speaks", REASONING],
  ["numbers its turns", PLAIN.replace("{{ m.role }}", "{{ m.role }} {{ loop.index }}")],
  ["counts its turns first", `{{ messages | length }}${PLAIN}`],
  ["shows only the last message whole", PLAIN.replace("m.content", "m.content if loop.last else m.content[:1]")],
])("every prompt is the template's own, where it %s", async (_, template) => {
  const tokenizer = await tinyTokenizer({ template });
  const property = fc.asyncProperty(moves, async (plan) => {
    const { post, calls } = await setUp({ tokenizer });
    for (const request of requestsOf(plan)) await post("/chat/completions", request);
    const made = await calls();
    expect(made).toHaveLength(plan.length);
    for (const { prompt, request } of made) expect(prompt.join()).toBe(tokenizer.encodeChat(request).join());
  });
  await fc.assert(property, { seed: 1, numRuns: 4 });
});

test("branches that leave a long chat at the same moment each keep their own prompt", async () => {
  const tokenizer = await tinyTokenizer();
  const { post, calls } = await setUp({ tokenizer });
  const grown = (past, content) => [...past, { role: "assistant", content }, user(content)];
  let messages = [user("Begin.")];
  for (let turn = 0; turn < 14; turn++) {
    const branches = ["left", "right", "on"].map((content) => grown(messages, content));
    await Promise.all(branches.map((branch) => post("/chat/completions", { messages: branch })));
    messages = branches[turn % 3];
  }
  for (const { prompt, request } of await calls()) expect(prompt.join()).toBe(tokenizer.encodeChat(request).join());
});

test.each([
  ["joins calls", memoryStore],
  ["keeps spans as they come", () => storeWithoutJoins()],
])("a store that %s gives each call back whole, span by span", async (_, createStore) => {
  const tokenizer = await tinyTokenizer();
  const intercept = async (chat) => (chat.tools ? { ...chat, messages: [user("A tip."), ...chat.messages] } : chat);
  const property = fc.asyncProperty(moves, async (plan) => {
    const made = new Map();
    const onCall = (call) => made.set(call.id, JSON.parse(JSON.stringify(call)));
    const { post, store, ref } = await setUp({ store: createStore(), tokenizer, intercept, onCall });
    const requests = requestsOf(plan);
    while (requests.length > 0) await Promise.all(requests.splice(0, 2).map((one) => post("/chat/completions", one)));

    const spans = (await store.listSpans(ref.rolloutId)).reverse();
    expect(spans).toHaveLength(plan.length);
    for (const span of [...spans, ...JSON.parse(JSON.stringify(spans))]) {
      const call = readCall(span);
      expect(JSON.stringify(call)).toBe(JSON.stringify(made.get(call.id)));
      call.request.messages[0].content = "An edit, which no other call may show.";
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 3 });
});

function storeWithoutJoins() {
  const { listStoredSpans, ...store } = memoryStore();
  return { ...store, listSpans: listStoredSpans };
}

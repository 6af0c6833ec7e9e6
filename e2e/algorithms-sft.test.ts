import { join } from "node:path";
import { sft } from "@agl/algo-sft";
import { Trainer } from "@agl/core";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy, checkLoss } from "@agl/testing";
import { callSpan } from "@agl/types/internal";
import { listen } from "@agl/utils/http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { setUp, tools } from "../packages/gateway/test/harness.js";
import { PLAIN, tinyTokenizer } from "../packages/tokenizer/test/tiny-model.js";
import { scriptedModel } from "./examples-support.js";
import { project, readMetrics, withoutTimes } from "./support/agl.js";
import { ask, toy } from "./support/toy.js";

const user = (content) => ({ role: "user", content });
const assistant = (content, rest) => ({ role: "assistant", content, ...rest });
const lines = (...chats) => chats.map((messages) => JSON.stringify({ messages })).join("\n");
const text = (tokens) => Buffer.from(tokens).toString("latin1");

const TASKS = [
  { question: "Ready?", answer: "yes" },
  { question: "Stop!", answer: "no" },
];
const CHATS = lines(...TASKS.map(({ question, answer }) => [user(question), assistant(answer)]));
const agent = async ({ question, answer }, { llm }) => (await ask(llm, question, { max_tokens: 8 })) === answer;

/** Fine-tunes the bigram policy, and gives each row that it was trained on as "prompt|response". */
async function fineTune(root, options, { fit, contextLength, wrap, ...config } = {}) {
  const [seen, warn] = [[], vi.fn()];
  async function open(context) {
    const policy = await bigramPolicy({ contextLength }).open(context);
    const { forwardBackward } = policy;
    policy.forwardBackward = (rows, loss) => {
      checkLoss(loss, rows[0]);
      seen.push(...rows.map(({ prompt, response }) => `${text(prompt)}|${text(response)}`));
      return forwardBackward(rows, loss);
    };
    return Object.assign(policy, wrap?.(policy));
  }
  const algorithm = sft({ from: "chats.jsonl", ...options });
  const logger = { ...console, debug() {}, warn };
  const summary = await new Trainer({ policy: { name: "spy", open }, algorithm, logger, ...config }).fit(agent, {
    root,
    ...fit,
  });
  return { ...summary, rows: seen.toSorted(), warnings: warn.mock.calls.flat() };
}
const rowsFrom = async (file, config) => (await fineTune(project({ "chats.jsonl": file }), {}, config)).rows;

describe("from a chat file", () => {
  test("it learns the replies, from a loss that starts at the mean surprise, and resumes exactly", async () => {
    const root = project({ "chats.jsonl": CHATS });
    const run = (name, steps) =>
      fineTune(
        root,
        { steps, batchSize: 1 },
        { val: TASKS, valEvery: 3, fit: { out: join(root, name), resume: true } },
      );
    const { before, after } = await run("whole", 6);
    expect([before.mean, after.mean]).toEqual([0, 1]);
    await run("halves", 3);
    await run("halves", 6);
    const [whole, halves] = ["whole", "halves"].map((name) => withoutTimes(readMetrics(join(root, name))));
    expect(whole[1]["train/loss"]).toBeCloseTo(Math.log(256), 5);
    expect(halves).toEqual(whole);
  });

  test("each epoch sees each example once", async () => {
    const root = project({ "chats.jsonl": lines(...[..."abcde"].map((letter) => [user("?"), assistant(letter)])) });
    const { rows, steps } = await fineTune(root, { epochs: 2, batchSize: 2 });
    expect([steps, rows.map((row) => row.at(-2)).join("")]).toEqual([6, "aabbccddee"]);
  });

  test("only the assistant's tokens and its end token are in the loss", async () => {
    const toolCall = { function: { name: "f", arguments: { x: 1 } } };
    const chat = [
      user("a"),
      assistant("b", { weight: 0 }),
      user("c"),
      assistant(null, { tool_calls: [toolCall] }),
      { role: "tool", content: "d" },
      assistant("e"),
    ];
    const [history, called] = ["\nuser: ab\0\nuser: c", '{"name":"f","arguments":"{\\"x\\":1}"}\0'];
    expect(await rowsFrom(lines(chat))).toEqual([`${history}${called}\ntool: d|e\0`, `${history}|${called}`]);
  });

  test("a line break that the template puts after the end token is not", async () => {
    const wrap = ({ encodeChat }) => ({
      encodeChat: async (chat, options) => [
        ...(await encodeChat(chat)),
        ...(options?.generationPrompt === false ? [10] : []),
      ],
    });
    expect(await rowsFrom(lines([user("a"), assistant("b\n")]), { wrap })).toEqual(["\nuser: a|b\n\0"]);
  });

  test.each([
    ["a byte order mark, CRLF and blank lines", `\ufeff${CHATS.replace("\n", "\r\n \r\n")}\r\n`],
    ["one array", `[\n${CHATS.replace("\n", ",\n")}\n]`],
    ["UTF-16", Buffer.from(`\ufeff${CHATS}`, "utf16le")],
    [
      "nulls and other columns",
      CHATS.replaceAll('{"role"', '{"tool_calls":null,"name":null,"role"').replaceAll("]}", '],"id":7,"tools":null}'),
    ],
    ["text parts", CHATS.replace('"Ready?"', '[{"type":"text","text":"Ready?"}]')],
  ])("a file with %s reads like a clean one", async (_, file) => {
    expect(await rowsFrom(file)).toEqual(["\nuser: Ready?|yes\0", "\nuser: Stop!|no\0"]);
  });

  test.each([
    ["\n", "the file is empty"],
    ['{"messages": [', "chats.jsonl, line 1: this is not valid JSON"],
    ['{"question": "a", "answer": "b"}', "line 1: `messages` is not valid"],
    [lines([{ role: "human", content: "a" }]), "`messages.0.role` is not valid"],
    [lines([user([{ type: "input_audio" }]), assistant("b")]), "leave out audio"],
    [lines([user("a")]), "no reply to learn from"],
    [lines([user("a"), assistant(null)]), "`messages.1` says nothing"],
    [CHATS.replaceAll("]}", '],"reward":0}'), "line 1 and 1 more: its reward of 0 is below `minReward`"],
    [CHATS.replaceAll("]}", '],"weight":0.5}'), "line 1 and 1 more: `weight` is not valid"],
    [CHATS.replaceAll("]}", '],"tools":"[{"}'), "`tools` is text that is not valid JSON"],
    [
      CHATS.replaceAll("]}", '],"chat_template_kwargs":{"enable_thinking":1}}'),
      "`chat_template_kwargs.enable_thinking`",
    ],
    [Buffer.from([0x7b, 0xe9, 0x7d]), "not UTF-8"],
  ])("%j is refused before the model loads", async (file, message) => {
    const policy = { name: "unopened", open: () => expect.unreachable() };
    await expect(rowsFrom(file, { policy })).rejects.toThrow(message);
  });

  test("loose accents are joined, and no other character changes", async () => {
    const rows = await rowsFrom(lines([user("?"), assistant("e\u0301\u2126")]));
    expect(rows).toEqual([`\nuser: ?|é${text(Buffer.from("\u2126"))}\0`]);
  });

  test("lines and replies that are marked as poor or cut off are not imitated", async () => {
    const marks = [{ reward: 1 }, {}, { reward: 0 }, { reward: null }, { weight: 0 }, { finish_reason: "length" }];
    const chats = marks.map((mark, index) => JSON.stringify({ messages: [user("?"), assistant(`${index}`)], ...mark }));
    const file = `${chats.join("\n")}\n${lines([user("?"), assistant("6", { finish_reason: "length" })])}`;
    const taught = async (options) => {
      const { rows, warnings } = await fineTune(project({ "chats.jsonl": file }), options);
      return [rows.map((row) => row.at(-2)).join(""), ...warnings];
    };
    expect(await taught({})).toEqual(["01", expect.stringContaining("leaves out 5 of 7 examples")]);
    expect((await taught({ minReward: 0 }))[0]).toBe("012");
  });

  test("the prompt is the one that the gateway gives the same request", async () => {
    const parts = ["a", "b"].map((text) => ({ type: "text", text }));
    const response_format = { type: "json_schema", json_schema: { name: "x", schema: { type: "object" } } };
    const request = { messages: [user(parts)], tools, response_format };
    const { post } = await setUp({ model: await bigramPolicy().open({ seed: 0 }) });
    const served = text((await post("/tokenize", request)).body.tokens);
    const forms = [tools, JSON.stringify(tools), tools.map((tool) => JSON.stringify(tool))];
    const chats = forms.map((tools) => ({ ...request, tools, messages: [...request.messages, assistant("{}")] }));
    expect(await rowsFrom(JSON.stringify(chats))).toEqual(Array(3).fill(`${served}|{}\0`));
  });

  test("a call keeps its digits and the nulls that its tool allows, and loses Arrow's padding", async () => {
    const chat = (properties, args) =>
      `{"tools": [{"type": "function", "function": {"name": "f", "parameters": {"properties": ${properties}}}}],` +
      `"messages": [{"role": "user", "content": "?"},` +
      `{"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": ${args}}}]}]}`;
    const note = '"note": {"type": ["string", "null"], "default": null}';
    const args = '{"id":9223372036854775807,"at":{"x":1.0},"note":null}';
    const padded = chat(
      `{"id": {"type": "integer", "default": null}, "city": null, ${note}}`,
      args.replace("1.0}", '1.0,"y":null},"city":null'),
    );
    const [row] = await rowsFrom(padded);
    expect([row]).toEqual(await rowsFrom(chat(`{"id": {"type": "integer"}, ${note}}`, JSON.stringify(args))));
    expect(row).toMatch(/"default":null.*\|.*9223372036854775807/s);
  });

  test("reasoning is imitated though the template cuts it from a finished turn", async () => {
    const cuts = PLAIN.replace("m.content", 'm.content.split("</think>")[-1]');
    const tokenizer = await tinyTokenizer({ template: cuts.replace("assistant\n", "assistant\n<think>\n") });
    // The bigram policy knows only bytes.
    const encodeChat = async (...args) => [...Buffer.from(tokenizer.decode(tokenizer.encodeChat(...args)))];
    const file = lines(
      [user("?"), assistant("<think>\nHm.\n</think>\n\n4")],
      [user("?"), assistant("4", { thinking: "Hm." })],
    );
    const row = "<|start|>user\n?<|end|>\n<|start|>assistant\n<think>\n|Hm.\n</think>\n\n4<|end|>";
    expect(await rowsFrom(file, { wrap: () => ({ encodeChat }) })).toEqual([row, row]);
  });

  test("a reply that outgrows the context is left out and named, and is never cut", async () => {
    const root = project({ "chats.jsonl": CHATS });
    const { rows, warnings } = await fineTune(root, {}, { contextLength: 16 });
    expect([rows, warnings]).toEqual([["\nuser: Stop!|no\0"], [expect.stringContaining("chats.jsonl, line 1")]]);
    await expect(fineTune(root, {}, { contextLength: 8 })).rejects.toThrow("does not fit in the context of 8 tokens");
  });
});

describe("from rollouts", () => {
  async function record(method, player, config) {
    const root = project();
    const store = sqliteStore(join(root, "earlier/store.sqlite"));
    await new Trainer({ logger: { ...console, debug() {}, warn() {} }, store, ...config })[method](
      (task, ctx) => player(task, ctx, store),
      {
        out: join(root, "earlier"),
      },
    );
    await store.close();
    return root;
  }

  test("an evaluation of a hosted model teaches its good replies, by the reward that it was given", async () => {
    const llm = await scriptedModel(([{ content }]) => `re ${content}`);
    const player = async ({ question, steps }, { llm, reward }) => {
      await ask(llm.as("solver"), question);
      await ask(llm.as("critic"), "Sure?");
      for (const step of steps) await reward(step);
    };
    const val = [
      { question: "summed", steps: [0.5, 0.5] },
      { question: "summed", steps: [1] },
      { question: "low", steps: [0.5] },
      { question: "missing", steps: [] },
      { question: "judged", steps: [0.5] },
    ];
    const rewards = { bonus: { weight: 0.25, fn: ({ task }) => [task.question === "judged" ? 2 : null] } };
    const root = await record("evaluate", player, { llm, val, rewards, rewardMode: "stepSum" });
    const taught = async (minReward) =>
      (await fineTune(root, { from: "earlier", minReward }, { adapter: { agentMatch: "solver" } })).rows;

    expect(await taught()).toEqual(["\nuser: judged|re judged\0", "\nuser: summed|re summed\0"]);
    expect((await taught(-9)).join()).toMatch(/^(?!.*missing).*low/s);
    await expect(taught(2)).rejects.toThrow("its reward of 1 is below `minReward`, which is 2.");
    const { warnings } = await fineTune(root, { from: "earlier" }, { val: val.slice(0, 1) });
    expect(warnings).toEqual([
      expect.stringContaining("leaves out 2 of 5 examples"),
      expect.stringContaining("1 of the rollouts to learn from answer this run's validation tasks"),
    ]);
  });

  test("a hosted teacher's replies that were cut off are not taught", async () => {
    const provider = await listen(async (request) => {
      const [{ content }] = (await request.json()).messages;
      return Response.json({ choices: [{ message: assistant("so"), finish_reason: content }] });
    }, {});
    onTestFinished(provider.close);
    const player = (task, { llm }) => ask(llm, task).then(() => 1);
    const llm = { baseURL: provider.url, model: "teacher" };
    const root = await record("evaluate", player, { llm, val: ["stop", "length", "content_filter"] });
    expect((await fineTune(root, { from: "earlier" })).rows).toEqual(["\nuser: stop|so\0"]);
  });

  test("nor are those that used all their tokens, in a store that does not say why they ended", async () => {
    const player = async (completionTokens, { rollout }, store) => {
      const { attempt } = (await store.listRollouts({ ids: [rollout.id] })).items[0];
      const exchange = { request: { messages: [user(`${completionTokens}`)] }, reply: assistant("so") };
      const counts = { sampling: { maxTokens: 8 }, usage: { promptTokens: 1, completionTokens } };
      const call = { id: "c", agent: null, outcome: "ok", prompt: null, sample: null, ...exchange, ...counts };
      await store.appendSpans([callSpan(attempt, call)]);
      return 1;
    };
    const root = await record("evaluate", player, { policy: bigramPolicy(), val: [7, 8] });
    expect((await fineTune(root, { from: "earlier" })).rows).toEqual(["\nuser: 7|so\0"]);
  });

  test("a training run gives its training rollouts, and not those that validated it", async () => {
    const player = (task, { llm }) => ask(llm, task.question, { max_tokens: 9999 }).then(() => 1);
    const root = await record("fit", player, toy({ steps: 1 }));
    const { rows } = await fineTune(root, { from: "earlier" });
    expect(rows.map((row) => row.slice(0, 15))).toEqual(Array(16).fill("\nuser: question"));
  });

  test.each([
    ["nowhere", "which does not exist"],
    [".", "store.sqlite does not exist"],
  ])("from: %j is refused", async (from, message) => {
    await expect(fineTune(project(), { from })).rejects.toThrow(message);
  });
});

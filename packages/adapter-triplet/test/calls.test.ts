import { createSpan } from "@agl/types";
import { callSpan, rewardSpan } from "@agl/types/internal";
import { describe, expect, test } from "vitest";
import { messagesAdapter, transcript, tripletAdapter } from "../src/index.js";

const ref = { rolloutId: "r", attemptId: "a" };
const user = (content) => ({ role: "user", content });
const assistant = (content, rest = {}) => ({ role: "assistant", content, ...rest });
const reward = (value) => rewardSpan(ref, value);
const other = (spanId, parentId, attributes) => ({
  ...createSpan(ref, "openai.chat.completion", attributes),
  spanId,
  parentId,
});
const stored = (...spans) => spans.map((span, index) => ({ ...span, sequenceId: index + 1 }));

function call(id, rest = {}) {
  const chat = { request: { messages: [user(`ask ${id}`)] }, reply: assistant(`answer ${id}`) };
  return callSpan(ref, {
    id,
    agent: null,
    outcome: "ok",
    ...chat,
    prompt: [1, 2],
    sample: { tokens: [3], text: "raw" },
    ...rest,
  });
}

const adapt = (spans, agentMatch = null) => tripletAdapter({ agentMatch }).adapt(spans);
const rewards = (...args) => adapt(...args).map(({ call, reward }) => [call.id, reward]);

describe("triplets", () => {
  test("no spans give none", () => {
    expect(adapt([])).toEqual([]);
  });

  test("a call gives its exact token ids, and a hosted model's gives empty lists", () => {
    expect(adapt(stored(call("A"), call("B", { prompt: null, sample: null })))).toMatchObject([
      { prompt: [1, 2], response: [3], reward: null, call: { id: "A" } },
      { prompt: [], response: [], reward: null, call: { id: "B" } },
    ]);
  });

  test("in sequence order, each call takes the last reward before the next, zero included", () => {
    const spans = stored(reward(9), call("A"), reward(1), reward(0), call("B"), call("C"), reward(2));
    expect(rewards(spans.reverse())).toEqual([
      ["A", 0],
      ["B", null],
      ["C", 2],
    ]);
  });

  test("a call with no answer gives no triplet and takes no reward", () => {
    const spans = stored(call("A"), call("B", { outcome: "abandoned" }), call("C", { outcome: "error" }), reward(1));
    expect(rewards(spans)).toEqual([["A", 1]]);
  });

  test("once the gateway has recorded a call, even a failed one, no other span is a call", () => {
    const traced = other("s", null, { prompt_token_ids: [1], response_token_ids: [2] });
    expect(adapt(stored(traced))).toHaveLength(1);
    expect(adapt(stored(traced, call("A", { outcome: "error" })))).toEqual([]);
  });
});

describe("agentMatch", () => {
  const spans = stored(
    call("A", { agent: "write" }),
    call("B", { agent: "check" }),
    reward(1),
    call("C", { agent: "rewrite" }),
    call("D"),
  );

  test.each([
    [null, "ABCD"],
    ["write", "AC"],
    ["^write", "A"],
    [/WRITE|check/gi, "ABC"],
    [".*", "ABC"],
    ["nobody", ""],
  ])("%s keeps the calls %j", (agentMatch, ids) => {
    expect(adapt(spans, agentMatch).map(({ call }) => call.id)).toEqual([...ids]);
    expect(tripletAdapter({ agentMatch }).agentMatch).toBe(agentMatch);
  });

  test("the reward of a call that is left out goes to no other", () => {
    expect(rewards(spans, "write")).toEqual([
      ["A", null],
      ["C", null],
    ]);
  });

  test("a call with no name borrows that of the span with its response id, or of its nearest named ancestor", () => {
    const spans = stored(
      ...[call("A"), call("B"), call("C", { agent: "own" }), call("D")],
      other("a", "team", { "gen_ai.response.id": "A", "gen_ai.agent.name": "planner" }),
      other("b", "inner", { "gen_ai.response.id": "B" }),
      other("c", "inner", { "gen_ai.response.id": "C" }),
      other("d", "d", { "gen_ai.response.id": "D" }),
      other("inner", "team", { "agent.name": "writer" }),
      other("team", null, { "gen_ai.agent.name": "team" }),
    );
    expect(adapt(spans).map(({ call }) => call.agent)).toEqual(["planner", "writer", "own", null]);
    expect(rewards(spans, "writer")).toEqual([["B", null]]);
  });

  test.each([
    [{ agentMatch: "(" }, "not a regular expression"],
    [{ agentMatch: ["a"] }, "as a string or a RegExp"],
    [{ agent_match: "a" }, "Did you mean `agentMatch`?"],
  ])("%j is refused", (options, message) => {
    expect(() => tripletAdapter(options)).toThrow(message);
  });
});

test("messagesAdapter gives each answered chat call's request, followed by its reply", () => {
  const tools = [{ type: "function", function: { name: "add" } }];
  const spans = stored(
    call("A", { request: { messages: [user("hi")], tools } }),
    call("B", { outcome: "abandoned" }),
    call("C", { request: null, reply: null }),
    call("D"),
  );
  expect(messagesAdapter().adapt(spans)).toEqual([
    { messages: [user("hi"), assistant("answer A")], tools },
    { messages: [user("ask D"), assistant("answer D")], tools: null },
  ]);
});

describe("transcript", () => {
  test("a tool loop reads once through, even when the SDK rewrites the arguments", () => {
    const adding = (args) => assistant(null, { tool_calls: [{ id: "t", function: { name: "add", arguments: args } }] });
    const spans = stored(
      call("A", { request: { messages: [user("1 + 1?")] }, reply: adding('{ "a": 1 }') }),
      call("B", { request: { messages: [user("1 + 1?"), adding('{"a":1}'), { role: "tool", content: "2" }] } }),
      createSpan(ref, "agl.observation", { "agl.observation.text": "You win." }),
    );
    expect(transcript(spans)).toEqual([
      user("1 + 1?"),
      assistant("", { toolCalls: [{ name: "add", arguments: '{ "a": 1 }' }] }),
      { role: "tool", content: "2" },
      assistant("answer B"),
      { role: "observation", content: "You win." },
    ]);
  });

  test("each agent has its own history, and failed calls and plain completions show", () => {
    const request = { messages: [user("go")] };
    const spans = stored(
      call("A", { agent: "a", request, outcome: "error", error: { message: "Too long." } }),
      call("B", { agent: "b", request }),
      call("C", { agent: "a", request }),
      call("D", { request: null, reply: null }),
    );
    expect(transcript(spans).map((entry) => Object.values(entry).join(" "))).toEqual([
      "a user go",
      "a error Too long.",
      "b user go",
      "b assistant answer B",
      "a assistant answer C",
      "assistant raw",
    ]);
  });
});

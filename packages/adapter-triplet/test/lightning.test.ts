import { createSpan } from "@agl/types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { messagesAdapter, tripletAdapter } from "../src/index.js";

const OUT = "agentlightning.operation.output";
const REWARD = "agentlightning.reward.0.value";

function span(spanId, parentId, [startTime, endTime], attributes = {}, name = "step") {
  const base = createSpan({ rolloutId: "r", attemptId: "a" }, name, attributes);
  return { ...base, spanId, parentId, startTime, endTime, sequenceId: startTime ?? 0 };
}
/** A model call, known by the one token of its response. */
const call = (token, parentId, times, attributes = {}) =>
  span(`call${token}`, parentId, times, { response_token_ids: [token], ...attributes }, "openai.chat.completion");
const agent = (name, parentId, times) => span(name, parentId, times, { "agent.name": name });
const reward = (value, time) => span(`reward${value}`, null, [time, time], { [REWARD]: value });

const adapt = (spans, agentMatch = null) => tripletAdapter({ agentMatch }).adapt(spans);
const tokens = (...args) => adapt(...args).flatMap(({ response }) => response);
const rewards = (spans) => adapt(spans).map(({ reward }) => reward);

describe("the tree", () => {
  test("calls come in pre-order, with children in input order and real roots first", () => {
    const t = [0, 1];
    const spans = [call(5, "gone", t), call(1, "a", t), call(3, "b", t), call(2, "a", t), call(6, "lost", t)];
    expect(tokens([...spans, agent("a", null, t), agent("b", null, t), call(4, null, t)])).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("a missing parent spans its children, so that it can take in others", () => {
    expect(tokens([call(3, null, [4, 5]), call(1, "gone", [0, 1]), call(2, "gone", [8, 9])])).toEqual([1, 2, 3]);
  });

  test("spans with no root are refused", () => {
    expect(() => adapt([span("a", "b", [0, 1]), span("b", "a", [0, 1])])).toThrow("have no root");
  });

  test("a trace may be deeper than the call stack", () => {
    const chain = Array.from({ length: 20_000 }, (_, i) => span(`s${i}`, i ? `s${i - 1}` : null, [0, 1]));
    expect(tokens([...chain, call(1, "s19999", [0, 1])])).toEqual([1]);
  });
});

describe("repair", () => {
  const top = [span("session", null, [0, 99]), span("run", "session", [0, 99])];
  const ownerOf = (...spans) => ["a", "b"].find((name) => tokens([...top, ...spans], `^${name}$`).length > 0) ?? null;

  test("below any lone ancestors, a span moves under the shortest one that covers it", () => {
    expect(ownerOf(agent("a", "run", [0, 50]), agent("b", "a", [1, 9]), call(1, "run", [2, 3]))).toBe("b");
  });

  test("the cover must be whole, and strictly longer", () => {
    expect(ownerOf(agent("a", "run", [2, 3]), agent("b", "run", [2.5, 9]), call(1, "run", [2, 3]))).toBe(null);
  });

  test("a tie goes to the first in pre-order", () => {
    expect(ownerOf(agent("b", "run", [1, 5]), agent("a", "run", [0, 4]), call(1, "run", [2, 3]))).toBe("b");
  });

  test("a moved span comes after its new siblings", () => {
    expect(tokens([call(2, null, [1, 2]), agent("a", null, [0, 9]), call(1, "a", [5, 6])])).toEqual([1, 2]);
  });

  test("deeper levels stay as they are", () => {
    const spans = [
      agent("a", "run", [0, 9]),
      span("x", "run", [10, 11]),
      agent("b", "a", [1, 8]),
      call(1, "a", [2, 3]),
    ];
    expect(ownerOf(...spans)).toBe("a");
  });

  test("a span never moves under its own descendant", () => {
    expect(ownerOf(agent("a", "run", [2, 3]), call(1, "a", [0, 9]), span("x", "run", [10, 11]))).toBe("a");
  });

  test("no call is lost or doubled, whatever the times", () => {
    const time = fc.option(fc.nat(9));
    const property = fc.property(fc.array(fc.tuple(fc.nat(), time, time), { maxLength: 12 }), (shapes) => {
      const spans = shapes.map(([n, ...times], i) =>
        call(i, [null, "gone", `call${n % i}`][i ? n % 3 : 0], times, { "gen_ai.response.id": `id${i}` }),
      );
      expect(tokens(spans).sort((a, b) => a - b)).toEqual([...shapes.keys()]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("selecting calls", () => {
  const t = [0, 1];

  test("a call's name contains openai.chat.completion", () => {
    expect(
      tokens([
        { ...call(1, null, t), name: "x.openai.chat.completion.y" },
        { ...call(2, null, t), name: "chat" },
      ]),
    ).toEqual([1]);
  });

  test.each([
    [{ [REWARD]: 0 }, "step"],
    [{ "agentops.task.output": '{"type":"reward","value":1}' }, "step"],
    [{ "agentlightning.operation.name": "agentlightning.reward" }, "agentlightning.operation"],
  ])("a call anywhere under a reward span (%j) is a judge's", (attributes, name) => {
    expect(
      tokens([span("r", null, t, attributes, name), span("s", "r", t), call(1, "s", t), call(2, null, t)]),
    ).toEqual([2]);
  });

  test("a response id counts once in the whole tree, and a call with none is dropped only inside another", () => {
    const spans = [
      call(1, null, t, { "gen_ai.response.id": "x" }),
      call(2, "call1", t),
      call(3, "call1", t, { "gen_ai.response.id": "y" }),
      call(4, null, t, { [`${OUT}.id`]: "y" }),
      call(5, null, t),
      call(6, null, t),
    ];
    expect(tokens(spans)).toEqual([1, 3, 5, 6]);
  });

  test("the nearest named ancestor decides, and a call's own name does not", () => {
    const spans = [agent("writer", null, t), call(1, "writer", t), agent("critic", "writer", t), call(2, "critic", t)];
    spans.push(agent("rewriter", "critic", t), call(3, "rewriter", t), call(4, null, t, { "agent.name": "writer" }));
    expect([tokens(spans, "writer"), tokens(spans, "critic"), tokens(spans)]).toEqual([[1, 3], [2], [1, 2, 3, 4]]);
  });

  test("each framework's spelling of an agent's name is read, in order of precedence", () => {
    const spellings = Object.entries({
      "gen_ai.agent.name": {},
      "agent.name": {},
      "operation.name": { "agentops.span.kind": "agent" },
      recipient_agent_type: {},
      "langchain.chain.type": {},
      "executor.id": {},
      "agentlightning.operation.input.name": { type: "agent" },
      lc_name: {},
    });
    const matches = (attributes, name = "langchain.Chain.x") =>
      tokens([span("s", null, t, attributes, name), call(1, "s", t)], "yes").length;
    for (const [index, [key]] of spellings.entries()) {
      const lesser = spellings.slice(index).map(([key, marks]) => ({ ...marks, [key]: "no" }));
      expect(matches(Object.assign(...lesser, { [key]: "yes" })), key).toBe(1);
    }
    expect(
      matches({ "operation.name": "yes", "agentlightning.operation.input.name": "yes", lc_name: "yes" }, "other"),
    ).toBe(0);
  });
});

test("token ids come from the first key that holds integers", () => {
  const keys = [
    "response_token_ids",
    `${OUT}.response_token_ids.0`,
    `${OUT}.choices.0.token_ids`,
    `${OUT}.choices.0.provider_specific_fields.token_ids`,
  ];
  const read = (attributes) => adapt([span("s", null, [0, 1], attributes, "openai.chat.completion")])[0];
  for (const first of keys.keys()) {
    expect(read(Object.fromEntries(keys.map((key, i) => [key, i < first ? ["text"] : [i]]))).response).toEqual([first]);
  }
  expect(read({ prompt_token_ids: [1], [`${OUT}.prompt_token_ids`]: [2] }).prompt).toEqual([1]);
  expect(read({ [`${OUT}.prompt_token_ids`]: [2] })).toEqual({ prompt: [2], response: [], reward: null, call: null });
});

describe("rewards", () => {
  const [a, b] = [call(1, null, [0, 1]), call(2, null, [2, 4])];

  test.each([
    ["go to the latest call that has none", [reward(2, 6), reward(1, 5), a, b], [2, 1]],
    ["skip a call that is still running", [a, b, reward(0, 3)], [0, null]],
    ["may come as a call ends", [a, b, reward(1, 4)], [null, 1]],
    ["are dropped when no call is left", [reward(1, -1), a, reward(2, 5), reward(3, 6)], [2]],
    ["are not matched on missing times", [a, call(2, null, [2, null]), reward(1, 5), reward(2, null)], [1, null]],
  ])("%s", (_, spans, expected) => {
    expect(rewards(spans)).toEqual(expected);
  });
});

describe("spans of Agent Lightning's proxy", () => {
  const raw = (sequenceId, attributes) => {
    const entries = Object.entries({ prompt_token_ids: "[7, 8]", ...attributes });
    const prefixed = Object.fromEntries(entries.map(([key, value]) => [`llm.hosted_vllm.${key}`, value]));
    return span(`raw${sequenceId}`, null, [sequenceId, sequenceId], prefixed, "raw_gen_ai_request");
  };
  const lite = (sequenceId, token, rest = {}) =>
    span(
      `lite${token}`,
      null,
      [sequenceId, sequenceId],
      { prompt_token_ids: [7, 8], response_token_ids: [token], ...rest },
      "litellm_request",
    );

  test("each form is read, Python's literals included, with no filter on agents", () => {
    const choices = `[{'message': {'content': "it's 'token_ids': [9], \\"None\\""}, 'ok': True, 'logprobs': None, 'token_ids': [2]}]`;
    const spans = [lite(3, 3), raw(1, { response_token_ids: "[[1], [9]]" }), raw(2, { choices })];
    expect(adapt(spans, "nobody")).toEqual(
      [1, 2, 3].map((token) => ({ prompt: [7, 8], response: [token], reward: null, call: null })),
    );
  });

  test("they are used only when the tree has no call", () => {
    expect(tokens([lite(1, 1), call(2, null, [2, 3])])).toEqual([2]);
  });

  test("a call needs both lists, and the first span of an id, by sequence and then by time, is kept", () => {
    const spans = [
      raw(1, { id: "x", response_token_ids: "[[oops" }),
      lite(2, 1, { prompt_token_ids: [] }),
      { ...lite(3, 2, { "gen_ai.response.id": "x" }), startTime: 3.5 },
      raw(3, { id: "x", response_token_ids: "[[3]]" }),
      lite(4, 4),
      lite(5, 5),
    ];
    expect(tokens(spans)).toEqual([3, 4, 5]);
  });

  test("a reward goes to the last call that has none and a strictly smaller sequence id", () => {
    expect(rewards([lite(1, 1), lite(2, 2), lite(3, 3), reward(0, 3), lite(4, 4), reward(1, 5), reward(2, 6)])).toEqual(
      [null, 0, 2, 1],
    );
  });
});

describe("conversations", () => {
  const t = [0, 1];
  const genAi = (attributes) =>
    Object.fromEntries(Object.entries(attributes).map(([key, value]) => [`gen_ai.${key}`, value]));
  const read = (attributes, ...others) => messagesAdapter().adapt([span("s", null, t, genAi(attributes)), ...others]);
  const add = { id: "t", type: "function", function: { name: "add", arguments: "{}" } };

  test("every span with gen_ai keys gives one, in input order and with no deduplication", () => {
    const second = span("z", null, t, genAi({ "response.id": "x" }));
    expect(
      read({ "response.id": "x", "prompt.0.role": "user" }, span("y", null, t, genAi({ system: "x" })), second),
    ).toEqual([
      { messages: [{ role: "user", content: "" }], tools: null },
      { messages: [], tools: null },
    ]);
  });

  test("prompt entries come in numeric order with gaps closed, and keep their tool calls and results", () => {
    const [{ messages }] = read({
      ...{ "prompt.10.role": "tool", "prompt.10.content": "2", "prompt.10.tool_call_id": "t" },
      ...{ "prompt.2.role": "assistant", "prompt.2.content": "dropped", "prompt.2.tool_calls.0.id": "t" },
      ...{ "prompt.2.tool_calls.0.name": "add", "prompt.2.tool_calls.0.arguments": "{}" },
    });
    expect(messages).toEqual([
      { role: "assistant", content: null, tool_calls: [add] },
      { role: "tool", content: "2", tool_call_id: "t" },
    ]);
  });

  test("assistant completions are appended, with the tool calls of direct children", () => {
    const used = { "tool.call.id": "t", "tool.call.type": "function", "tool.name": "add", "tool.parameters": "{}" };
    const completions = { "completion.0.role": "assistant", "completion.0.content": "ok", "completion.1.role": "user" };
    expect(read(completions, span("child", "s", t, used), span("grandchild", "child", t, used))[0].messages).toEqual([
      { role: "assistant", content: "ok", tool_calls: [add] },
    ]);
  });

  test("tools come from the request's functions, with their parameters parsed", () => {
    expect(
      read({ "request.functions.0.name": "add", "request.functions.0.parameters": '{"type":"object"}' })[0].tools,
    ).toEqual([{ type: "function", function: { name: "add", description: "", parameters: { type: "object" } } }]);
  });

  test.each([
    [{ "prompt.role": "user" }, "`gen_ai.prompt.role`"],
    [{ "completion.content": "hi" }, "`gen_ai.completion.content`"],
    [{ "request.0.model": "m" }, "`gen_ai.request.0.model`"],
    [{ "response.0": "x" }, "`gen_ai.response.0`"],
    [{ "request.functions.0.name": "add", "request.functions.0.parameters": "{" }, '"add" are not JSON'],
  ])("%j is refused", (attributes, message) => {
    expect(() => read(attributes)).toThrow(message);
  });
});

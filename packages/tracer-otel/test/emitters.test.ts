import { readReward } from "@agl/types";
import { readRewardParts, spanSchema } from "@agl/types/internal";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import {
  emitAnnotation,
  emitException,
  emitMessage,
  emitObject,
  emitReward,
  operation,
  otelTracer,
} from "../src/index.js";

const tracer = otelTracer();
const dry = { propagate: false };
afterAll(() => tracer.close());

async function record(work) {
  const spans = [];
  await tracer.run(
    { rolloutId: "r", attemptId: "a" },
    async (batch) => spans.push(...batch),
    async () => work(),
  );
  return spans;
}

describe.each([
  [
    "emitReward",
    (options) => emitReward(0, options),
    "annotation",
    { "agentlightning.reward.0.name": "primary", "agentlightning.reward.0.value": 0 },
  ],
  ["emitAnnotation", (options) => emitAnnotation({ a: { b: 1 } }, options), "annotation", { "a.b": 1 }],
  ["emitMessage", (options) => emitMessage("hi", options), "message", { "agentlightning.message.body": "hi" }],
  [
    "emitObject",
    (options) => emitObject(7, options),
    "object",
    { "agentlightning.object.type": "int", "agentlightning.object.literal": "7" },
  ],
  [
    "emitException",
    (options) => emitException("no", options),
    "exception",
    { "exception.type": "Error", "exception.message": "no", "exception.escaped": true },
  ],
])("%s", (_, emit, kind, attributes) => {
  test("records one span under the open one, with any extra attributes", async () => {
    const [span, parent] = await record(() => tracer.span("parent", async () => emit({ attributes: { x: { y: 1 } } })));
    expect(span).toMatchObject({ rolloutId: "r", name: `agentlightning.${kind}`, status: { statusCode: "OK" } });
    expect(span).toMatchObject({ traceId: parent.traceId, parentId: parent.spanId });
    expect(span.attributes).toEqual({ ...attributes, "x.y": 1 });
  });

  test("throws outside a rollout, unless it only builds the span", async () => {
    expect(() => emit()).toThrow(/outside a traced rollout.*propagate: false/);
    expect(emit(dry).attributes).toEqual(attributes);
    expect(await record(() => emit(dry))).toEqual([]);
  });
});

test("the primary key's value is the reward, and the rest follow in order", () => {
  const span = emitReward({ style: 0.5, correct: true, speed: 2 }, { primaryKey: "correct", ...dry });
  expect([readReward(span), span.attributes["agentlightning.reward.0.name"]]).toEqual([1, "correct"]);
  expect(Object.entries(readRewardParts(span))).toEqual([
    ["style", 0.5],
    ["speed", 2],
  ]);
});

const cycle = {};
cycle.self = cycle;

test.each([
  [() => emitReward({ a: 1 }, dry), "`primaryKey` that is one of: a"],
  [() => emitReward({ a: 1 }, { primaryKey: "b", ...dry }), "`primaryKey` that is one of: a"],
  [() => emitReward({ a: 1, b: "2" }, { primaryKey: "a", ...dry }), "`b` is not a number"],
  [() => emitReward(Number.NaN, dry), "is NaN"],
  [() => emitReward(1, { primary_key: "a" }), "Did you mean `primaryKey`?"],
  [() => emitAnnotation({ a: [{ b: null }] }, dry), "`a.0.b` cannot be"],
  [() => emitAnnotation({ a: new Map() }, dry), "`a` cannot be"],
  [() => emitAnnotation(cycle, dry), "`self` cannot be"],
  [() => emitMessage(1, dry), "takes a string"],
  [() => emitObject(cycle, dry), "JSON can hold"],
  [() => operation("name", () => {}), "function first"],
])("bad input %# is refused with its cause", (emit, message) => {
  expect(emit).toThrow(message);
});

test("flattening keeps a list of one primitive type, expands any other, and drops empty containers", () => {
  const { attributes } = emitAnnotation(
    { same: [1, 2], mixed: [1, "a"], deep: [{ a: [true] }], none: [], no: {} },
    dry,
  );
  expect(attributes).toEqual({ same: [1, 2], "mixed.0": 1, "mixed.1": "a", "deep.0.a": [true] });
});

test.each([
  ["text", { type: "str", literal: "text" }],
  [1.5, { type: "float", literal: "1.5" }],
  [true, { type: "bool", literal: "True" }],
  [Buffer.from("hi"), { type: "bytes", literal: "aGk=" }],
  [{ a: null }, { type: "dict", json: '{"a":null}' }],
  [[1], { type: "list", json: "[1]" }],
  [null, { type: "NoneType", json: "null" }],
])("emitObject(%j) is stored as %j", (value, expected) => {
  const entries = Object.entries(expected).map(([key, text]) => [`agentlightning.object.${key}`, text]);
  expect(emitObject(value, dry).attributes).toEqual(Object.fromEntries(entries));
});

test("emitException keeps an error's type and stack", () => {
  const error = new TypeError("no");
  expect(emitException(error, dry).attributes).toMatchObject({
    "exception.type": "TypeError",
    "exception.stacktrace": error.stack,
  });
});

describe("operation", () => {
  const recorded = ({ attributes }) =>
    Object.fromEntries(
      Object.entries(attributes).map(([key, value]) => [key.replace("agentlightning.operation.", ""), value]),
    );

  test("a sync function stays sync, keeps `this`, and records positional arguments", async () => {
    const counter = {
      base: 10,
      add: operation(function add(a, b) {
        return this.base + a + b;
      }),
    };
    const [span] = await record(() => expect(counter.add(1, 2)).toBe(13));
    expect(span.name).toBe("agentlightning.operation");
    expect(recorded(span)).toEqual({ name: "add", "input.args.0": 1, "input.args.1": 2, output: 13 });
  });

  test("an async function records named arguments, and is the parent of what it emits", async () => {
    const search = async ({ query }) => ({ hits: [emitMessage(await query).name] });
    const [message, span] = await record(() =>
      operation(search, { name: "look", attributes: { a: 1 } })({ query: "q" }),
    );
    expect(recorded(span)).toEqual({ name: "look", "input.query": "q", "output.hits": [message.name], a: 1 });
    expect(message.parentId).toBe(span.spanId);
  });

  test("an error is recorded and rethrown", async () => {
    const [span] = await record(() => expect(operation(() => JSON.parse("{"))).toThrow(SyntaxError));
    expect(span).toMatchObject({
      status: { statusCode: "ERROR" },
      events: [{ attributes: { "exception.type": "SyntaxError" } }],
    });
  });

  test("throws outside a rollout, unless `propagate` is false", () => {
    expect(operation(() => 1)).toThrow("outside a traced rollout");
    expect(operation(() => 1, dry)()).toBe(1);
  });

  test("stores no key, opens no client and follows no cycle", async () => {
    class Client {
      token = "sk-secret";
    }
    const [span] = await record(() =>
      operation(() => {}, { name: "f" })({ llm: { apiKey: "sk-secret" }, client: new Client(), cycle }),
    );
    expect(recorded(span)).toEqual({
      name: "f",
      "input.llm.apiKey": "[hidden]",
      "input.client": "[Client]",
      "input.cycle.self": "[Object]",
    });
  });

  test("hides a key under a longer name, or in a header's list", async () => {
    const input = { openAIApiKey: "sk-secret", header: { authorization: ["Bearer sk-secret"] } };
    const [span] = await record(() => operation(() => {}, { name: "f" })(input));
    expect(recorded(span)).toEqual({
      name: "f",
      "input.openAIApiKey": "[hidden]",
      "input.header.authorization": "[hidden]",
    });
  });

  test("any argument at all gives a span that a store accepts", async () => {
    const anything = fc.anything({
      withBigInt: true,
      withDate: true,
      withMap: true,
      withNullPrototype: true,
      withSparseArray: true,
      withTypedArray: true,
    });
    const property = fc.asyncProperty(anything, async (value) => {
      const [span] = await record(() => operation((x) => x)(value));
      spanSchema.parse(JSON.parse(JSON.stringify({ ...span, sequenceId: 1 })));
    });
    await fc.assert(property, { seed: 1 });
  });
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { readJson, respell, writeJson } from "../src/index.js";
import { roundedInteger } from "../src/internal.js";

function again(text) {
  const { value, spelling } = readJson(text);
  const stored = JSON.parse(JSON.stringify({ value, spelling }));
  return writeJson(respell(stored.value, stored.spelling));
}

const string = fc.oneof(fc.string(), fc.constantFrom("0", "2024", "7", "007", "1.0", "NaN", "__proto__", '\\"1":'));
const number = fc.oneof(
  fc.bigInt().map(String),
  fc.double().map(String),
  fc.integer().map((whole) => `${whole}.0`),
  fc.constantFrom("-0.0", "1e-05", "1E+400", "0.12345678901234567890123"),
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof({ depthSize: "small" }, number, string.map(JSON.stringify), tie("array"), tie("object")),
  array: fc.array(tie("json"), { maxLength: 4 }).map((items) => `[${items}]`),
  object: fc
    .uniqueArray(fc.tuple(string, tie("json")), { maxLength: 4, selector: ([key]) => key })
    .map((members) => `{${members.map(([key, value]) => `${JSON.stringify(key)}:${value}`)}}`),
}));

test("any JSON is written again as it was read", () => {
  fc.assert(
    fc.property(json, (text) => void expect(again(text)).toBe(text)),
    { seed: 1, numRuns: 1000 },
  );
});

test("a program sees every digit, and plain numbers where they fit", () => {
  expect(readJson('{"id": 9223372036854775807, "x": 18.0, "gap": NaN, "far": -Infinity, "1" : 2}').value).toEqual({
    id: "9223372036854775807",
    x: 18,
    gap: null,
    far: "-Infinity",
    1: 2,
  });
});

test("a value that has changed loses its spelling", () => {
  expect(writeJson(respell({ a: 2, b: 1 }, readJson('{"a":1.0,"b":1.0}').spelling))).toBe('{"a":2,"b":1.0}');
});

test.each(["{1.0:2}", "01.0", "1.", "[1.0", '"1.0', "-NaN", "1.0.0", "NaNa"])("%s is not JSON", (text) => {
  expect(() => readJson(text)).toThrow(SyntaxError);
});

test("only an integer that JavaScript would not have written counts as rounded", () => {
  expect(roundedInteger(JSON.stringify([1e20, 2 ** 63, 0.1 + 0.2, "9007199254740993"]))).toBeUndefined();
  expect(roundedInteger("[1.0, -9007199254740993]")).toBe("-9007199254740993");
});

import { describe, expect, test } from "vitest";
import { example, scoreWith, trainToy } from "./examples-support.js";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_PYTHON", "openai");

describe.runIf(interpreter)("python-agent", () => {
  test("trains on a model that writes nonsense", async () => {
    const expected = { "train/missing": 0, "train/rows": 3, "train/reward": 0 };
    expect(await trainToy(await example("python-agent", { python: interpreter }))).toMatchObject([expected, expected]);
  });

  test("pays for the right date", async () => {
    const config = await example("python-agent", { python: interpreter });
    const toIso = (messages) => new Date(`${messages.at(-1).content} UTC`).toISOString().slice(0, 10);
    expect(await scoreWith(config, toIso)).toBe(1);
    expect(await scoreWith(config, () => "1998-03-25")).toBe(0);
  });
});

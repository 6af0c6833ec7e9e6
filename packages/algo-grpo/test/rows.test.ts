import { sum } from "@agl/utils";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, dropped, oneGroup } from "./simulation.js";

const rowsOf = (calls, options, world) => oneGroup({ advantage: () => [[1]], ...options }, [[1, ...calls]], world);
const CALLS = [call([1, 2, 3], [4, 5]), call([1, 2, 3, 4, 5, 6, 7], [8]), call([1, 2, 3, 4, 5, 6, 7, 9, 10], [11, 12])];

describe("merging", () => {
  test("a call that extends the row joins it, and any other opens a new one", async () => {
    const { rows, metrics } = await rowsOf(CALLS);
    expect(rows).toMatchObject([
      { prompt: [1, 2, 3], response: [4, 5, 6, 7, 8], mask: [1, 1, 0, 0, 1], samplerLogprobs: [-1, -1, 0, 0, -1] },
      { prompt: [1, 2, 3, 4, 5, 6, 7, 9, 10], response: [11, 12], mask: [1, 1] },
    ]);
    expect(metrics).toMatchObject({
      "train/mergeBreaks": 1,
      "train/mergeRate": 0.5,
      "train/rows": 2,
      "train/tokens": 5,
    });
  });

  test("transition rows are the calls themselves", async () => {
    const { rows } = await rowsOf(CALLS, { rowLevel: "transition" });
    expect(rows).toMatchObject(CALLS.map(({ prompt, sample }) => ({ prompt, response: sample.tokens })));
  });

  test("calls at different temperatures never share a row", async () => {
    const { rows } = await rowsOf([CALLS[0], { ...CALLS[1], sampling: { temperature: 0.5 } }]);
    expect(rows.map(({ temperature }) => temperature)).toEqual([1, 0.5]);
  });

  test("each sampled token is in the loss once, after the very tokens that it was sampled after", async () => {
    const tokens = fc.array(fc.nat(2), { minLength: 1, maxLength: 3 });
    const turns = fc.array(fc.tuple(fc.boolean(), tokens, tokens), { minLength: 1, maxLength: 6 });
    const contexts = ({ prompt, response, mask }) =>
      response.flatMap((_, t) => (mask?.[t] === 0 ? [] : [[...prompt, ...response.slice(0, t + 1)]]));
    const property = fc.asyncProperty(turns, async (script) => {
      let history = [];
      const calls = script.map(([continues, added, reply]) => {
        const prompt = continues ? [...history, ...added] : added;
        history = [...prompt, ...reply];
        return call(prompt, reply);
      });
      const [merged, apart] = [await rowsOf(calls), await rowsOf(calls, { rowLevel: "transition" })];
      expect(merged.rows.flatMap(contexts)).toEqual(
        calls.flatMap(({ prompt, sample }) => contexts({ prompt, response: sample.tokens })),
      );
      expect(merged.metrics["train/loss"]).toBeCloseTo(apart.metrics["train/loss"], 12);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });
});

describe("every call is trained, or dropped for a named cause", () => {
  test("one call for each cause", async () => {
    const calls = [
      call([1], [2]),
      call([3], []),
      call([3], [4], { finish: "length" }),
      call([3, 3, 3, 3], [4]),
      call([3], [4, 4, 4, 4, 4, 4]),
      call([3], [4], {}, { outcome: "abandoned" }),
    ].map((made) => ({ ...made, agent: "writer" }));
    const { metrics, rows } = await oneGroup(
      { advantage: () => [[1, 0, null]], maskTruncated: true, maxPromptTokens: 3, maxRowTokens: 6 },
      [
        [1, ...calls, call([3], [4], {}, { agent: "critic" })],
        [0, { ...calls[0], id: "second" }],
        [null, { ...calls[0], id: "third" }],
      ],
      { agentMatch: "writer" },
    );
    expect(dropped(metrics)).toEqual({
      ...{ empty: 1, truncated: 1, promptTooLong: 1, rowTooLong: 1 },
      ...{ failed: 1, unselected: 1, noAdvantage: 1, missingReward: 1 },
    });
    expect(metrics).toMatchObject({ "calls/captured": 1 + sum(Object.values(dropped(metrics))), "calls/trained": 1 });
    expect(rows).toMatchObject([{ prompt: [1], response: [2] }]);
  });

  test("a reply cut by length trains as it is, and is counted", async () => {
    const { rows, metrics } = await rowsOf([call([1], [2, 3], { finish: "length" })]);
    expect([rows[0].response, metrics["train/truncated"]]).toEqual([[2, 3], 1]);
  });

  test("a call with no token ids is an error", async () => {
    await expect(rowsOf([call(null, [], {}, { sample: null })])).rejects.toMatchObject({ code: "AGL_MISSING_TOKENS" });
  });
});

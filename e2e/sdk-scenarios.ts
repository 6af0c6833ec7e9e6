import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { continues, setUp } from "../packages/gateway/test/harness.js";
import { toolCall } from "../packages/gateway/test/scripted-sampler.js";

export const QUESTION = "What is the sum of 1, 2, 30 and 40?";
const ANSWER = "The total is 73 😀.\n\nVoilà!";

/** A model that does what a prompt asks for, so a tool, result or schema that is lost on the way shows. */
export function script(prompt) {
  if (!prompt.includes(QUESTION)) return "There is no question.";
  if (/<tool_response>\n3\n.*<tool_response>\n70\n/s.test(prompt)) return `By the tool: ${ANSWER}`;
  if (prompt.includes("Adds two numbers.")) {
    return `In two parts.\n${toolCall("add", { a: 1, b: 2 })}\n${toolCall("add", { a: 30, b: 40 })}`;
  }
  return /JSON schema.*"total"/s.test(prompt) ? '{"total": 73}' : ANSWER;
}

export const SCENARIOS = {
  text: { result: ANSWER, calls: 1 },
  tools: { result: `By the tool: ${ANSWER}`, calls: 2 },
  schema: { result: { total: 73 }, calls: 1 },
};

const ID_PREFIXES = { "Chat completions": "chatcmpl-", Responses: "resp_", Messages: "msg_" };

/** One cell of the matrix. `run(llm, stream)` plays the scenario and gives its result. */
export async function checkScenario(name, api, run) {
  const { begin } = await setUp({ script });
  const record = { id: expect.stringMatching(`^${ID_PREFIXES[api]}`), outcome: "ok" };
  async function idsOf(stream) {
    const { llm, calls } = await begin();
    expect(await run(llm, stream)).toEqual(SCENARIOS[name].result);
    const stored = await calls();
    expect(stored).toMatchObject(Array(SCENARIOS[name].calls).fill(record));
    if (stored[1]) expect(continues(stored[1], stored[0]), "the second turn extends the first").toBe(true);
    return stored.map(({ prompt, sample }) => [prompt, sample.tokens]);
  }
  expect(await idsOf(true)).toEqual(await idsOf(false));
}

/** The SDK and API of each row of the manual's table. */
export function documentedClients() {
  const page = readFileSync(new URL("../docs/http.md", import.meta.url), "utf8");
  const rows = page.matchAll(/^\| `(.+?)`( \(Python\))? \| [\d.]+ \| (.+?) \|$/gm);
  return [...rows].flatMap(([, sdk, python = "", apis]) => apis.split(", ").map((api) => [sdk + python, api]));
}

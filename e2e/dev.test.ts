import { expect, test } from "vitest";
import { agl, toyProject } from "./support/agl.js";

const TOOLS = '[{ type: "function", function: { name: "find", parameters: { properties: { id: {}, day: {} } } } }]';
const earning = (reward) => `{
  agent: async ({ question }, { llm }) => ask(llm, question, { tools: ${reward ? "undefined" : TOOLS} }).then(() => ${reward}),
}`;

test("`dev` shows the tools and tokens of a call, and says when no rollout called a tool or earned a reward", async () => {
  const { code, stdout } = await agl(toyProject(earning(0)), ["dev", "--limit", "1"]);
  expect(stdout).toMatch(/tools +find\(id, day\)\n +user +question 0 <\n +assistant .*\(\d+ tokens in, 1 out/s);
  expect(stdout).toMatch(/No rollout called a tool.* in 2 calls.*No rollout earned a reward.*--limit 16/s);
  expect(stdout).not.toMatch(/wired up|Span/);
  expect(code).toBe(0);
});

test("`dev --spans` logs spans in place of conversations", async () => {
  const { stdout } = await agl(toyProject(earning(1)), ["dev", "--limit", "1", "--spans"]);
  expect(stdout).toMatch(/Span .*agl\.call.*The agent is wired up/s);
  expect(stdout).not.toMatch(/No rollout|Training task/);
});

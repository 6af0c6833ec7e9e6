import { grpo } from "@agl/algo-grpo";
import { bigramPolicy } from "@agl/testing";

export async function ask(llm, content, options = {}, signal = undefined) {
  const response = await fetch(`${llm.baseURL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${llm.apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({ model: llm.model, messages: [{ role: "user", content }], max_tokens: 1, ...options }),
    signal,
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body.choices[0].message.content ?? "";
}

/** A question ends in "<" or ">", and the right reply is a byte from that end of the range. One in four is, by chance. */
export async function agent({ question }, { llm }) {
  const byte = (await ask(llm, question)).codePointAt(0) ?? 0;
  return question.endsWith("<") ? byte >= 1 && byte <= 64 : byte >= 192;
}

export const questions = (count, name = "question") =>
  Array.from({ length: count }, (_, index) => ({ index, question: `${name} ${index} ${"<>"[index % 2]}` }));

/** A config that learns in a second or two. */
export const toy = ({ steps = 6, ...changes } = {}) => ({
  agent,
  train: questions(40),
  val: questions(20, "held out"),
  policy: bigramPolicy(),
  algorithm: grpo({ steps, tasksPerStep: 4, groupSize: 4 }),
  ...changes,
});

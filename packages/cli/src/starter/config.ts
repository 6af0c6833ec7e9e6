export const STARTER_PACKAGES = ["@agl/algo-grpo", "@agl/core", "@agl/policy-onnx"];

/** The text of the starter's config. It calls the model with `fetch`, so that it needs no SDK. */
export const starterConfig = (train: string, val: string) => `import { grpo } from "@agl/algo-grpo";
import { defineAgent, defineConfig } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";

// One line of a task file. Every field reaches the agent.
interface Task {
  message: string;
  product: string;
}

// A small model needs a worked example to get the form of its reply right some of the time.
const prompt = [
  { role: "system", content: "Which product does the customer want? Reply with one word." },
  { role: "user", content: "Could I have a table?" },
  { role: "assistant", content: "table" },
];

// Put your own agent here. Any OpenAI client works: give it llm.baseURL, llm.apiKey and llm.model.
const agent = defineAgent(async (task: Task, { llm, signal }) => {
  const messages = [...prompt, { role: "user", content: task.message }];
  const response = await fetch(\`\${llm.baseURL}/chat/completions\`, {
    method: "POST",
    headers: { authorization: \`Bearer \${llm.apiKey}\`, "content-type": "application/json" },
    body: JSON.stringify({ model: llm.model, messages, max_tokens: 4 }),
    signal,
  });
  if (!response.ok) throw new Error(await response.text());
  const { choices } = (await response.json()) as { choices: { message: { content: string | null } }[] };
  const product = choices[0]?.message.content?.trim().toLowerCase() ?? "";

  // Training makes replies with a higher reward more likely.
  return { reward: product === task.product ? 1 : 0, output: product };
});

export default defineConfig({
  agent,
  train: "${train}",
  val: "${val}",
  policy: onnxPolicy({ model: "HuggingFaceTB/SmolLM2-135M-Instruct" }), // A name on Hugging Face, or a folder.
  algorithm: grpo({ steps: 10, tasksPerStep: 8, groupSize: 8 }),
});
`;

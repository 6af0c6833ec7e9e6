export const tasks = ["red", "green", "blue", "café ☕"];

/** Two turns, rewarded for high character codes. */
export async function agent(task, { llm, observe }) {
  const messages = [];
  for (const content of [task, "And then?"]) {
    messages.push({ role: "user", content });
    const response = await fetch(`${llm.baseURL}/chat/completions`, {
      method: "POST",
      headers: { authorization: `Bearer ${llm.apiKey}` },
      body: JSON.stringify({ model: llm.model, messages, max_tokens: 4 }),
    });
    messages.push((await response.json()).choices[0].message);
  }
  await observe(`That was ${task}.`);
  return [...messages[1].content].reduce((total, character) => total + (character.codePointAt(0) % 256), 0) / 1000;
}

export const common = { agent, train: tasks, val: tasks.slice(0, 2), keepCheckpoints: 1 };
export const small = { steps: 2, tasksPerStep: 2, groupSize: 2 };

import { defineAgent } from "@agl/core";
import {
  Agent,
  type AgentInputItem,
  assistant,
  MaxTurnsExceededError,
  ModelBehaviorError,
  OpenAIProvider,
  Runner,
  setTracingDisabled,
  tool,
  user,
} from "@openai/agents";
import { z } from "zod";
import { cityOf, type Task } from "./orders.js";

// Otherwise the SDK sends a trace of every rollout to OpenAI.
setTracingDisabled(true);

/** A model this small needs a worked example to write a tool's arguments. */
const example: AgentInputItem[] = [
  user("Where is order 512?"),
  { type: "function_call", callId: "example", name: "track", arguments: '{"order": 512}' },
  {
    type: "function_call_result",
    callId: "example",
    name: "track",
    status: "completed",
    output: "Order 512 is in Bern.",
  },
  assistant("It is in Bern."),
];

/** Looks an order up, then says where it is. Each of the two steps earns half of the reward. */
export const agent = defineAgent(async (task: Task, { llm, signal, reward }) => {
  let found = false;
  const track = tool({
    name: "track",
    description: "Finds the city that an order is in.",
    parameters: z.object({ order: z.number() }),
    async execute({ order }) {
      // Paying for a repeated lookup would teach the model to repeat it.
      if (order === task.order && !found) {
        found = true;
        await reward(0.5, { reason: "Looked up the right order." });
      }
      return `Order ${order} is in ${cityOf(order)}.`;
    },
  });
  const tracker = new Agent({
    name: "tracker",
    instructions: "Track the order, then tell the customer which city it is in.",
    model: llm.model,
    tools: [track],
    // A model this small seldom opens a tool call unaided. The SDK forces only the first turn.
    modelSettings: { toolChoice: "track", maxTokens: 40 },
  });
  const runner = new Runner({ modelProvider: new OpenAIProvider({ baseURL: llm.baseURL, apiKey: llm.apiKey }) });

  try {
    const { finalOutput = "" } = await runner.run(tracker, [...example, user(task.message)], { maxTurns: 2, signal });
    return { reward: found && finalOutput.includes(cityOf(task.order)) ? 0.5 : 0, output: finalOutput };
  } catch (error) {
    // A rollout that throws is left out of training, and these are the model's own mistakes.
    if (error instanceof MaxTurnsExceededError || error instanceof ModelBehaviorError) return 0;
    throw error;
  }
});

import { defineAgent } from "@agl/core";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, NoObjectGeneratedError, NoOutputGeneratedError, Output, stepCountIs, type ToolSet } from "ai";
import { z } from "zod";

const resolution = z.object({
  topic: z.enum(["delivery", "refund", "stock"]),
  number: z.int().min(0).max(999),
});

export interface Ticket {
  message: string;
  /** The one call that the message asks for. */
  call: { name: string; input: { order: number } | { item: string } };
  resolution: z.output<typeof resolution>;
}

type Endpoint = { baseURL: string; apiKey: string; model: string };

let shop: Promise<ToolSet> | undefined;
/** One server does for every rollout. It ends with this process. */
async function connect(): Promise<ToolSet> {
  const server = {
    command: process.execPath,
    args: ["--import", "jiti/register", "server.ts"],
    cwd: import.meta.dirname,
  };
  return (await createMCPClient({ transport: new StdioTransport(server) })).tools() as Promise<ToolSet>;
}

/** Answers one customer. It needs nothing of AGL's, so it is also what runs in production. */
export async function respond(message: string, llm: Endpoint, signal?: AbortSignal) {
  shop ??= connect();
  const calls: Ticket["call"][] = [];
  const replyIds: string[] = [];
  let output: Ticket["resolution"] | null = null;
  try {
    ({ output } = await generateText({
      model: createOpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey }).chat(llm.model),
      system:
        "You work for a shop. Call one tool for the customer. Then give the topic, and the number that the tool found.",
      prompt: message,
      tools: await shop,
      output: Output.object({ schema: resolution }),
      stopWhen: stepCountIs(2),
      // The last step must answer.
      prepareStep: ({ stepNumber }) => (stepNumber === 1 ? { toolChoice: "none" } : {}),
      maxOutputTokens: 48,
      providerOptions: { openai: { parallelToolCalls: false } },
      onStepFinish: ({ toolCalls, response }) => {
        calls.push(...toolCalls.map(({ toolName, input }) => ({ name: toolName, input }) as Ticket["call"]));
        replyIds.push(response.id);
      },
      abortSignal: signal,
    }));
  } catch (error) {
    // A rollout that throws is left out of training, and one with no answer is something to learn from.
    if (!NoObjectGeneratedError.isInstance(error) && !NoOutputGeneratedError.isInstance(error)) throw error;
  }
  return { calls, output, replyIds };
}
export type Outcome = Awaited<ReturnType<typeof respond>>;

/** Which parts of a ticket were done right. It is solved if its topic and number are. */
export function grade(ticket: Ticket, { calls: [first], output }: Outcome) {
  const tool = first?.name === ticket.call.name;
  const call = tool && JSON.stringify(first.input) === JSON.stringify(ticket.call.input);
  const topic = call && output?.topic === ticket.resolution.topic;
  const number = call && output?.number === ticket.resolution.number;
  return { called: first !== undefined, tool, call, topic, number };
}

export const agent = defineAgent(async (ticket: Ticket, { llm, rollout, signal }) => {
  const outcome = await respond(ticket.message, llm, signal);
  const parts = grade(ticket, outcome);
  const metrics = Object.fromEntries(Object.entries(parts).map(([name, isRight]) => [name, Number(isRight)]));
  const solved = Number(parts.topic && parts.number);
  // Training pays for each part that is right. Validation counts only solved tickets.
  const partial = Object.values(metrics).reduce((total, part) => total + part) / Object.keys(parts).length;
  return {
    reward: rollout.mode === "train" ? partial : solved,
    output: outcome.output,
    metrics: { ...metrics, solved },
  };
});

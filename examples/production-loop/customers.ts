// The shop's customers, and the staff who review their tickets. All that they know reaches AGL as feedback.
import { readTasks } from "@agl/core";
import { grade, type Outcome, respond, type Ticket } from "../support-agent/agent.js";

export const tickets = await readTasks<Ticket>(`${import.meta.dirname}/../support-agent/train.jsonl`);
const AT_ONCE = 32;

export interface Visit {
  ticket: Ticket;
  outcome: Outcome;
}

/** Sends the first `count` tickets, or as many as the variable TICKETS says, to the agent. */
export async function sendTickets(baseURL: string, count: number): Promise<Visit[]> {
  const llm = { baseURL, apiKey: "none", model: "support" };
  const waiting = tickets.slice(0, Number(process.env.TICKETS ?? count));
  const visits: Visit[] = [];
  while (waiting.length > 0) {
    const visit = async (ticket: Ticket) => ({ ticket, outcome: await respond(ticket.message, llm) });
    visits.push(...(await Promise.all(waiting.splice(0, AT_ONCE).map(visit))));
  }
  console.log(`The agent solved ${visits.filter((visit) => review(visit).reward).length} of ${visits.length} tickets.`);
  return visits;
}

/** The two replies that solve a ticket. */
export function rightReplies({ call, resolution: { topic, number } }: Ticket) {
  const toolCall = {
    id: "call_1",
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  };
  return [
    { role: "assistant", content: null, tool_calls: [toolCall] },
    { role: "assistant", content: `{"topic": "${topic}", "number": ${number}}` },
  ];
}

/** The customer gives a thumbs up or down. After a thumbs down, the staff correct the first reply that went wrong. */
export function review({ ticket, outcome }: Visit) {
  const { call, topic, number } = grade(ticket, outcome);
  const firstWrong = [call, topic && number].indexOf(false);
  const corrections = rightReplies(ticket).map((reply, turn) => (turn === firstWrong ? reply : null));
  return { reward: Number(firstWrong < 0), corrections };
}

/** The thumb goes to the first reply, which decides what is done. A null withdraws whatever was sent before. */
export async function sendFeedback(baseURL: string, replyIds: string[], feedback: ReturnType<typeof review>) {
  for (const [turn, id] of replyIds.entries()) {
    const reward = turn === 0 ? feedback.reward : null;
    const response = await fetch(`${baseURL}/feedback`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id, reward, correction: feedback.corrections[turn] }),
    });
    if (!response.ok) throw new Error(`The feedback was refused: ${await response.text()}`);
  }
}

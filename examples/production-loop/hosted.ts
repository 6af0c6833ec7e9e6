// Stands in for a large hosted model, so that the example needs no key. It looks each ticket up, and is never wrong.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { rightReplies, tickets } from "./customers.js";

/** Resolves to its base URL. */
export async function startStandIn(): Promise<string> {
  const server = createServer(async (request, response) => {
    const { messages } = (await json(request)) as { messages: { role: string; content: string }[] };
    const ticket = tickets.find(({ message }) => message === messages[1]?.content);
    const message = ticket && rightReplies(ticket)[messages.at(-1)?.role === "tool" ? 1 : 0];
    const choice = { message, finish_reason: message?.tool_calls ? "tool_calls" : "stop" };
    response.writeHead(message ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify({ choices: [choice] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

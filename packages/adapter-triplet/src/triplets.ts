import { type Adapter, parseOptions, type Triplet } from "@agl/types";
import { z } from "zod";
import { agentNamesByResponse } from "./attributes.js";
import { type Conversation, recordedCalls } from "./calls.js";
import { tracedConversations } from "./lightning/conversations.js";
import { proxyTriplets } from "./lightning/proxy.js";
import { treeTriplets } from "./lightning/tree-calls.js";

const optionsSchema = z.strictObject({
  agentMatch: z
    .union([z.string(), z.instanceof(RegExp)], "expected a regular expression, as a string or a RegExp")
    .refine(compiles, "it is not a regular expression; escape any of ( ) [ ] * + ? \\ that a name contains")
    .nullable()
    .default(null)
    .describe("Keeps the calls whose agent's name contains a match. Null keeps all, named or not."),
});
export type TripletOptions = z.input<typeof optionsSchema>;
export type TripletAdapter = Adapter<Triplet[]> & Readonly<z.output<typeof optionsSchema>>;

/** One (prompt, response, reward) for each model call of an attempt. */
export function tripletAdapter(options: TripletOptions = {}): TripletAdapter {
  const { agentMatch } = parseOptions("tripletAdapter()", optionsSchema, options);
  // `search`, unlike `test`, keeps no state in a RegExp with the g flag.
  const wanted = (agent: string | null) => agentMatch === null || (agent !== null && agent.search(agentMatch) >= 0);

  return {
    agentMatch,
    adapt(spans) {
      const calls = recordedCalls(spans);
      if (!calls) {
        const triplets = treeTriplets(spans, wanted);
        return triplets.length > 0 ? triplets : proxyTriplets(spans);
      }
      const names = agentNamesByResponse(spans);
      return calls.flatMap(({ call, reward }) => {
        const agent = call.agent ?? names.get(call.id) ?? null;
        if (!wanted(agent)) return [];
        const { tokens: response = [], allowed } = call.sample ?? {};
        return { prompt: call.prompt ?? [], response, ...(allowed && { allowed }), reward, call: { ...call, agent } };
      });
    },
  };
}

/** One conversation for each answered chat call of an attempt, ready for fine-tuning or for a person to read. */
export function messagesAdapter(): Adapter<Conversation[]> {
  return {
    adapt: (spans) =>
      recordedCalls(spans)?.flatMap(({ call: { request, reply } }) =>
        request && reply ? { messages: [...request.messages, reply], tools: request.tools ?? null } : [],
      ) ?? tracedConversations(spans),
  };
}

function compiles(pattern: string | RegExp): boolean {
  try {
    return Boolean(new RegExp(pattern));
  } catch {
    return false;
  }
}

import { hash } from "node:crypto";
import type { Chat, ChatMessage, Sampler, Tokens } from "@agl/types";
import { parseJson } from "../json.js";
import { recent } from "../sessions.js";

// An agent sends its conversation back as text, and text seldom encodes to the ids that were sampled: a model may
// split a word in an unusual way, and SDKs respace tool arguments and drop reasoning. Each turn would then be a
// training row of its own. So an attempt's replies are remembered, and put back into later prompts as sampled.

export interface Prompt {
  tokens: Tokens;
  /** Takes a reply that ran to its end token. */
  remember?(reply: ChatMessage, sampled: Tokens): void;
}

interface Turn {
  reply: ChatMessage;
  /** The turn that this one's prompt extended. Keeping only what each adds makes memory linear in a chat's length. */
  parent: Turn | undefined;
  /** The rest of the prompt, and then the sampled tokens. */
  added: Tokens;
  /** Identifies the template's own ids for the prompt, less the last, which can fuse with the reply's first. */
  opening: { length: number; digest: string };
}

export function createHistory(sampler: Sampler): { encode(chat: Chat): Promise<Prompt> } {
  /** By a key for the conversation up to and including the reply. */
  const turns = recent<Turn>();

  /**
   * What follows a turn's end token in `templated`, given the chat that ends with that turn.
   * Undefined if the template writes the past differently by now, as those that drop old reasoning do.
   */
  async function tokensAfter({ added, opening }: Turn, past: Chat, templated: Tokens): Promise<Tokens | undefined> {
    if (digestOf(templated.slice(0, opening.length)) !== opening.digest) return undefined;
    const closed = await sampler.encodeChat(past, { generationPrompt: false });
    const end = closed.lastIndexOf(added.at(-1) ?? -1) + 1;
    const unchanged = end > opening.length && closed.every((id, index) => index >= end || id === templated[index]);
    return unchanged ? templated.slice(end) : undefined;
  }

  return {
    async encode(chat) {
      let key = "";
      const found = chat.messages.map((message) => {
        key = extendKey(key, message);
        return turns.get(key);
      });
      const messages = chat.messages.map((message, index) => restored(message, found[index]));
      const templated = await sampler.encodeChat({ ...chat, messages });

      const at = found.findLastIndex(Boolean);
      const latest = found[at];
      const rest = latest && (await tokensAfter(latest, { ...chat, messages: messages.slice(0, at + 1) }, templated));
      const parent = rest && latest;
      const fresh = rest ?? templated;
      return {
        tokens: tokensThrough(parent).concat(fresh),
        remember(reply, sampled) {
          const opening = { length: templated.length - 1, digest: digestOf(templated.slice(0, -1)) };
          turns.set(extendKey(key, reply), { reply, parent, added: fresh.concat(sampled), opening });
        },
      };
    },
  };
}

export const digestOf = (tokens: Tokens) => hash("sha256", new Uint8Array(new Int32Array(tokens).buffer), "base64");

function tokensThrough(last: Turn | undefined): Tokens {
  const parts: Tokens[] = [];
  for (let turn = last; turn; turn = turn.parent) parts.push(turn.added);
  return ([] as Tokens).concat(...parts.reverse());
}

/** The reply as the model wrote it. It keeps the agent's call ids, which the tool results refer to. */
function restored(echo: ChatMessage, turn: Turn | undefined): ChatMessage {
  if (!turn) return echo;
  const calls = turn.reply.tool_calls?.map((call, index) => ({ ...call, id: echo.tool_calls?.[index]?.id ?? call.id }));
  return { ...echo, ...turn.reply, ...(calls && { tool_calls: calls }) };
}

/** Ignores what SDKs change when they send a reply back: outer whitespace, ids, reasoning and the spelling of JSON. */
function extendKey(key: string, { role, content, tool_calls: calls = [] }: ChatMessage): string {
  const called = calls.map(({ function: call }) => [call.name, parseJson(call.arguments) ?? call.arguments]);
  return hash("sha256", JSON.stringify([key, role, content?.trim() ?? "", called]), "base64");
}

import { AglError, type ChatMessage, type Llm, type Tokens } from "@agl/types";

interface Tokenized {
  tokens: Tokens;
  max_model_len: number;
}

interface Completion {
  choices: [{ text: string; token_ids: Tokens; stop_reason: string | null }];
}

/** The model by token ids, in vLLM's dialect. */
export function tokenModel({ baseURL, apiKey, model }: Llm, signal: AbortSignal) {
  async function post<Reply>(route: string, request: object): Promise<Reply> {
    const headers = { authorization: `Bearer ${apiKey}`, "content-type": "application/json" };
    const body = JSON.stringify({ model, ...request });
    const response = await fetch(`${baseURL}/${route}`, { method: "POST", headers, body, signal });
    // A call that fails after a long wait has already been sent its status.
    const reply = (await response.json()) as Reply & { error?: { message: string } };
    if (reply.error) throw new AglError("AGL_UNAVAILABLE", `The model refused /${route}: ${reply.error.message}`);
    return reply;
  }

  return {
    encodeChat: (messages: ChatMessage[]) => post<Tokenized>("tokenize", { messages }),
    /** The spelling of a special token stays text, so that a snippet cannot print its way into a new turn. */
    encodePlain: (prompt: string) => post<Tokenized>("tokenize", { prompt, split_special_tokens: true }),
    async complete(prompt: Tokens, maxTokens: number, stop: string) {
      const request = { prompt, max_tokens: maxTokens, stop: [stop], return_token_ids: true };
      const [{ text, token_ids, stop_reason }] = (await post<Completion>("completions", request)).choices;
      return { text, tokens: token_ids, stopped: stop_reason === stop };
    },
  };
}

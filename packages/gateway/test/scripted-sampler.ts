/**
 * A sampler over a real tokenizer that says whatever `script(promptText, request)` returns.
 * It spells the text a character at a time, so its ids are never those that encoding the text would give.
 */
export function scriptedSampler(tokenizer, script, contextLength = 8192) {
  return {
    info: { model: "scripted", contextLength },
    encodeChat: async (chat, options) => tokenizer.encodeChat(chat, options),
    encode: async (text, options) => tokenizer.encode(text, options),
    parseReply: async (...args) => tokenizer.parseReply(...args),
    async sample(request) {
      const tokens = [];
      const done = (text, finish, rest = {}) => {
        const logprobs = tokens.map((_, index) => -1 / (index + 1));
        return { tokens, text, logprobs, finish, version: 0, ...rest };
      };
      const pieceOf = tokenizer.piecer();
      let text = "";
      for (const character of await script(tokenizer.decode(request.prompt), request)) {
        for (const token of tokenizer.encode(character)) {
          tokens.push(token);
          request.onToken?.(token, pieceOf(token));
          if (request.onToken) await new Promise(setImmediate);
        }
        text += character;
        const stopString = request.stop?.find((stop) => text.endsWith(stop));
        if (stopString) return done(text.slice(0, -stopString.length), "stop", { stopString });
        if (tokens.length >= request.maxTokens) return done(text, "length");
      }
      tokens.push(tokenizer.endTokens[0]);
      return done(text, "end");
    },
  };
}

/** A script that gives these replies in turn, and then repeats the last. */
export function inTurn(...replies) {
  return () => (replies.length > 1 ? replies.shift() : replies[0]);
}

/** A call in the Hermes format, spaced as no template would space it. */
export const toolCall = (name, args) => `<tool_call>\n${JSON.stringify({ name, arguments: args })}\n</tool_call>`;

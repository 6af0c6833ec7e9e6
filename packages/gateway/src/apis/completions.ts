import { z } from "zod";
import { type Api, commonQuery, parseRequest, type Served, unset } from "./api.js";
import {
  COMPLETION,
  chunkEvents,
  completionFields,
  finishReason,
  nativeParts,
  spellToken,
  topLogprobsSchema,
  usageOf,
} from "./completion-parts.js";
import { any, checkFields, type Fields, only } from "./known-fields.js";
import { RESPONSE_FORMAT, replyShape, responseFormatField, STRUCTURED, structuredField } from "./structured.js";

const tokenSchema = z.custom<number>((id) => typeof id === "number" && id >= 0 && id === (id | 0));
const promptSchema = z.union([z.string(), z.array(tokenSchema)]);

const requestSchema = z.object({
  ...completionFields,
  ...responseFormatField,
  ...structuredField,
  // LangChain sends even a lone prompt as a batch.
  prompt: z.union(
    [promptSchema, z.tuple([promptSchema]).transform(([prompt]) => prompt)],
    "expected one prompt, as a string or a list of token ids",
  ),
  logprobs: topLogprobsSchema,
  echo: unset(z.literal(false, "the gateway does not repeat or score a prompt")),
});

const FIELDS: Fields = {
  ...COMPLETION,
  ...RESPONSE_FORMAT,
  ...STRUCTURED,
  ...any("prompt", "echo", "logprobs"),
  best_of: only(1),
  suffix: only(""),
};

/** OpenAI's plain completions, which also take token ids. */
export const completionsApi: Api = {
  idPrefix: "cmpl-",
  read({ body, asWritten, isHosted }) {
    const request = parseRequest(requestSchema, body);
    if (!isHosted) checkFields(body, FIELDS);
    const query = {
      ...commonQuery(request, request.max_tokens),
      input: request.prompt,
      stop: request.stop,
      topLogprobs: request.logprobs || undefined,
      constraint: replyShape(request.response_format, request.structured_outputs),
      native: isHosted ? asWritten() : undefined,
    };
    return { query, write: (answer) => write(answer, request) };
  },
};

function write(answer: Served, request: z.output<typeof requestSchema>) {
  const { id, model, created, reply, prompt, sample } = answer;
  const usage = usageOf(answer);
  const native = nativeParts(answer);
  const head = { ...native.answer, id, object: "text_completion", created, model };
  const logprobs = sample && {
    tokens: sample.tokens.map(spellToken),
    token_logprobs: sample.logprobs,
    top_logprobs:
      sample.topLogprobs?.map((tops) => Object.fromEntries(tops.map((top) => [spellToken(top.token), top.logprob]))) ??
      null,
  };
  const choice = {
    index: 0,
    text: reply.content ?? "",
    finish_reason: finishReason(answer),
    stop_reason: sample?.stopString ?? null,
    logprobs: request.logprobs === undefined ? null : logprobs,
    ...(request.return_token_ids && { prompt_token_ids: prompt, token_ids: sample?.tokens }),
    ...native.choice,
  };
  return {
    json: { ...head, choices: [choice], usage },
    events() {
      const text = { index: 0, text: choice.text, finish_reason: null };
      return chunkEvents(
        head,
        [text, { ...choice, text: "" }],
        request.stream_options?.include_usage ? usage : undefined,
      );
    },
  };
}

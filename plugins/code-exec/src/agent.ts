import { type Agent, parseOptions } from "@agl/types";
import { tokenModel } from "./model.js";
import { type CodeAgentOptions, optionsSchema } from "./options.js";
import { inOutputTags, messagesOf, setUp } from "./prompt.js";

/** What reward functions get as each result's `output`. */
export type CodeAgentOutput = {
  /** What the model wrote after the last real output. It is empty when a limit left the model no last word. */
  answer: string;
  /** The snippets that ran. Count these, since a model can write tags of its own. */
  executions: { code: string; output: string }[];
};

/**
 * An agent that writes code, has it run and goes on with the same reply. It gives no reward: set the config's `rewards`.
 *
 * Each request's prompt is the one before, its reply and the output, all as token ids. So a rollout trains as one row,
 * in which the outputs are prompt and have no gradient, and no text is ever searched for tags to mask.
 */
export function codeAgent<Task>(given: CodeAgentOptions = {}): Agent<Task> {
  const options = parseOptions("codeAgent()", optionsSchema, given);
  const { executor, parsingString, stopString } = options;

  return async (task, { llm, root, signal }) => {
    const { system, prelude } = await setUp(options, root);
    const model = tokenModel(llm, signal);
    let { tokens, max_model_len: context } = await model.encodeChat(messagesOf(task, options.promptColumn, system));
    const end = tokens.length + options.tokenBudget;
    const result: CodeAgentOutput = { answer: "", executions: [] };

    async function respondTo(turn: string): Promise<string> {
      const start = turn.lastIndexOf(parsingString);
      if (start < 0) return `Error: ${stopString} came with no ${parsingString} before it, so nothing was run`;
      const code = turn.slice(start + parsingString.length);
      const [printed = ""] = await executor.execute([prelude + code], { signal });
      const output = shorten(printed, options.maxOutputLength);
      result.executions.push({ code, output });
      return output;
    }

    do {
      const turn = await model.complete(tokens, end - tokens.length, stopString);
      if (!turn.stopped) result.answer = turn.text;
      if (!turn.stopped || result.executions.length === options.maxExecutions) break;
      const output = await model.encodePlain(inOutputTags(await respondTo(turn.text)));
      tokens = [...tokens, ...turn.tokens, ...output.tokens];
    } while (tokens.length < Math.min(end, context));

    const executions = result.executions.length;
    return { output: result, metrics: { executions, ranCode: Math.min(executions, 1) } };
  };
}

/** Keeps both ends, since an error comes last. */
function shorten(text: string, maxLength: number): string {
  const characters = [...text];
  if (characters.length <= maxLength) return text;
  const cut = characters.length - maxLength;
  return characters.toSpliced(Math.floor(maxLength / 2), cut, "\n... (truncated) ...\n").join("");
}

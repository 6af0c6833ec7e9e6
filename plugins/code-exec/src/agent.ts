import { resolve } from "node:path";
import { type Agent, AglError, type ChatMessage, isObject, type Llm, parseOptions, type Tokens } from "@agl/types";
import { readText } from "@agl/utils";
import { z } from "zod";
import type { Executor } from "./executor.js";
import { quickjsExecutor } from "./quickjs.js";

const toolSchema = z.strictObject({
  source: z.string().min(1).describe("Its definition, in the executor's language."),
  docs: z.string().min(1).optional().describe("What the model is shown in place of the source."),
});

const optionsSchema = z.strictObject({
  executor: z
    .custom<Executor>(
      (value) => isObject(value) && typeof value.execute === "function" && typeof value.language === "string",
      "expected an executor, such as localExecutor()",
    )
    .default(() => quickjsExecutor()),
  promptColumn: z.string().min(1).default("prompt").describe("Holds the question, or a list of messages."),
  systemPrompt: z
    .string()
    .optional()
    .describe("Replaces the instructions and their example. Tools are listed after it."),
  tools: z.array(toolSchema).default([]).describe("Defined before each snippet."),
  toolsScript: z.string().min(1).optional().describe("A file that is shown whole, and run before each snippet."),
  parsingString: z.string().min(1).default("<code>").describe("Opens a snippet."),
  stopString: z.string().min(1).default("</code>").describe("Closes a snippet, and has it run."),
  maxExecutions: z.int().min(0).default(8).describe("Snippets in one rollout."),
  tokenBudget: z.int().min(1).default(1024).describe("For all of a rollout's replies and outputs together."),
  maxOutputLength: z.int().min(1).default(2000).describe("Characters. A longer output loses its middle."),
});
export type CodeAgentOptions = z.input<typeof optionsSchema>;
type Options = z.output<typeof optionsSchema>;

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

const inOutputTags = (output: string) => `<output>${output}</output>`;

/** The system prompt, and the code that runs before each snippet. */
async function setUp(options: Options, root = "."): Promise<{ system: string; prelude: string }> {
  const script = options.toolsScript && (await readText(resolve(root, options.toolsScript)));
  const tools = [...(script ? [{ source: script }] : []), ...options.tools];
  const listed = tools.map((tool) => ("docs" in tool && tool.docs ? tool.docs : tool.source).trim());
  const parts = [options.systemPrompt ?? instructions(options)];
  if (tools.length > 0) parts.push("These are already defined for your code:", ...listed);
  return { system: parts.join("\n\n"), prelude: tools.map(({ source }) => `${source}\n`).join("") };
}

function instructions({ executor: { language }, parsingString: open, stopString: close }: Options): string {
  const print = /^(java|type)script$/i.test(language) ? "console.log" : "print";
  return [
    `You can run ${language}. Code between ${open} and ${close} is run, and you are shown what it prints.`,
    "",
    "Example",
    "Question: What is 12 * 34?",
    // Without the space, `><` is one token, and a model that copies it overshoots the stop.
    `Reply: ${open}${print}(12 * 34)${close} ${inOutputTags("408")} The answer is 408.`,
  ].join("\n");
}

/** A task's prompt as messages. Those that open with a system message are taken to be prepared already. */
function messagesOf(task: unknown, column: string, system: string): ChatMessage[] {
  const prompt = isObject(task) ? task[column] : undefined;
  const messages: unknown = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
  if (Array.isArray(messages) && messages.length > 0) {
    return messages[0]?.role === "system" ? messages : [{ role: "system", content: system }, ...messages];
  }
  const columns = isObject(task) ? Object.keys(task).join(", ") : "none";
  const problem = `A task's \`${column}\` is neither text nor a list of messages.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} Set \`promptColumn\` to one of its columns: ${columns}.`);
}

/** The tasks with their prompts as the agent sends them, and every other column as it was. */
export async function prepareTasks<Task extends object>(
  tasks: readonly Task[],
  options: CodeAgentOptions = {},
): Promise<Record<string, unknown>[]> {
  const parsed = parseOptions("prepareTasks()", optionsSchema, options);
  const { system } = await setUp(parsed);
  return tasks.map((task) => ({ ...task, [parsed.promptColumn]: messagesOf(task, parsed.promptColumn, system) }));
}

interface Tokenized {
  tokens: Tokens;
  max_model_len: number;
}

interface Completion {
  choices: [{ text: string; token_ids: Tokens; stop_reason: string | null }];
}

/** The model by token ids, in vLLM's dialect. */
function tokenModel({ baseURL, apiKey, model }: Llm, signal: AbortSignal) {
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

import { resolve } from "node:path";
import { AglError, type ChatMessage, isObject, parseOptions } from "@agl/types";
import { readText } from "@agl/utils";
import { type CodeAgentOptions, type Options, optionsSchema } from "./options.js";

export const inOutputTags = (output: string) => `<output>${output}</output>`;

/** The system prompt, and the code that runs before each snippet. */
export async function setUp(options: Options, root = "."): Promise<{ system: string; prelude: string }> {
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
export function messagesOf(task: unknown, column: string, system: string): ChatMessage[] {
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

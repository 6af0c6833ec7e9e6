// Runs a model's chat template on a chat.
import { AglError, type Chat, type ChatMessage, failureOf, type Image, type Tool } from "@agl/types";
import { messageParts } from "@agl/utils";
import type { TokenizerFiles } from "./files.js";
import { compile, type Template } from "./jinja/render.js";
import { attempt, type Dict, loads, toPython } from "./python.js";

/** The text of a chat, in which only the template's own special tokens are left unquoted. */
export type Render = (chat: Chat, generationPrompt: boolean) => string;

/** Marks the end of a reply that is to be continued. Templates that trim a message take its space, as in transformers. */
const CONTINUATION = "\uFDD1 ";

/** The variables that come from the chat itself. */
const RESERVED = /^(?:messages|tools|add_generation_prompt|response_schema|agl(?:_\w+)?|(?:bos|eos)_token)$/;

export function createRenderer(
  source: string | undefined,
  files: TokenizerFiles,
  quote: (text: string) => string,
): Render {
  const tokens = toPython({ bos_token: "", eos_token: "", ...files.namedTokens }) as Dict;
  const switchName = thinkingSwitch(files);
  let template: Template | undefined;

  return (chat, generationPrompt) => {
    template ??= open(source);
    checkVariables(chat, (name) => !RESERVED.test(name));
    const isContinued = generationPrompt && chat.continueFinalMessage === true;
    const variables = {
      [switchName]: chat.thinking,
      ...chat.templateVariables,
      messages: messagesOf(chat.messages, isContinued, quote),
      tools: offeredTools(chat) ?? null,
      response_schema: chat.responseSchema,
      add_generation_prompt: generationPrompt && !isContinued,
    };
    try {
      const text = template.render(new Map([...tokens, ...(toPython(variables, quote) as Dict)]));
      return isContinued ? upToContinuation(text) : text;
    } catch (cause) {
      const reason = failureOf(cause).message;
      throw new AglError("AGL_INVALID_INPUT", `The model's chat template refused these messages: ${reason}`, { cause });
    }
  };
}

function open(source: string | undefined): Template {
  if (source === undefined) {
    const remedy = "Use its instruction-tuned version, or add a chat_template.jinja to its folder.";
    throw new AglError("AGL_UNSUPPORTED", `This model has no chat template. ${remedy}`);
  }
  try {
    return compile(source);
  } catch (cause) {
    const problem = `This model's chat template cannot be read (${failureOf(cause).message}).`;
    throw new AglError("AGL_UNSUPPORTED", `${problem} Put a simpler chat_template.jinja in its folder.`, { cause });
  }
}

/** Nothing stops a model from calling a tool that it can see, so `toolChoice: "none"` hides them. */
export function offeredTools({ tools, toolChoice }: Chat): Tool[] | undefined {
  if (!tools?.length || toolChoice === "none") return undefined;
  // `strict` is for the sampler.
  return tools.map(({ type, function: { strict: _, ...shown } }) => ({ type, function: shown }));
}

export function checkVariables({ templateVariables = {} }: Chat, isSetting: (name: string) => boolean): void {
  const name = Object.keys(templateVariables).find((given) => !isSetting(given));
  if (name === undefined) return;
  const problem = `The request sets \`${name.slice(0, 100)}\`, which is no setting of this model's chat template.`;
  throw new AglError("AGL_UNSUPPORTED", `${problem} Leave it out.`);
}

/** The variable that turns reasoning on and off. DeepSeek V3.1 has its own name for it. */
export function thinkingSwitch({ template = "" }: TokenizerFiles): string {
  const hasOwn = !template.includes("enable_thinking") && /\sthinking is (?:not )?defined/.test(template);
  return hasOwn ? "thinking" : "enable_thinking";
}

/** Messages as templates take them. */
function messagesOf(messages: ChatMessage[], isContinued: boolean, quote: (text: string) => string): object[] {
  const called = new Map<string | undefined, string>();
  return messages.map(({ images, ...message }, index) => {
    const text = (message.content ?? "") + (isContinued && index === messages.length - 1 ? CONTINUATION : "");
    const calls = message.tool_calls?.map(({ function: { name, arguments: json }, ...call }) => {
      called.set(call.id, name);
      return {
        ...call,
        function: { name, arguments: asDict(attempt(() => loads(json.trim() || "{}", quote))) ?? json },
      };
    });
    return {
      ...message,
      content: images?.length ? messageParts({ ...message, content: text, images }).map(asPart) : text,
      // gpt-oss and LFM2 know reasoning by this name.
      thinking: message.reasoning_content,
      // FunctionGemma needs a result to name its tool, which OpenAI's API leaves out.
      name: message.name ?? (message.role === "tool" ? called.get(message.tool_call_id) : undefined),
      tool_calls: calls,
    };
  });
}

const asPart = (part: string | Image) => (typeof part === "string" ? { type: "text", text: part } : { type: "image" });

export const asDict = (value: unknown) => (value instanceof Map ? (value as Dict) : undefined);

function upToContinuation(text: string): string {
  const at = text.lastIndexOf(CONTINUATION.trim());
  if (at < 0) throw new Error("it leaves out the reply that is to be continued");
  return text.startsWith(CONTINUATION, at) ? text.slice(0, at) : text.slice(0, at).trimEnd();
}

import { AglError, failureOf, type Tool } from "@agl/types";
import { Template } from "@huggingface/jinja";
import type { TokenizerFiles } from "./files.js";
import { END_THINK, type Reasoning, THINK } from "./reasoning.js";
import { TOOL_FORMATS, type ToolFormat, writeCall } from "./tool-formats.js";

/** A model's chat template, and what it was found to do. */
export interface ChatTemplate {
  render(messages: object[], tools: Tool[] | undefined, generationPrompt: boolean): string;
  /** Unset when the template ignores tools, or writes calls in a format that cannot be read back. */
  toolFormat: ToolFormat | undefined;
  reasoning: Reasoning;
  /** What follows the text of the assistant's last turn. */
  closing: string;
}

export function createTemplate({ template: source, config }: TokenizerFiles, thinking?: boolean): ChatTemplate {
  const variables = {
    bos_token: config.bos_token ?? "",
    eos_token: config.eos_token ?? "",
    ...(thinking !== undefined && { enable_thinking: thinking }),
  };
  let template: Template | undefined;

  const render: ChatTemplate["render"] = (messages, tools, generationPrompt) => {
    if (source === undefined) {
      const remedy = "Use its instruction-tuned version, or add a chat_template.jinja to its folder.";
      throw new AglError("AGL_UNSUPPORTED", `This model has no chat template. ${remedy}`);
    }
    try {
      template ??= new Template(source);
      return template.render({ ...variables, messages, tools: tools ?? null, add_generation_prompt: generationPrompt });
    } catch (cause) {
      const reason = failureOf(cause).message;
      throw new AglError("AGL_INVALID_INPUT", `The model's chat template refused these messages: ${reason}`, { cause });
    }
  };

  /** What the template makes of a made-up chat. One that refuses it shows nothing. */
  const probe = (messages: object[], tools?: Tool[], generationPrompt = true) => {
    try {
      return render([{ role: "user", content: "?" }, ...messages], tools, generationPrompt);
    } catch {
      return "";
    }
  };

  const opened = probe([]).trimEnd().endsWith(THINK);
  const [, closing = ""] = probe([{ role: "assistant", content: "probe-reply" }], undefined, false).split(
    "probe-reply",
  );
  return {
    render,
    toolFormat: detectToolFormat(probe),
    reasoning: opened || source?.includes(END_THINK) ? { open: THINK, close: END_THINK, isOpened: opened } : "none",
    closing,
  };
}

function detectToolFormat(probe: (messages: object[], tools: Tool[]) => string): ToolFormat | undefined {
  const call = { id: "probe0000", type: "function", function: { name: "probe", arguments: { x: 1 } } };
  const text = probe(
    [
      { role: "assistant", content: "", tool_calls: [call] },
      { role: "tool", content: "probe-result", tool_call_id: call.id },
    ],
    [{ type: "function", function: { name: "probe", description: "probe-description", parameters: {} } }],
  );
  if (!text.includes("probe-description") || !text.includes("probe-result")) return undefined;
  const written = (format: ToolFormat) => writeCall(format, { name: "probe", arguments: '{"x": 1}' });
  return Object.values(TOOL_FORMATS).find((format) => text.includes(written(format)));
}

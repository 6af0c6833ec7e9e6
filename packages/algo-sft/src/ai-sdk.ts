// The AI SDK's messages and tools, rewritten as its OpenAI provider would send them. It has two kinds of message: a
// model message, with `content`, and the UI message that `useChat` keeps, with `parts`.
import { isObject } from "@agl/types";
import { imageUrl, parseImage } from "@agl/utils";

type Fields = Record<string, unknown>;

/** Anything that is not the SDK's passes unchanged, for the gateway's reader to accept or refuse. */
export function fromAiSdk(message: Fields): Fields[] {
  const { parts, ...rest } = message;
  if (message.content == null && isParts(parts)) return fromUiMessage(rest, parts).flatMap(fromAiSdk);
  const { role, content } = message;
  if (!isParts(content)) return [message];

  const ofType = (type: string) => content.filter((part) => part.type === type);
  const [thoughts, calls, results] = [ofType("reasoning"), ofType("tool-call"), ofType("tool-result")];
  const others = content.filter(({ type }) => !/^(reasoning|tool-(call|result|approval-\w+))$/.test(`${type}`));
  const answers = results.map(({ toolCallId, output }) => ({
    role: "tool",
    tool_call_id: toolCallId,
    content: resultOf(output),
  }));
  if (role === "tool" && others.length === 0) return answers;

  const own = {
    ...message,
    content: others.length > 0 ? others.map(withImageUrl) : null,
    ...(thoughts.length > 0 && { reasoning_content: thoughts.map(({ text }) => text).join("") }),
    ...(calls.length > 0 && {
      tool_calls: calls.map(({ toolCallId, toolName, input }) => ({
        id: toolCallId,
        function: { name: toolName, arguments: JSON.stringify(input ?? {}) },
      })),
    }),
  };
  return [own, ...answers];
}

const isParts = (value: unknown): value is Fields[] =>
  Array.isArray(value) && value.length > 0 && value.every(isObject);

/** One UI message holds every step of a turn, and a tool's part holds both the call and its result. */
function fromUiMessage(message: Fields, parts: Fields[]): Fields[] {
  const steps: Fields[][] = [[]];
  for (const part of parts) {
    if (part.type === "step-start") steps.push([]);
    // Sources and data are for the page, and the model never sees them.
    else if (!/^(source|data)-/.test(`${part.type}`)) steps.at(-1)?.push(...fromUiPart(part));
  }
  return steps.filter((content) => content.length > 0).map((content) => ({ ...message, content }));
}

function fromUiPart(part: Fields): Fields[] {
  const { type, state, toolCallId, input, output, errorText } = part;
  const toolName = type === "dynamic-tool" ? part.toolName : /^tool-(.+)/.exec(`${type}`)?.[1];
  if (toolName === undefined) return [part];
  const call = { type: "tool-call", toolCallId, toolName, input };
  const result = (type: string, value?: unknown) => ({ type: "tool-result", toolCallId, output: { type, value } });
  if (state === "output-available") return [call, result(typeof output === "string" ? "text" : "json", output)];
  if (state === "output-error") return [call, result("error-text", errorText)];
  if (state === "output-denied") return [call, result("execution-denied")];
  return state === "input-streaming" ? [] : [call];
}

function resultOf(output: unknown): unknown {
  const { type, value, reason = "Tool call execution denied." } = isObject(output) ? output : ({} as Fields);
  if (type === "execution-denied") return reason;
  if (type === "text" || type === "error-text") return value;
  const hasImage = type === "content" && isParts(value) && value.some((part) => imageIn(part) !== undefined);
  return hasImage ? value.map(withImageUrl) : JSON.stringify(value);
}

function imageIn({ type, mediaType, image, data, url }: Fields): unknown {
  return /^image(-|$)/.test(`${type}`) || /^image\//.test(`${mediaType}`) ? (image ?? data ?? url) : undefined;
}

/** The SDK also takes bare base64, which has neither the colon of a URL nor the dot of a file's name. */
function withImageUrl(part: Fields): Fields {
  const image = imageIn(part);
  if (typeof image !== "string") return part;
  const url = /[.:]/.test(image) ? image : imageUrl(parseImage(Buffer.from(image, "base64")));
  return { type: "image_url", image_url: { url } };
}

/** The SDK's tools have an `inputSchema`, and are listed or kept by name. */
export function toolsFromAiSdk(tools: unknown): unknown {
  const list = isObject(tools) ? Object.entries(tools).map(([name, tool]) => ({ name, ...Object(tool) })) : tools;
  if (!Array.isArray(list) || !list.every((tool) => "inputSchema" in Object(tool))) return tools;
  return list.map(({ name, description, inputSchema, strict }) => ({
    type: "function",
    function: { name, description, parameters: Object(inputSchema).jsonSchema ?? inputSchema, strict },
  }));
}

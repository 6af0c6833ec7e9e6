import { isObject, type JsonObject } from "@agl/types";
import { firstChoice } from "./triplets.js";

/** A whole completion as the server-sent events of a stream. */
export function replay(response: JsonObject, request: JsonObject): string {
  const { choices: _, usage, ...head } = response;
  const { message, finish_reason, ...choice } = firstChoice(response);
  const chunk = (fields: object) => ({ ...head, ...(message && { object: "chat.completion.chunk" }), ...fields });
  const [start, end] = isObject(message) ? [{ delta: deltaOf(message) }, { delta: {} }] : [{}, { text: "" }];
  const wantsUsage = isObject(request.stream_options) && request.stream_options.include_usage;
  const chunks = [
    chunk({ choices: [{ ...choice, ...start, finish_reason: null }] }),
    chunk({ choices: [{ index: 0, ...end, finish_reason }] }),
    ...(wantsUsage ? [chunk({ choices: [], usage })] : []),
  ];
  return [...chunks.map((one) => JSON.stringify(one)), "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
}

function deltaOf({ tool_calls: calls, ...message }: JsonObject): object {
  if (!Array.isArray(calls)) return message;
  return { ...message, tool_calls: calls.map((call, index) => ({ ...(call as JsonObject), index })) };
}

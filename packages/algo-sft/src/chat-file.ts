import { parseChat } from "@agl/gateway";
import { type Chat, failureOf, isObject, jsonSchema } from "@agl/types";
import {
  type Exact,
  invalidInput,
  parseOrRefuse,
  readJson,
  readRecords,
  respell,
  spellingAt,
  writeJson,
} from "@agl/utils";
import { z } from "zod";
import { unpaddedArguments, unpaddedSchema } from "./padding.js";

/** A conversation to learn from. */
export interface Example extends Chat {
  /** The positions in `messages` of the replies to imitate. */
  replies: number[];
  /** Where it was read, for a person who must find it. */
  source: string;
}

const SHAPE = 'Each line must hold one chat, as in {"messages": [{"role": "user", "content": "Hi"}, …]}.';

/** What a line or a message may say of its own worth. Chats exported from a table have null wherever a key is lacking. */
const marks = { weight: z.literal([0, 1]).nullish(), finish_reason: z.string().nullish() };

const isUnfit = ({ weight, finish_reason: reason }: z.output<z.ZodObject<typeof marks>>) =>
  weight === 0 || reason === "length" || reason === "content_filter";

/** Tools kept as JSON text, to spare them Arrow's padding, are taken as they are written. */
function readTools(given: unknown): unknown {
  if (typeof given === "string") return given.trim() ? JSON.parse(given) : null;
  return Array.isArray(given) ? given.map(readTools) : unpaddedSchema(given);
}

const toolCallSchema = z.looseObject({ function: z.looseObject({ name: z.string() }) });
const lineSchema = z.looseObject({
  ...marks,
  reward: z.union([z.number(), z.boolean().transform(Number)], "expected a number").nullish(),
  messages: z.array(z.looseObject({ ...marks, tool_calls: z.array(toolCallSchema).nullish() })),
});
type Line = z.output<typeof lineSchema>;

/** Reads chats that are written as OpenAI's requests, with their replies. `skipped` counts those not worth imitating. */
export async function readChats(path: string, minReward: number): Promise<{ examples: Example[]; skipped: number }> {
  const { values, locate } = await readRecords(path, withSpellings);
  const examples: Example[] = [];
  let skipped = 0;
  for (const [index, json] of (values as Exact[]).entries()) {
    const source = locate(index);
    const example = { ...at(source, () => readChat(json, minReward)), source };
    if (example.replies.length > 0) examples.push(example);
    else skipped++;
  }
  if (examples.length > 0) return { examples, skipped };
  if (skipped === 0) throw invalidInput(path, `the file is empty. ${SHAPE}`);
  throw invalidInput(path, `every chat ${whySkipped(minReward)}. Lower \`minReward\`, or add other chats.`);
}

export const whySkipped = (minReward: number) =>
  `is marked \`weight: 0\`, was cut off, or lacks a \`reward\` of ${minReward}`;

/** A call's arguments are trained on as they were written, so 18.0 must not become 18. */
function withSpellings(json: string): Exact | Exact[] {
  const { value, spelling } = readJson(json);
  if (!Array.isArray(value)) return { value, spelling };
  return value.map((item, index) => ({ value: item, spelling: spellingAt(spelling, index) }));
}

/** Gives a fault its place in the file. */
function at<T>(source: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    const { message } = failureOf(cause);
    throw invalidInput(
      source,
      cause instanceof SyntaxError ? `this is not valid JSON (${message}). ${SHAPE}` : message,
    );
  }
}

/** The gateway's own reader makes the chat, so the prompt that is trained on is the one that will be served. */
function readChat({ value, spelling }: Exact, minReward: number): Omit<Example, "source"> {
  const refuse = (_: string, path: PropertyKey[], problem: string) =>
    new Error(`\`${path.join(".") || "the chat"}\` is not valid: ${problem}. ${SHAPE}`);
  const line = parseOrRefuse(lineSchema, parseOrRefuse(jsonSchema, value, refuse), refuse);
  const tools = readTools(line.tools);
  const messages = line.messages.map((message, index) =>
    asRequested(message, tools, spellingAt(spelling, "messages", index)),
  );
  const chat = parseChat({ ...line, messages, tools, response_format: unpaddedSchema(line.response_format) });

  const spoken = line.messages.flatMap(({ role }, index) => (role === "assistant" && index > 0 ? index : []));
  if (spoken.length === 0) throw new Error("the chat has no reply to imitate. End it with an assistant message.");
  // A reward that is null was never given, which is no recommendation.
  const isPoor = isUnfit(line) || line.reward === null || (line.reward ?? minReward) < minReward;
  const replies = isPoor ? [] : spoken.filter((index) => !isUnfit(line.messages[index] ?? {}));
  const blank = replies.find((index) => chat.messages[index]?.content === null && !chat.messages[index].tool_calls);
  if (blank) throw new Error(`\`messages.${blank}\` says nothing. Give it \`content\` or \`tool_calls\`.`);
  return { ...chat, replies };
}

/** Hugging Face's chats give a call no id, hold its arguments as an object, and may call reasoning `thinking`. */
function asRequested(message: Line["messages"][number], tools: unknown, spelling: Exact["spelling"]): object {
  const calls = message.tool_calls?.map(({ id, type, function: { name, arguments: given } }, index) => {
    const schema = [tools]
      .flat()
      .map((tool) => Object(tool).function)
      .find((tool) => tool?.name === name)?.parameters;
    const written = spellingAt(spelling, "tool_calls", index, "function", "arguments");
    const json = isObject(given) ? writeJson(respell(unpaddedArguments(given, schema), written)) : given;
    return { id: id ?? "call", type: type ?? "function", function: { name, arguments: json } };
  });
  return { ...message, reasoning: message.reasoning ?? message.thinking, tool_calls: calls };
}

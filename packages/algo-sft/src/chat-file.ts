// A file of chats, as people log and export them. The gateway's own readers make each chat, so the prompt that is
// trained on is the one that will be served.
import { dirname } from "node:path";
import { parseChat, parseResponses } from "@agl/gateway";
import { type Chat, failureOf, isObject, jsonSchema } from "@agl/types";
import {
  type Exact,
  invalidInput,
  parseJson,
  parseOrRefuse,
  readJson,
  readRecords,
  respell,
  spellingAt,
  writeJson,
} from "@agl/utils";
import { z } from "zod";
import { fromAiSdk, toolsFromAiSdk } from "./ai-sdk.js";
import type { Example, Reply, Skip } from "./example.js";
import { ImageFiles } from "./image-files.js";
import { unpaddedArguments, unpaddedSchema } from "./padding.js";

const SHAPE = 'Each line must hold one chat, as in {"messages": [{"role": "user", "content": "Hi"}, …]}.';

/** What a line or a message may say of its own worth. Chats exported from a table have null wherever a key is lacking. */
const marks = { weight: z.literal([0, 1]).nullish(), finish_reason: z.string().nullish() };
const lineSchema = z.looseObject({
  ...marks,
  reward: z.union([z.number(), z.boolean().transform(Number)], "expected a number").nullish(),
});
const labelSchema = z.literal([true, false, 1, 0], "expected true or false").transform(Number);
const messageSchema = z.looseObject({
  ...marks,
  tool_calls: z.array(z.looseObject({ function: z.looseObject({ name: z.string() }) })).nullish(),
});
type Marks = z.output<z.ZodObject<typeof marks>>;
type Line = z.output<typeof lineSchema>;
type Message = z.output<typeof messageSchema>;

/** The columns that may be a string in place of a list, and whose message it then is. */
const SPEAKERS: Record<string, string> = {
  prompt: "user",
  input: "user",
  completion: "assistant",
  chosen: "assistant",
  rejected: "assistant",
};

export async function* readChats(path: string, skip: Skip): AsyncIterable<Example> {
  const broken: string[] = [];
  const { values, locate } = await readRecords(path, withSpellings, (place) => broken.push(place));
  if (values.length + broken.length === 0) throw invalidInput(path, `the file is empty. ${SHAPE}`);
  for (const place of broken) skip(place, `this is not valid JSON. ${SHAPE}`);
  const images = new ImageFiles(dirname(path));
  for (const [index, json] of (values as Exact[]).entries()) {
    const source = locate(index);
    const example = await readLine(json, images).catch((cause) => skip(source, failureOf(cause).message));
    if (example) yield { source, ...example };
  }
}

/** A call's arguments are trained on as they were written, so 18.0 must not become 18. */
function withSpellings(json: string): Exact | Exact[] {
  const { value, spelling } = readJson(json);
  if (!Array.isArray(value)) return { value, spelling };
  return value.map((item, index) => ({ value: item, spelling: spellingAt(spelling, index) }));
}

function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, ...place: string[]): z.output<Schema> {
  return parseOrRefuse(
    schema,
    value,
    (_, path, problem) =>
      new Error(`\`${[...place, ...path].join(".") || "the chat"}\` is not valid: ${problem}. ${SHAPE}`),
  );
}

/** Finds the chat among a line's columns: whole, or as a prompt with one answer or a pair of them. */
async function readLine({ value, spelling }: Exact, images: ImageFiles): Promise<Omit<Example, "source">> {
  const line = parse(lineSchema, parse(jsonSchema, value));
  if (line.weight === 0) throw new Error("it is marked `weight: 0`.");
  const tools = toolsFromAiSdk(readTools(line.tools));
  const has = (key: string) => line[key] != null;
  const opening = ["messages", "prompt", "input"].find(has) ?? "messages";

  function column(key: string): Message[] {
    const [given, role] = [line[key], SPEAKERS[key]];
    const messages = role && typeof given === "string" ? [{ role, content: given }] : given;
    return parse(z.array(messageSchema), messages, key).map((message, index) =>
      asRequested(message, tools, spellingAt(spelling, key, index)),
    );
  }

  async function repliesIn(key: string): Promise<Reply[]> {
    const answer = column(key);
    // A pair is often kept as two whole chats.
    const isWhole = key === opening || /^(system|developer|user)$/.test(`${answer[0]?.role}`);
    const prompt = isWhole ? [] : column(opening);
    const read = opening === "input" || answer.some(isResponsesItem) ? readResponses : readChat;
    return repliesOf(await read({ ...line, tools }, prompt, answer, images), line, images);
  }

  if ([line.chosen, line.rejected].every((side) => typeof side === "string" || Array.isArray(side))) {
    return { replies: await repliesIn("chosen"), rejected: await repliesIn("rejected"), metadata: line };
  }
  const answer = opening === "prompt" ? "completion" : opening === "input" && has("output") ? "output" : opening;
  // Beside `messages`, a `label` is more often the class that the reply names.
  const reward = answer === "completion" && has("label") ? parse(labelSchema, line.label, "label") : line.reward;
  return { replies: await repliesIn(answer), reward, metadata: line };
}

/** Tools kept as JSON text, to spare them Arrow's padding, are taken as they are written. */
function readTools(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(readTools);
  if (typeof given !== "string") return unpaddedSchema(given);
  const tools = given.trim() ? parseJson(given) : null;
  if (tools === undefined) throw new Error("`tools` is text that is not valid JSON.");
  return tools;
}

/** Hugging Face's chats give a call no id, hold its arguments as an object, and may call reasoning `thinking`. */
function asRequested(message: Message, tools: unknown, spelling: Exact["spelling"]): Message {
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

/** A chat, and the marks of each of its messages. Those of a prompt have a weight of 0. */
type Marked = { chat: Chat; marks: Marks[] };

async function readChat(line: Line, prompt: Message[], answer: Message[], images: ImageFiles): Promise<Marked> {
  const given = [...prompt.map((message) => ({ ...message, weight: 0 })), ...answer].flatMap(fromAiSdk);
  if (line.system && given[0]?.role !== "system") given.unshift({ role: "system", content: line.system });
  const messages = await images.inline(given);
  return {
    chat: parseChat({ ...line, messages, response_format: unpaddedSchema(line.response_format) }),
    marks: given,
  };
}

const isResponsesItem = ({ role, type }: Message) => role == null && typeof type === "string";

/** Several items make one reply here, so no item's marks are read. */
async function readResponses(line: Line, prompt: Message[], answer: Message[], images: ImageFiles): Promise<Marked> {
  const input = await images.inline([...prompt, ...answer]);
  const { messages } = parseResponses({ ...line, input: input.slice(0, prompt.length) });
  return { chat: parseResponses({ ...line, input }), marks: messages.map(() => ({ weight: 0 })) };
}

function repliesOf({ chat: whole, marks }: Marked, line: Line, images: ImageFiles): Reply[] {
  const chat = images.withoutBytes(whole);
  const spoken = chat.messages.flatMap(({ role }, index) => (role === "assistant" && index > 0 ? index : []));
  if (spoken.length === 0) throw new Error("the chat has no reply to learn from. End it with an assistant message.");
  const wanted = spoken.filter((index) => marks[index]?.weight !== 0);
  if (wanted.length === 0) throw new Error("all its replies are marked `weight: 0`, or are part of its prompt.");
  const blank = wanted.find((index) => chat.messages[index]?.content === null && !chat.messages[index].tool_calls);
  if (blank) throw new Error(`\`messages.${blank}\` says nothing. Give it \`content\` or \`tool_calls\`.`);

  const isCut = ({ finish_reason: reason }: Marks = {}) => reason === "length" || reason === "content_filter";
  return wanted.map((index) => ({
    chat,
    index,
    isCutOff: line.status === "incomplete" || isCut(line) || isCut(marks[index]),
    withImages: images.withBytes,
  }));
}

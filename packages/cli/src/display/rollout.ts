// What `agl dev` shows of a rollout, and what it makes of a few.
import { whyFailed } from "@agl/runs";
import { type Call, type Chat, isObject, isSecret, type JsonObject, type RolloutResult, type Span } from "@agl/types";
import { transcriptOf } from "../inspect/transcript.js";
import { counted, markImages } from "./format.js";

type Line = [label: string, text: string];

const LABEL_WIDTH = 9;
const MAX_CHARACTERS = 1000;

const json = (value: unknown) => JSON.stringify(value, (key, part) => (isSecret(key, part) ? "[hidden]" : part));
const chatOf = ({ sent, request }: Call) => sent ?? request;
const toolsOf = (chat: Chat | null) => (chat?.toolChoice !== "none" && chat?.tools) || [];
const isCut = ({ sample, finish }: Call) => (sample?.finish ?? finish) === "length";

/** Long texts are cut, unless `isWhole`. */
export function describeRollout(result: RolloutResult, isWhole: boolean): string {
  const { rollout, calls, spans, output, reward } = result;
  const { turns } = transcriptOf({
    ...result,
    metrics: {},
    scorers: null,
    calls: calls.map((call) => ({ ...call, selected: false })),
  });
  const lines: Line[] = [];
  // Each call is one of the turns, and what it offered the model stands before the turns that led up to it.
  let [index, offered] = [0, ""];
  for (const [at, { role, text, call: isCall }] of turns.entries()) {
    const call = calls[index] as Call;
    const offer = at === 0 || turns[at - 1]?.call ? offerLines(chatOf(call)) : undefined;
    if (offer && String(offer) !== offered) lines.push(...offer);
    offered = String(offer ?? offered);
    lines.push([isCall ? (call.agent ?? role) : role, text], ...(isCall ? replyLines(call) : []));
    if (isCall) index++;
  }
  const error = rollout.attempt?.error?.message ?? whyFailed(result);
  if (error) lines.push(["error", error]);
  if (output !== null) lines.push(["output", json(output)]);
  lines.push(...spans.flatMap(scoreLines), ["reward", String(reward ?? "none")]);

  function cut(text: string): string {
    if (isWhole || text.length <= MAX_CHARACTERS) return text;
    return `${text.slice(0, MAX_CHARACTERS)}… (${text.length - MAX_CHARACTERS} more characters, which --verbose shows)`;
  }
  const margin = `\n${" ".repeat(LABEL_WIDTH + 4)}`;
  return [
    `${rollout.mode === "train" ? "Training" : "Validation"} task: ${cut(markImages(json(rollout.input)))}`,
    ...lines.map(([label, text]) => `  ${label.padEnd(LABEL_WIDTH)}  ${cut(text).replaceAll("\n", margin)}`),
  ].join("\n");
}

function offerLines(chat: Chat | null): Line[] {
  const fields = (schema: JsonObject = {}) =>
    Object.keys(isObject(schema.properties) ? schema.properties : {}).join(", ");
  const tools = toolsOf(chat).map(({ function: tool }) => `${tool.name}(${fields(tool.parameters)})`);
  const shape = chat?.responseSchema
    ? `JSON {${fields(chat.responseSchema)}}`
    : chat?.constraint && json(chat.constraint);
  const lines: Line[] = [
    ["tools", tools.join("\n")],
    ["format", shape ?? ""],
  ];
  return lines.filter(([, text]) => text);
}

function replyLines(call: Call): Line[] {
  const { reply, sample, usage } = call;
  // A hosted model's turn already shows its calls. A sampled one's shows the text, which may not have been read as any.
  const called = (sample && reply?.tool_calls) || [];
  const size = usage && `${counted(usage.promptTokens, "token")} in, ${usage.completionTokens} out`;
  const notes = [size, isCut(call) && "cut off at the limit"].filter(Boolean);
  return [
    ...called.map(({ function: { name, arguments: args } }): Line => ["", `→ calls ${name} with ${args}`]),
    ...(notes.length > 0 ? [["", `(${notes.join(", ")})`] as Line] : []),
  ];
}

/** What one of the config's `rewards` made of the rollout. */
function scoreLines({ attributes }: Span): Line[] {
  const { "agl.score.name": name, "agl.score.value": value, "agl.score.reason": reason } = attributes;
  return name === undefined ? [] : [["score", `${name}: ${value ?? "none"}${reason ? ` (${reason})` : ""}`]];
}

/** Why training would find nothing to learn from rollouts like these, each with what to do. `again` tries more tasks. */
export function warningsAbout(results: RolloutResult[], again: string): string[] {
  const answered = results.flatMap(({ calls }) => calls.filter(({ outcome }) => outcome === "ok"));
  const offers = answered.filter((call) => toolsOf(chatOf(call)).length > 0);
  const rewards = new Set(results.flatMap(({ reward }) => reward ?? []));
  const [only = 1] = rewards;
  const warnings: string[] = [];
  if (offers.length > 0 && !offers.some(({ reply }) => reply?.tool_calls?.length)) {
    warnings.push(
      `No rollout called a tool, though the model was offered some in ${counted(offers.length, "call")}.\n` +
        (offers.every(isCut)
          ? "Every one of those replies was cut off, so first raise the agent's `max_tokens`.\n"
          : "") +
        'Force the first call with `tool_choice: "required"`, show a call in the prompt, or use a larger model.',
    );
  }
  if (rewards.size === 1 && only <= 0) {
    warnings.push(
      `No rollout earned a reward: every score was ${only}. Training needs some rollouts to do better than others.\n` +
        `This may be chance, so try more tasks: ${again}\n` +
        "If there is still none, give partial credit, add easier tasks, or teach the first steps with sft().",
    );
  }
  return warnings;
}

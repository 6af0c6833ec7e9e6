// How one model is spoken to. Its template is a program, so this is found out by running it on made-up chats.
import type { Chat, ChatMessage } from "@agl/types";
import { LRUCache } from "lru-cache";
import type { TokenizerFiles } from "./files.js";
import { compile } from "./jinja/render.js";
import { type Gaps, withoutPreamble, writePreamble } from "./preamble.js";
import { attempt } from "./python.js";
import { KNOWN_MARKS, type Reasoning, THINK, type ThoughtMarks } from "./reasoning.js";
import { checkVariables, createRenderer, type Render, thinkingSwitch } from "./template.js";
import { TOOL_FORMATS, type ToolFormat } from "./tool-formats.js";
import type { Vocabulary } from "./vocabulary.js";

export interface Dialect {
  /** The model's template, after AGL's preamble. */
  source: string | undefined;
  render: Render;
  format: ToolFormat;
  /** Whose words describe the tools. "unreadable" is a template whose calls AGL cannot read back. */
  toolPrompt: "template" | "agl" | "unreadable";
  marks: ThoughtMarks | undefined;
  /** What the template writes before and after the text of the assistant's last turn. */
  beforeAnswer: string;
  closing: string;
  /** A made-up prompt that ends as this chat's does. */
  promptLike(chat: Chat): string;
  /** Throws if the chat sets a variable that the template never reads. */
  checkSettings(chat: Chat): void;
  reasoningAfter(chat: Chat): Reasoning;
  /** A message's calls as the model would sample them, and what closes that turn. */
  spellCalls(message: ChatMessage): string;
}

export interface DialectOptions {
  toolFormat?: "hermes" | "llama3_json";
  thinking?: boolean;
}

const [QUESTION, THOUGHT, ANSWER, NAME] = ["probe-question", "probe-thought", "probe-answer", "probe_function"];
const USER: ChatMessage = { role: "user", content: QUESTION };
const PARAMETERS = { type: "object", properties: { x: { type: "integer", description: "" } }, required: ["x"] };
const TOOLS: Chat["tools"] = [
  { type: "function", function: { name: NAME, description: "probe-tool", parameters: PARAMETERS } },
];

const say = (content: string, rest?: Partial<ChatMessage>): ChatMessage => ({ role: "assistant", content, ...rest });
const calling = (...names: string[]) =>
  say("", {
    tool_calls: names.map((name, i) => ({
      id: `probe000${i}`,
      type: "function",
      function: { name, arguments: '{"x": 1}' },
    })),
  });
const RESULT: ChatMessage = { role: "tool", content: "probe-result", tool_call_id: "probe0000" };

/** A chat that ends with a call. */
export const CALL_PROBE: Chat = { messages: [USER, calling(NAME)], tools: TOOLS };

/** What the template makes of the user's question and these messages. One that refuses them shows nothing. */
type Probe = (messages: ChatMessage[], settings?: Partial<Chat>) => string;

function probeOf(render: Render): Probe {
  return (messages, settings) => {
    const isPrompt = messages.at(-1)?.role !== "assistant" || settings?.continueFinalMessage === true;
    return attempt(() => render({ messages: [USER, ...messages], ...settings }, isPrompt)) ?? "";
  };
}

const after = (text: string, mark: string) =>
  text.includes(mark) ? text.slice(text.lastIndexOf(mark) + mark.length) : "";

export function createDialect(files: TokenizerFiles, vocabulary: Vocabulary, options: DialectOptions): Dialect {
  const rendererOf = (source: string | undefined) => createRenderer(source, files, vocabulary.quote);
  const name = thinkingSwitch(files);
  const setting =
    options.thinking === undefined
      ? ""
      : `{%- if ${name} is not defined %}{% set ${name} = ${options.thinking} %}{% endif -%}\n`;

  const bare = probeOf(rendererOf(files.template));
  const own = findToolFormat(bare, files, vocabulary);
  const chosen = options.toolFormat && TOOL_FORMATS[options.toolFormat];
  const isOwn = own.format !== undefined && own.format === (chosen ?? own.format);
  const format = chosen ?? own.format ?? TOOL_FORMATS.hermes;

  function withPreamble(gaps: Gaps): string | undefined {
    if (!files.template) return undefined;
    const model = withoutPreamble(files.template);
    // An export keeps the preamble that it was trained with.
    return setting + (isOwn && model !== files.template ? files.template : writePreamble(gaps, format) + model);
  }

  const image = findImage(bare, vocabulary);
  const maxCalls = isOwn ? own.maxCalls : 0;
  const gaps = { tools: !isOwn, maxCalls, systemTurn: false, plainText: false, toolsAsText: false, image };
  const shows = (text: string, more: Partial<Gaps>, settings?: Partial<Chat>) =>
    probeOf(rendererOf(withPreamble({ ...gaps, ...more })))([], settings).includes(text);
  gaps.plainText = !bare([]).includes(QUESTION) && shows(QUESTION, { plainText: true });
  const printed = /\{'type': 'function'.*\}/.exec(bare([], { tools: TOOLS }))?.[0];
  gaps.toolsAsText = isOwn && printed !== undefined && shows(`\n${printed}\n`, { toolsAsText: true }, { tools: TOOLS });
  gaps.systemTurn = !shows("probe-schema", {}, { responseSchema: { description: "probe-schema" } });

  const source = withPreamble(gaps);
  const render = rendererOf(source);
  const probe = probeOf(render);
  const turn = findTurn(probe, files.template ?? "");
  // Some reasoning models have a template that says nothing of it.
  const marks = turn.marks ?? (options.thinking ? THINK : undefined);

  let names: Set<string> | undefined;
  const prompts = new LRUCache<string, string>({ max: 100 });
  function promptLike({ messages, thinking, templateVariables, continueFinalMessage }: Chat): string {
    // Gemma 4 goes on with the same turn after a tool's result.
    const followsTool = messages.at(-1)?.role === "tool";
    const key = JSON.stringify([followsTool, thinking, templateVariables, continueFinalMessage]);
    const past = continueFinalMessage ? [say("")] : followsTool ? [calling(NAME), RESULT] : [];
    const prompt = prompts.get(key) ?? probe(past, { thinking, templateVariables, continueFinalMessage });
    prompts.set(key, prompt);
    return prompt;
  }

  return {
    ...turn,
    source,
    render,
    format,
    toolPrompt: isOwn ? "template" : own.showsTools && !chosen ? "unreadable" : "agl",
    marks,
    promptLike,
    checkSettings: (chat) =>
      checkVariables(chat, (name) => {
        names ??= compile(files.template ?? "").names;
        return names.has(name);
      }),
    reasoningAfter(chat) {
      if (!marks || chat.continueFinalMessage) return "none";
      const prompt = promptLike(chat).trimEnd();
      return { ...marks, isOpened: prompt.endsWith(marks.open) && !prompt.endsWith(marks.close) };
    },
    spellCalls({ tool_calls: calls }) {
      const text = after(render({ messages: [USER, say("", { tool_calls: calls })], tools: TOOLS }, false), QUESTION);
      return text.slice(text.indexOf(format.begin(vocabulary.quote(calls?.[0]?.function.name ?? ""))));
    },
  };
}

/** What the template writes for an image. It must hold a special token, so that no user's text can spell it. */
function findImage(probe: Probe, { quote }: Vocabulary): string | undefined {
  const images = [{ hash: "", mediaType: "", width: 1, height: 1, at: THOUGHT.length }];
  const prompt = probe([say(""), { role: "user", content: THOUGHT + ANSWER, images }]);
  const between = after(prompt, THOUGHT).split(ANSWER)[0] ?? "";
  return prompt.includes(ANSWER) && quote(between) !== between ? between : undefined;
}

function findToolFormat(probe: Probe, files: TokenizerFiles, { addedTokens }: Vocabulary) {
  const prompt = probe([], { tools: TOOLS });
  // A template that fails on tools has a format, though none that can be used.
  if (!prompt.includes("probe-tool")) return { showsTools: !prompt && probe([]) !== "", maxCalls: 0 };
  const replyTo = (message: ChatMessage) => probe([message], { tools: TOOLS }).split(QUESTION).at(-1) ?? "";
  const reply = replyTo(calling(NAME));
  const formats: ToolFormat[] = Object.values(TOOL_FORMATS);

  if (reply && !reply.includes(NAME)) {
    // SmolLM3 and the first LFM2 leave calls to a message's text. Their format shows in the prompt, or as a token.
    const isKnown = (mark: string) => prompt.includes(mark) || addedTokens.some(({ content }) => content === mark);
    const format = formats.find(({ trigger, spelling }) => spelling && trigger && isKnown(trigger));
    return { showsTools: true, format, maxCalls: 0 };
  }
  // Llama's JSON has no mark of its own, so it must be all that the reply holds.
  const fits = ({ begin, trigger }: ToolFormat) => reply.includes(begin(NAME)) && (trigger || !/\[\s*\{/.test(reply));
  const format = formats.find(fits) ?? (files.responseTemplate ? describeCall(reply, prompt) : undefined);
  const writesTwo = replyTo(calling(NAME, "probe_other")).includes("probe_other");
  return { showsTools: true, format, maxCalls: writesTwo ? Number.POSITIVE_INFINITY : 1 };
}

/** What can be seen of an unknown format, which the model's own response template will read. */
function describeCall(reply: string, prompt: string): ToolFormat | undefined {
  const header = after(prompt, QUESTION).replace(/<think>\s*$/, "");
  if (!reply.startsWith(header)) return undefined;
  const trigger = reply
    .slice(header.length, reply.indexOf(NAME))
    .replace(/^.*<\/think>/s, "")
    .trimStart();
  return { trigger, begin: (name) => trigger + name, end: "", separator: "" };
}

/** The marks around a reply's reasoning, and around its answer. */
function findTurn(probe: Probe, source: string): Pick<Dialect, "marks" | "beforeAnswer" | "closing"> {
  const prompt = probe([]);
  const replyTo = (message: ChatMessage) => {
    const whole = probe([message]);
    return whole.startsWith(prompt) && whole.includes(ANSWER) ? whole.slice(prompt.length, whole.indexOf(ANSWER)) : "";
  };
  const known = KNOWN_MARKS.find(({ open, close }) => source.includes(close) || prompt.trimEnd().endsWith(open));
  const header = replyTo(say(ANSWER));
  const [open = "", between] = replyTo(say(ANSWER, { reasoning_content: THOUGHT })).split(THOUGHT);
  // A template that writes an empty thought before every answer has no header.
  const beforeAnswer =
    header.trim() && !(known && header.includes(known.close)) && header !== open + between ? header : "";
  const close = between?.slice(0, between.length - beforeAnswer.length).trim();
  const marks = close && !(known && close.includes(known.close)) ? { open: open.trim(), close } : known;
  return { marks, beforeAnswer, closing: after(probe([say(ANSWER)]), ANSWER) };
}

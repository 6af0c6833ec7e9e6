// The grammar of a whole reply: its reasoning, and then tool calls or an answer.
import type { CallSyntax, ChatTokenizer } from "@agl/tokenizer";
import { AglError, type Chat, type SampleRequest, type Tool } from "@agl/types";
import { ANY_TEXT, literal, oneOf, Rules, unenforceable } from "./ebnf.js";
import { SchemaGrammar } from "./json-schema.js";
import { matching } from "./regex.js";

/** Of one schema, pattern, grammar or list of choices, as JSON. */
const MAX_CHARACTERS = 200_000;

export type ReplySyntax = Pick<ChatTokenizer, "callSyntax" | "reasoningAfter">;

/** In EBNF, or undefined if any text will do. Without a `syntax`, the model neither reasons nor calls tools. */
export function replyGrammar(
  { chat, constraint }: Pick<SampleRequest, "chat" | "constraint">,
  syntax?: ReplySyntax,
): string | undefined {
  const rules = new Rules();
  const asked = constraint ?? chat?.constraint ?? (chat?.responseSchema && { json: chat.responseSchema });
  const content = asked && contentOf(rules, asked);
  if (!chat || !syntax) return content && rules.write(content);

  const answer = answerOf(rules, chat, syntax, content);
  if (!answer) return undefined;
  const reasoning = syntax.reasoningAfter(chat);
  if (reasoning === "none") return rules.write(answer);
  const thinking = rules.until(reasoning.close, rules.rule(`${literal("\n")}{0,2} ${answer}`));
  return rules.write(reasoning.isOpened ? thinking : oneOf([`[ \\n]? ${literal(reasoning.open)} ${thinking}`, answer]));
}

function contentOf(rules: Rules, constraint: NonNullable<SampleRequest["constraint"]>): string {
  checkSize("The reply's schema, pattern, grammar or list of choices", constraint);
  if ("json" in constraint) return new SchemaGrammar(rules, constraint.json).value();
  if ("regex" in constraint) return matching(rules, constraint.regex);
  if ("grammar" in constraint) return rules.include(constraint.grammar);
  if (constraint.choice.length > 0) return oneOf(constraint.choice.map(literal));
  throw new AglError("AGL_INVALID_INPUT", "`choice` is empty. Give at least one string.");
}

/** With tools on offer, an answer is calls or `content`. Where there is no `content`, calls may follow any text. */
function answerOf(rules: Rules, chat: Chat, syntax: ReplySyntax, content: string | undefined): string | undefined {
  const { tools = [], toolChoice = "auto", parallelToolCalls = true } = chat;
  if (!content && (tools.length === 0 || toolChoice === "none")) return undefined;
  const { trigger, begin, end, separator, beforeAnswer, arguments: style } = syntax.callSyntax(chat);
  const text = content && `${literal(beforeAnswer)} ${content}`;
  const named = typeof toolChoice === "object" ? toolChoice.function.name : undefined;
  const offered = tools.filter((tool) => toolChoice !== "none" && (named ?? tool.function.name) === tool.function.name);
  if (offered.length === 0) return text;

  const rests = offered.map((tool) => ({
    start: begin(tool.function.name),
    rest: rules.rule(`${argumentsOf(rules, tool, style)} ${literal(end)}`),
  }));
  const call = (written: string) =>
    rules.rule(oneOf(rests.map(({ start, rest }) => `${literal(start.slice(written.length))} ${rest}`)));
  const others = parallelToolCalls && !named ? rules.repeat(`${literal(separator)} ${call("")}`, 0, Infinity) : "";
  /** The calls, once `written` has opened the first. */
  const calls = (written: string) => rules.rule(`${call(written)} ${others}`);

  if (toolChoice !== "auto") return calls("");
  if (text) return oneOf([calls(""), text]);
  if (trigger) return rules.until(trigger, calls(trigger), true);
  // A call that is the whole answer has opened when its name begins.
  const [beforeName = ""] = begin("\0").split("\0");
  return oneOf([calls(""), rules.notStartingWith(beforeName)]);
}

/** A tool that is not strict may have any schema, and is held to as much of it as can be enforced. */
function argumentsOf(
  rules: Rules,
  { function: { name, parameters, strict } }: Tool,
  style: CallSyntax["arguments"],
): string {
  const schema = { type: "object", ...(parameters ?? { additionalProperties: false }) };
  try {
    checkSize("Its schema", schema);
    const grammar = new SchemaGrammar(rules, schema, !strict);
    if (style) return style === "json" ? grammar.value() : grammar.arguments(style);
    if (strict) throw unenforceable("a `strict` schema in this model's format for calls", "Leave `strict` out.");
    return ANY_TEXT;
  } catch (error) {
    if (!AglError.is(error)) throw error;
    throw new AglError(error.code, `The tool ${JSON.stringify(name)} cannot be offered. ${error.message}`);
  }
}

function checkSize(what: string, value: object): void {
  const { length } = JSON.stringify(value);
  if (length <= MAX_CHARACTERS) return;
  throw new AglError(
    "AGL_INVALID_INPUT",
    `${what} has ${length} characters, and may have ${MAX_CHARACTERS}. Shorten it.`,
  );
}

import type { ToolCall } from "@agl/types";
import { isJson, readObject, respace } from "./json-text.js";

type FunctionCall = ToolCall["function"];

/** How a model spells a reply's calls, for a grammar to be built from. A call is `begin(name)`, its arguments and `end`. */
export interface CallSyntax {
  /** The text that opens any call. Empty if calls are simply the whole answer. */
  trigger: string;
  /** From the trigger, which it includes, up to the arguments. */
  begin(name: string): string;
  /** "json" is one JSON object. Any other name is that of a style in which each argument is written apart. */
  arguments: "json" | "tags" | "python" | "gemma";
  end: string;
  /** What goes between two calls. */
  separator: string;
  /** The start of the first call's `begin`, which the prompt already holds if the chat forces a call. */
  opened: string;
  /** What comes before an answer in text, in the few formats that mark one. */
  beforeAnswer: string;
}

/** How a model spells tool calls. Every format holds one JSON object for each call. */
export interface ToolFormat {
  /** The text before and after the object. */
  open: string;
  close: string;
  argumentsKey: string;
  /** What goes between two calls. */
  separator: string;
  /** Splits a reply into its prose and its calls. Null if any call is malformed. */
  read(reply: string): { prose: string; calls: FunctionCall[] } | null;
}

const hermes: ToolFormat = {
  open: "<tool_call>\n",
  close: "\n</tool_call>",
  argumentsKey: "arguments",
  separator: "\n",
  read(reply) {
    const calls: FunctionCall[] = [];
    let prose = "";
    let rest = reply;
    for (let at = rest.indexOf("<tool_call>"); at >= 0; at = rest.indexOf("<tool_call>")) {
      // A template puts one line break before each call, so that one is not part of the prose.
      prose += rest.slice(0, at).replace(/\n$/, "");
      const found = readCall(rest.slice(at + "<tool_call>".length));
      // Small models often end their turn without the closing tag.
      const closing = found?.rest.match(/^\s*(<\/tool_call>|$)/);
      if (!found || !closing) return null;
      calls.push(found.call);
      rest = found.rest.slice(closing[0].length);
    }
    return { prose: prose + rest.trimEnd(), calls };
  },
};

const llama3Json: ToolFormat = {
  open: "",
  close: "",
  argumentsKey: "parameters",
  separator: "; ",
  read(reply) {
    const calls: FunctionCall[] = [];
    let rest = reply.replace(/^\s*<\|python_tag\|>/, "");
    while (rest !== "") {
      const found = readCall(rest);
      if (!found) return null;
      calls.push(found.call);
      rest = found.rest.replace(/^[\s;]+/, "");
    }
    return { prose: "", calls };
  },
};

export const TOOL_FORMATS = { hermes, llama3_json: llama3Json };

function readCall(text: string): { call: FunctionCall; rest: string } | null {
  const object = readObject(text);
  if (!object) return null;
  const { members, rest } = object;
  const name: unknown = JSON.parse(members.get("name") ?? "null");
  const args = members.get("arguments") ?? members.get("parameters") ?? (members.size === 1 ? "{}" : "");
  return typeof name === "string" && args.startsWith("{") ? { call: { name, arguments: args }, rest } : null;
}

/** A call up to its arguments, or up to its name when that is free. It stops where tokenizers end a token. */
export function openCall(format: ToolFormat, name?: string): string {
  const start = `${format.open}{"name": `;
  return name === undefined ? `${start}"` : `${start}${JSON.stringify(name)}, "${format.argumentsKey}":`;
}

/** The same text however an SDK has spaced or escaped the arguments. */
export function writeCall(format: ToolFormat, call: FunctionCall): string {
  const args = call.arguments.trim() || "{}";
  return `${openCall(format, call.name)} ${isJson(args) ? respace(args) : JSON.stringify(args)}}${format.close}`;
}

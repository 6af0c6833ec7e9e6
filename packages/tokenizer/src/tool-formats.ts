// How each family of models spells a tool call, and the field of a response template that reads it back. Each field
// takes no call that vLLM's parser for the family refuses, so that training rewards nothing that fails once exported.
import { escapeRegExp, type FieldSpec } from "./response-template.js";

/** Arguments that are written one by one, each as `before(key)`, its value and `after`. */
export interface ArgumentStyle {
  before(key: string): string;
  after: string;
  separator: string;
  /** With these, a string is raw text between them. Any other value is JSON. */
  quote?: [open: string, close: string];
}

/** How a model spells a reply's calls, for a grammar to be built from. A call is `begin(name)`, its arguments and `end`. */
export interface CallSyntax {
  /** The text that opens any call. Empty if calls are simply the whole answer. */
  trigger: string;
  /** From the trigger, which it includes, up to the arguments. */
  begin(name: string): string;
  /** "json" is one JSON object. Unset for a style that cannot be described so. */
  arguments?: "json" | ArgumentStyle;
  end: string;
  /** What goes between two calls. */
  separator: string;
  /** What comes before an answer in text, in the few formats that mark one. */
  beforeAnswer: string;
}

export interface ToolFormat extends Omit<CallSyntax, "beforeAnswer"> {
  /** Unset for a format that only the model's own response template can read. */
  fields?: Record<string, FieldSpec>;
  /** Jinja that writes the list `calls`, for templates that leave that to the message's text. */
  spelling?: string;
}

const raw = String.raw;
const NAMED = { function: { name: "{name}", arguments: "{content}" } };

/** A call is one JSON object, with its name and its arguments. */
function jsonFormat(
  open: string,
  argumentsKey: string,
  close: string,
  separator: string,
  field: FieldSpec,
): ToolFormat {
  const text = (literal: string) => `{{ ${JSON.stringify(literal)} }}`;
  return {
    trigger: open.trim(),
    begin: (name) => `${open}{"name": ${JSON.stringify(name)}, "${argumentsKey}": `,
    arguments: "json",
    end: `}${close}`,
    separator,
    fields: { tool_calls: { ...field, content: "json", repeats: true, transform: { function: "{content}" } } },
    spelling: `
      {%- for call in calls -%}
        ${text(`${open}{"name": `)}{{ call.name | tojson }}${text(`, "${argumentsKey}": `)}
        {{- call.arguments if call.arguments is string else call.arguments | tojson }}${text(`}${close}`)}
        {%- if not loop.last %}${text(separator)}{% endif -%}
      {%- endfor -%}`,
  };
}

/** Each argument is in a tag of its own. A call that is cut off before `last` would lose some, so it is no call. */
function tags(open: string, last: string, close: string, argument: string, options?: object): ToolFormat["fields"] {
  const content_args = { tag_pattern: argument, ...options };
  const marks = { open_pattern: `${open}(?=.*?${last})`, close_pattern: last + close };
  return { tool_calls: { ...marks, content: "xml-inline", content_args, repeats: true, transform: NAMED } };
}

function glm(gap: string): ToolFormat {
  return {
    trigger: "<tool_call>",
    begin: (name) => `<tool_call>${name}${gap}`,
    arguments: {
      before: (key) => `<arg_key>${key}</arg_key>${gap}<arg_value>`,
      after: `</arg_value>${gap}`,
      separator: "",
      quote: ["", ""],
    },
    end: "</tool_call>",
    separator: gap,
    fields: tags(
      raw`<tool_call>(?P<name>[^\s<]+)`,
      "</tool_call>",
      "",
      raw`<arg_key>(?P<key>[^<]*)</arg_key>\s*<arg_value>(?P<value>.*?)</arg_value>`,
    ),
  };
}

function gemma(trigger: string, close: string, quote: string): ToolFormat {
  return {
    trigger,
    begin: (name) => `${trigger}call:${name}{`,
    arguments: { before: (key) => `${key}:`, after: "", separator: ",", quote: [quote, quote] },
    end: `}${close}`,
    separator: "",
    fields: {
      tool_calls: {
        open_pattern: raw`${escapeRegExp(trigger)}call:(?P<name>[\w.-]+)`,
        close,
        content: "json",
        content_args: { unquoted_keys: true, string_delims: [[quote, quote]] },
        repeats: true,
        transform: NAMED,
      },
    },
  };
}

/** Calls in Python's syntax, all in one block. */
function python(trigger: string, close: string, [first, last]: [string, string]): ToolFormat {
  const read = { content: "python-call-list", content_args: { one_a_line: !first }, repeats: true } as const;
  const transform = { function: { name: "{name}", arguments: "{arguments}" } };
  return {
    trigger,
    begin: (name) => `${trigger}${first}${name}(`,
    arguments: { before: (key) => `${key}=`, after: "", separator: ", " },
    end: `)${last}${close}`,
    separator: "",
    fields: { tool_calls: { open: trigger, close, ...read, transform, transform_each: true } },
    spelling: `${trigger}${first}
      {%- for call in calls -%}
        {{ call.name }}(
        {%- for key, value in call.arguments.items() -%}
          {{ key }}={{ value | tojson }}{{ "" if loop.last else ", " }}
        {%- endfor -%}
        ){{ "" if loop.last else ${first ? '", "' : raw`"\n"`} }}
      {%- endfor -%}
      ${last}${close}`,
  };
}

const DSML = "｜DSML｜ ";

/** A format that begins as another does comes before it. */
export const TOOL_FORMATS = {
  // Qwen2.5, Qwen3 and SmolLM3. Small models often end their turn without the closing tag.
  hermes: jsonFormat("<tool_call>\n", "arguments", "\n</tool_call>", "\n", {
    open: "<tool_call>",
    close: "</tool_call>",
  }),

  llama3_json: jsonFormat("", "parameters", "", "; ", {
    open_pattern: raw`(?:(?:^|(?<=</think>\s*))\s*(?:<\|python_tag\|>)?|(?<=\}[\s;]*))(?=\{)`,
    close_pattern: raw`(?<=\})[\s;]*(?=\{\s*"\w|\Z)`,
  }),

  // Qwen3-Coder, Qwen3.5 and later, and Nemotron 3.
  qwen3_coder: {
    trigger: "<tool_call>",
    begin: (name) => `<tool_call>\n<function=${name}>\n`,
    arguments: { before: (key) => `<parameter=${key}>\n`, after: "\n</parameter>\n", separator: "", quote: ["", ""] },
    end: "</function>\n</tool_call>",
    separator: "\n",
    fields: tags(
      raw`<tool_call>\s*<function=(?P<name>[^>\n]+)>`,
      "</function>",
      raw`\s*(?:</tool_call>|\Z)`,
      raw`<parameter=(?P<key>[^>\n]+)>\n?(?P<value>.*?)\n?</parameter>`,
    ),
  },

  // Laguna writes these two as well.
  glm45: glm("\n"),
  glm47: glm(""),

  gemma4: gemma("<|tool_call>", "<tool_call|>", '<|"|>'),
  functiongemma: gemma("<start_function_call>", "<end_function_call>", "<escape>"),

  lfm2: python("<|tool_call_start|>", "<|tool_call_end|>", ["[", "]"]),
  olmo3: python("<function_calls>", "</function_calls>", ["", ""]),

  mistral: {
    trigger: "[TOOL_CALLS]",
    begin: (name) => `[TOOL_CALLS]${name}[ARGS]`,
    arguments: "json",
    end: "",
    separator: "",
    fields: {
      tool_calls: {
        open_pattern: raw`\[TOOL_CALLS\](?P<name>[^\[]+)\[ARGS\]`,
        close_pattern: raw`(?=\[TOOL_CALLS\])`,
        content: "json",
        repeats: true,
        transform: NAMED,
      },
    },
  },

  // gpt-oss. Its template names the function before the channel, and the model as often names it after.
  harmony: {
    trigger: " to=functions.",
    begin: (name) => ` to=functions.${name}<|channel|>commentary json<|message|>`,
    arguments: "json",
    end: "",
    separator: "<|end|><|start|>assistant",
    fields: {
      tool_calls: {
        open_pattern: raw`(?:<\|channel\|>\w+)? to=functions\.(?P<name>[^\s<]+)[^{]*<\|message\|>`,
        close: ["<|call|>", "<|end|><|start|>assistant"],
        content: "json",
        repeats: true,
        transform: NAMED,
      },
      // A remark before a call. The template refuses a turn that has it as well as reasoning, so it is left out.
      remark: { open: "<|channel|>commentary<|message|>", close: "<|end|><|start|>assistant" },
    },
  },

  deepseek_v4: {
    trigger: `<${DSML}calls>`,
    begin: (name) => `<${DSML}calls>\n<${DSML}invoke name="${name}">\n`,
    end: `</${DSML}invoke>\n</${DSML}calls>`,
    separator: "\n",
    fields: tags(
      raw`(?:<${DSML}calls>\s*)?<${DSML}invoke name="(?P<name>[^"]+)">`,
      `</${DSML}invoke>`,
      raw`\s*(?:</${DSML}calls>)?`,
      `<${DSML}parameter name="(?P<key>[^"]+)" string="(?P<string>true|false)">(?P<value>.*?)</${DSML}parameter>`,
      { value_parser_by: { group: "string", parsers: { false: { name: "json" } } } },
    ),
  },

  muse: {
    trigger: " to=",
    begin: (name) => ` to=${name}<|message|><atem:function_calls>\n<atem:invoke name="${name}">\n`,
    arguments: {
      before: (key) => `<atem:parameter name="${key}">`,
      after: "</atem:parameter>\n",
      separator: "",
      quote: ["", ""],
    },
    end: "</atem:invoke>\n</atem:function_calls>",
    separator: "<|eom|><|start|>assistant",
    fields: tags(
      raw` to=[^\s<]+<\|message\|><atem:function_calls>\s*<atem:invoke name="(?P<name>[^"]+)">`,
      "</atem:invoke>",
      raw`\s*</atem:function_calls>(?:<\|eom\|><\|start\|>assistant)?`,
      '<atem:parameter name="(?P<key>[^"]+)">(?P<value>.*?)</atem:parameter>',
    ),
  },
} satisfies Record<string, ToolFormat>;

// What AGL adds to a model's prompt is Jinja that runs before the model's own template, and rewrites `messages`. An
// export carries the two together, so that whatever serves it writes the prompt that training saw.
import type { ToolFormat } from "./tool-formats.js";

/** What a model's template does not do for itself. */
export interface Gaps {
  /** It does not list tools, or show their results. */
  tools: boolean;
  /** The most calls that it writes in one turn. */
  maxCalls: number;
  systemTurn: boolean;
  /** It takes a message's content only as a list of parts, as those of vision models do. */
  plainText: boolean;
  /** It prints each tool as Python prints a dict, which only Python's own Jinja does right. */
  toolsAsText: boolean;
  /** What it writes for an image, if it takes any. */
  image?: string;
}

const raw = String.raw;

/** Writes a schema as JSON, less what tells a model nothing: ids, zod's bounds on any integer, and Pydantic's titles. */
const SCHEMA = `
{%- macro agl_schema(node, name, has_keywords) -%}
  {%- if node is mapping -%}
    {{- "{" -}}
    {%- for key, value in node.items() if not has_keywords or not (
      key in ["$schema", "$id", "$comment", "strict"]
      or (key in ["description", "parameters"] and value is none)
      or (key == "additionalProperties" and value is false)
      or (key in ["minimum", "maximum"] and value in [-9007199254740991, 9007199254740991])
      or (key == "title" and (value | lower | replace(" ", "_")) == (name | lower))
    ) -%}
      {{- key | tojson }}{{ ": " }}
      {%- if has_keywords and key in ["const", "default", "enum", "examples"] -%}
        {{- value | tojson -}}
      {%- else -%}
        {{- agl_schema(value, key, not (has_keywords and key in ["properties", "patternProperties", "$defs", "definitions"])) -}}
      {%- endif -%}
      {{- "" if loop.last else ", " -}}
    {%- endfor -%}
    {{- "}" -}}
  {%- elif node is iterable and node is not string -%}
    [{% for part in node %}{{ agl_schema(part, "", true) }}{{ "" if loop.last else ", " }}{% endfor %}]
  {%- else -%}
    {{- node | tojson -}}
  {%- endif -%}
{%- endmacro -%}
{%- set agl = namespace(messages=[], instructions=[]) -%}`;

/** Runs `body` for each message. It adds to `agl.messages` what is to take the message's place. */
const rewrite = (body: string) => `
{%- set agl.messages = [] -%}
{%- for message in messages -%}${body}
{%- endfor -%}
{%- set messages = agl.messages -%}`;

const add = (message: string) => `{%- set agl.messages = agl.messages + [${message}] -%}`;

/** Runs `body` for each message that meets `condition`, and keeps the others as they are. */
const rewriteIf = (condition: string, body: string) =>
  rewrite(`
  {%- if ${condition} -%}${body}
  {%- else -%}
    ${add("message")}
  {%- endif -%}`);

const callsAsText = (maxCalls: number) =>
  rewriteIf(
    `message.tool_calls and (message.tool_calls | length) > ${maxCalls}`,
    raw`
    {%- set text = agl_calls(message.tool_calls | map(attribute="function") | list) -%}
    {%- set text = message.content ~ "\n" ~ text if message.content else text -%}
    ${add('{"role": "assistant", "content": text, "reasoning_content": message.reasoning_content} if message.reasoning_content else {"role": "assistant", "content": text}')}`,
  );

/** Consecutive results share one user turn, as in the Hermes format. */
const RESULTS_AS_USER_TURNS = rewriteIf(
  `message.role == "tool"`,
  raw`
    {%- set text = "<tool_response>\n" ~ message.content ~ "\n</tool_response>" -%}
    {%- if not loop.first and messages[loop.index0 - 1].role == "tool" -%}
      {%- set text = agl.messages[-1].content ~ "\n" ~ text -%}
      {%- set agl.messages = agl.messages[:-1] -%}
    {%- endif -%}
    ${add('{"role": "user", "content": text}')}`,
);

const DESCRIBE_TOOLS = raw`
{%- if tools -%}
  {%- set agl_text -%}
    {{- "You can call these functions:\n<tools>\n" -}}
    {%- for tool in tools %}{{ agl_schema(tool, "", true) ~ "\n" }}{% endfor -%}
    {{- "</tools>\n\nTo call one, write its name and arguments like this:\n" -}}
    {{- agl_calls([{"name": "function_name", "arguments": {"argument_name": "value"} }]) -}}
  {%- endset -%}
  {%- set agl.instructions = [agl_text] -%}
{%- endif -%}
{%- set tools = none -%}`;

/** Python's `repr`, except that a character which cannot be printed is escaped only if it is a line break or a tab. */
const TOOLS_AS_TEXT = raw`
{%- macro agl_repr(node) -%}
  {%- if node is string -%}
    {%- set text = node | replace("\\", "\\\\") | replace("\n", "\\n") | replace("\r", "\\r") | replace("\t", "\\t") -%}
    {{- '"' ~ text ~ '"' if "'" in node and '"' not in node else "'" ~ (text | replace("'", "\\'")) ~ "'" -}}
  {%- elif node is mapping -%}
    {{- "{" }}{% for key, value in node.items() %}{{ agl_repr(key) }}: {{ agl_repr(value) }}{{ "" if loop.last else ", " }}{% endfor %}{{ "}" -}}
  {%- elif node is none or node is boolean -%}
    {{- "None" if node is none else "True" if node else "False" -}}
  {%- elif node is iterable -%}
    [{% for part in node %}{{ agl_repr(part) }}{{ "" if loop.last else ", " }}{% endfor %}]
  {%- else -%}
    {{- node | tojson -}}
  {%- endif -%}
{%- endmacro -%}
{%- set agl.tools = [] -%}
{%- for tool in tools or [] %}{% set agl.tools = agl.tools + [agl_repr(tool)] %}{% endfor -%}
{%- set tools = agl.tools or none -%}`;

const DESCRIBE_SCHEMA = raw`
{%- if response_schema is mapping -%}
  {%- set agl_text = "Give your final answer as JSON alone, matching this JSON schema:\n" -%}
  {%- set agl.instructions = agl.instructions + [agl_text ~ agl_schema(response_schema, "", true)] -%}
{%- endif -%}`;

/** Instructions join the first turn, where they stay put as the chat grows. */
const instruct = (role: string, joined: string) => raw`
{%- if agl.instructions -%}
  {%- set agl_text = agl.instructions | join("\n\n") -%}
  {%- if messages and messages[0].role == "${role}" -%}
    {%- set messages = [{"role": "${role}", "content": ${joined}}] + messages[1:] -%}
  {%- else -%}
    {%- set messages = [{"role": "system", "content": agl_text}] + messages -%}
  {%- endif -%}
{%- endif -%}`;
const IN_SYSTEM_TURN = instruct("system", raw`messages[0].content ~ "\n\n" ~ agl_text`);
const IN_USER_TURN = instruct("user", raw`agl_text ~ "\n\n" ~ messages[0].content`);

const TEXT_AS_PARTS = rewrite(`
  ${add('{"role": message.role, "content": [{"type": "text", "text": message.content}]} if message.content is string else message')}`);

/** The other steps join texts. While they run, an image is the text that the template would write for it. */
const imagesAsText = (image: string) =>
  rewriteIf(
    `message.role != "assistant" and message.content is iterable and message.content is not string`,
    `
    {%- set text -%}
      {%- for part in message.content %}{{ part.text if part.type == "text" else ${JSON.stringify(image)} }}{% endfor -%}
    {%- endset -%}
    ${add(withContent("text"))}`,
  );

const imagesAsParts = (image: string) =>
  rewriteIf(
    `message.role != "assistant" and ${JSON.stringify(image)} in (message.content or "")`,
    `
    {%- set agl.parts = [] -%}
    {%- for text in message.content.split(${JSON.stringify(image)}) -%}
      {%- set agl.parts = agl.parts + ([] if loop.first else [{"type": "image"}]) + ([{"type": "text", "text": text}] if text else []) -%}
    {%- endfor -%}
    ${add(withContent("agl.parts"))}`,
  );

const withContent = (content: string) =>
  `{"role": "tool", "content": ${content}, "name": message.name, "tool_call_id": message.tool_call_id} if message.role == "tool" else {"role": message.role, "content": ${content}}`;

const END = "{#- The model's own template follows. #}\n";

/** An export's template, less the preamble that it was trained with. */
export const withoutPreamble = (template: string) => template.split(END).at(-1) as string;

export function writePreamble(gaps: Gaps, { spelling }: ToolFormat): string {
  const spellsCalls = spelling !== undefined && Number.isFinite(gaps.maxCalls);
  const steps = [
    SCHEMA,
    gaps.image && imagesAsText(gaps.image),
    spellsCalls && `\n{%- macro agl_calls(calls) -%}${spelling}\n{%- endmacro -%}${callsAsText(gaps.maxCalls)}`,
    gaps.tools && RESULTS_AS_USER_TURNS + DESCRIBE_TOOLS,
    gaps.toolsAsText && TOOLS_AS_TEXT,
    DESCRIBE_SCHEMA,
    gaps.systemTurn ? IN_USER_TURN : IN_SYSTEM_TURN,
    gaps.image && imagesAsParts(gaps.image),
    gaps.plainText && TEXT_AS_PARTS,
  ];
  // The last tag has no dash, which would strip the start of the model's own template.
  return `${steps.filter(Boolean).join("").trimStart()}\n${END}`;
}

// Small templates of our own that write each family's calls.
import { PLAIN } from "./tiny-model.js";

/** A template that lists tools, and writes each call `f` so. */
export const writing = (call, [open, close] = ["<think>", "</think>"]) =>
  `{{ tools | tojson }}${PLAIN}`.replace(
    "{{ m.content }}",
    `{% if m.reasoning_content %}${open}{{ m.reasoning_content }}${close}{% endif %}{{ m.content }}` +
      `{% for f in m.tool_calls | map(attribute="function") %}${call}{% endfor %}`,
  );
const each = (argument, gap = "") =>
  `{% for k, v in f.arguments.items() %}${argument}{{ "" if loop.last else "${gap}" }}{% endfor %}`;
const VALUE = "{{ v if v is string else v | tojson }}";
const gemma = (open, quote, close) =>
  `${open}call:{{ f.name }}{{ "{" }}${each(`{{ k }}:{{ '${quote}' ~ v ~ '${quote}' if v is string else v | tojson }}`, ",")}}${close}`;

export const FAMILIES = {
  "Qwen3.5": writing(
    `<tool_call>\n<function={{ f.name }}>\n${each(`<parameter={{ k }}>\n${VALUE}\n</parameter>\n`)}</function>\n</tool_call>`,
  ),
  GLM: writing(
    `<tool_call>{{ f.name }}${each(`<arg_key>{{ k }}</arg_key><arg_value>${VALUE}</arg_value>`)}</tool_call>`,
  ),
  "Gemma 4": writing(gemma("<|tool_call>", '<|"|>', "<tool_call|>"), ["<|channel>thought\n", "<channel|>"]),
  FunctionGemma: writing(gemma("<start_function_call>", "<escape>", "<end_function_call>")),
  Mistral: writing("[TOOL_CALLS]{{ f.name }}[ARGS]{{ f.arguments | tojson }}", ["[THINK]", "[/THINK]"]),
  LFM2: writing(`<|tool_call_start|>[{{ f.name }}(${each("{{ k }}={{ v | tojson }}", ", ")})]<|tool_call_end|>`),
};

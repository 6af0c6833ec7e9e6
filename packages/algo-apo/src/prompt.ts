import { AglError, isObject, type Json, type JsonObject, type Resources } from "@agl/types";

/** The resource that is being improved. */
export interface Prompt {
  text: string;
  /** The `{slots}` that every rewrite must keep. Null for plain text, whose braces mean nothing. */
  slots: string[] | null;
  /** The resource with other text, under its name. */
  resources(text: string): Resources;
}

/** Agent Lightning's form of a prompt. */
const isTemplate = (value: Json | undefined): value is JsonObject & { template: string } =>
  isObject(value) && typeof value.template === "string";

export function findPrompt(resources: Resources, wanted: string | undefined): Prompt {
  const names = Object.keys(resources).filter(
    (key) => typeof resources[key] === "string" || isTemplate(resources[key]),
  );
  const name = wanted ?? names[0] ?? "";
  const resource = resources[name];
  if (typeof resource === "string") return { text: resource, slots: null, resources: (text) => ({ [name]: text }) };
  if (isTemplate(resource)) {
    const slots = resource.engine === "f-string" ? slotsOf(resource.template) : null;
    return { text: resource.template, slots, resources: (template) => ({ [name]: { ...resource, template } }) };
  }
  const remedy =
    names.length > 0
      ? `Set \`prompt\` to one of: ${names.join(", ")}.`
      : 'Add `resources: { system: "…" }` to the config, and have the agent read it from `ctx.resources`.';
  throw new AglError(
    "AGL_INVALID_OPTION",
    `apo(): there is no prompt${wanted ? ` named ${wanted}` : ""} to improve. ${remedy}`,
  );
}

export function keepsSlots({ slots }: Prompt, text: string): boolean {
  return slots === null || slotsOf(text).join() === slots.join();
}

/** Doubled braces are literal. A lone one counts as a slot, since it would break the formatting too. */
function slotsOf(template: string): string[] {
  const marks = template.match(/\{\{|\}\}|\{[^{}]*\}|[{}]/g) ?? [];
  return [...new Set(marks.filter((mark) => mark !== "{{" && mark !== "}}"))].sort();
}
